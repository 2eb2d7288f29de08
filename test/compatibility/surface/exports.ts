import { join } from "node:path";
import { API, SymbolFlags } from "typescript/sync";
import { ROOT } from "../../e2e/programs.ts";
import { objectOf } from "./parts.ts";

/** What the package exports, as the compiler sees its published declarations. */
export function exportsPart() {
  const entry = join(ROOT, "dist/types/client/index.d.ts");
  const api = new API({ cwd: ROOT });
  try {
    const program = api.createProgram([entry], { strict: true, types: [] });
    const { checker } = program.getProject();
    const module = checker.getSymbolAtLocation(program.getSourceFile(entry));
    return partOf(checker, checker.getExportsOfModule(module));
  } finally {
    api.close();
  }
}

function partOf(checker, exported) {
  const part = { names: { "exported values": [], "exported types": [] }, inputs: {} };
  // Those of a text, an Error or a function are the language's.
  const membersOf = (type) =>
    checker
      .getPropertiesOfType(type)
      .filter(
        ({ declarations }) => !declarations.some(({ path }) => /\/lib\.[\w.]+\.ts$/.test(path)),
      );
  const list = (name, members) => {
    if (members.length > 0) part.names[name] = members.map((member) => member.name).sort();
  };

  for (const alias of exported.toSorted((one, other) => one.name.localeCompare(other.name))) {
    const { name } = alias;
    const symbol = checker.getAliasedSymbol(alias);
    if (symbol.flags & SymbolFlags.Value) {
      part.names["exported values"].push(name);
      list(`value ${name}`, membersOf(checker.getTypeOfSymbol(symbol)));
    }
    if (!(symbol.flags & SymbolFlags.Type)) continue;
    part.names["exported types"].push(name);
    const members = membersOf(checker.getDeclaredTypeOfSymbol(symbol));
    if (name.endsWith("Options")) part.inputs[`type ${name}`] = objectOf(members.map(optionOf));
    else list(`type ${name}`, members);
    for (const group of name === "Client" ? members : [])
      list(`client.${group.name}`, membersOf(checker.getTypeOfSymbol(group)));
  }
  return part;
}

const optionOf = ({ name, flags }) => ({
  name,
  required: !(flags & SymbolFlags.Optional),
  schema: {},
});
