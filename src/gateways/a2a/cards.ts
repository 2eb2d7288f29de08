import type { Publication } from "../../kernel/exchanges.ts";
import { type Skill, USUAL_INPUT_MODES } from "../../protocol/records/skills.ts";

const SCHEME = "bearer";
const ABOUT_TOKENS = "A partner's token, from this agent's owner.";

function outputModesOf({ outputs = {} }: Skill): string[] {
  const { summary = true, data, texts = [], files = [] } = outputs;
  return [
    "text/plain",
    ...(data ? ["application/json"] : []),
    ...(files.length > 0 || (!summary && texts.length > 0) ? ["application/octet-stream"] : []),
  ];
}

/** Nothing of who does the work, or how, is on a card. */
export function cardOf({ card, skills }: Publication, base: string) {
  return {
    description: `Takes these tasks: ${skills.map(({ name }) => name).join("; ") || "none"}.`,
    ...card,
    supportedInterfaces: [
      { url: `${base}/`, protocolBinding: "JSONRPC", protocolVersion: "1.0" },
      { url: base, protocolBinding: "HTTP+JSON", protocolVersion: "1.0" },
      { url: `${base}/`, protocolBinding: "JSONRPC", protocolVersion: "0.3" },
    ],
    capabilities: { streaming: true, pushNotifications: true, extendedAgentCard: true },
    securitySchemes: {
      [SCHEME]: { httpAuthSecurityScheme: { scheme: "Bearer", description: ABOUT_TOKENS } },
    },
    securityRequirements: [{ schemes: { [SCHEME]: { list: [] } } }],
    defaultInputModes: skills[0]?.inputModes ?? USUAL_INPUT_MODES,
    defaultOutputModes: [...new Set(["text/plain", ...skills.flatMap(outputModesOf)])],
    skills: skills.map((skill) => ({
      id: skill.id,
      name: skill.name,
      description: skill.description,
      tags: skill.tags?.length ? skill.tags : [skill.id],
      examples: skill.examples,
      inputModes: skill.inputModes ?? USUAL_INPUT_MODES,
      outputModes: outputModesOf(skill),
    })),
  };
}

/** For a request that names no version: a card that clients of both can read, as each ignores the other's fields. */
export function cardForBoth(publication: Publication, base: string) {
  const card = cardOf(publication, base);
  const legacyScheme = { type: "http", scheme: "bearer", description: ABOUT_TOKENS };
  return {
    ...card,
    protocolVersion: "0.3.0",
    url: `${base}/`,
    preferredTransport: "JSONRPC",
    supportsAuthenticatedExtendedCard: true,
    securitySchemes: { [SCHEME]: { ...card.securitySchemes[SCHEME], ...legacyScheme } },
    security: [{ [SCHEME]: [] }],
  };
}
