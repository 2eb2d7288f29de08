import { env } from "cloudflare:workers";
import { afterEach, beforeAll, expect, test, vi } from "vitest";
import { sealForArchive, sealFromArchive } from "../../src/kernel/moving/secrets.ts";
import { vaultOf } from "../../src/kernel/vault.ts";
import { claim, codeOf, newTenant, newWorld, queryIn } from "../harness.ts";
import { archiveOf, filesUnder, importInto, resummed, textOf, withColumn } from "./archives.ts";

let [lines, ann, victim, key] = [];
beforeAll(async () => {
  const source = await newWorld();
  ann = await source.agent("ann");
  await ann.artifacts.put({ path: "scratch/a", body: "Mine." });
  await source.settle();
  lines = await archiveOf(source.admin);
  victim = await newWorld();
  await victim.admin.artifacts.put({ path: "shared/a", body: "Theirs." });
  [key] = await filesUnder(`${victim.tenant.id}/`);
});
afterEach(() => vi.restoreAllMocks());

const deleting = () => ({
  type: "rows",
  table: "outbox",
  columns: ["id", "destination", "cause", "due_at", "rest_until", "tries", "error", "message"],
  rows: [[901, key, "x", 0, null, 0, null, '{"type":"delete-bytes"}']],
});

/** An import that has recorded so many lines, and has stored more in a call that then failed. */
async function forked(after, more) {
  const { admin } = await newTenant();
  const { id } = await admin.imports.create({ name: "main" });
  const send = async (rest) => {
    const all = textOf(await resummed([...lines.slice(0, after), ...rest]));
    return admin.imports.append({ id, after, lines: all.slice(after) });
  };
  await admin.imports.append({ id, after: 0, lines: textOf(lines.slice(0, after)) });
  vi.spyOn(Object.getPrototypeOf(env.ARTIFACTS), "put").mockRejectedValueOnce(new Error("Down."));
  expect(await codeOf(send(more))).toBe("internal_error");
  return { admin, id, send };
}

test("an object takes no more rows once its addresses have been made anew", async () => {
  const files = lines.findIndex(({ type }) => type === "file");
  const { send } = await forked(files, lines.slice(files));
  expect(await codeOf(send([deleting(), ...lines.slice(files)]))).toBe("archive_invalid");
});

test("an object whose addresses were never made anew does not open", async () => {
  const { admin } = await newTenant();
  const { id } = await admin.imports.create({ name: "main" });
  const at = lines.findIndex(({ kind }) => kind === "agent");
  await admin.imports.append({ id, after: 0, lines: textOf(lines.slice(0, at)) });
  // As a call does that stores some lines, and is overtaken by one that sends others.
  const stub = env.AGENTS.getByName(`${id}/${ann.id}`);
  for (const [number, line] of [lines[at], deleting()].entries())
    await stub.stage({ home: { id }, number: at + number + 1, line });

  expect((await stub.hear({ type: "import.wake", kind: "agent" })).ok).toBe(false);
  expect(await victim.admin.artifacts.text("shared/a")).toBe("Theirs.");
});

test.each(["\ud800", "\0"])(
  "a scratch file's key is made anew, with %j in its path",
  async (odd) => {
    const forged = withColumn(lines, "scratch", "path", (path) => `${path}${odd}b`);
    const archive = await resummed(withColumn(forged, "scratch", "key", () => key));
    const copy = await importInto(await newTenant(), archive);
    const [row] = await queryIn(
      env.AGENTS.getByName(`${copy.id}/${ann.id}`),
      "SELECT key FROM scratch",
    );
    expect(row.key).toContain(`/${copy.id}/`);
  },
);

test("no row of an archive has a say in what the service signs", async () => {
  const source = await newWorld();
  await source.agent("ann");
  await source.admin.tasks.create({ title: "Work" });
  const { id, name } = victim.tenant;
  const token = JSON.stringify({ kind: "tenant", tenant: id, tenantName: name, key: 1 });
  const forged = withColumn(await archiveOf(source.admin), "runs", "trace", () =>
    JSON.stringify({ token }),
  );
  const copy = await importInto(await newTenant(), await resummed(forged), "main");
  const { client } = await claim(await copy.as("ann"));
  expect(await codeOf(client.worlds.list())).toBe("wrong_caller");
});

test("a secret does not open in a row whose address has gained what looks like another", () => {
  const vault = vaultOf(new Uint8Array(32));
  const row = [vault.seal("Bearer 1", "n_1"), "https://agent.example.com/"];
  const line = { type: "rows", table: "remotes", columns: ["credential", "url"], rows: [row] };
  const [[archived]] = sealForArchive(vault, "n_1", line).rows;
  const imported = (url) => sealFromArchive(vault, "n_1", { ...line, rows: [[archived, url]] });
  expect(vault.open(imported(row[1]).rows[0][0], "n_1")).toBe("Bearer 1");
  const elsewhere = `https://agent.examplev1.00000000.${"a".repeat(54)}.com/`;
  expect(imported(elsewhere).rows[0][0]).toBe(archived);
});
