import * as fc from "fast-check";
import { expect, test } from "vitest";
import { patternFault, Redactor } from "../../src/kernel/redaction.ts";
import { signerFor } from "../../src/kernel/tokens.ts";

const secrets = (...patterns) => new Redactor({ secrets: true, patterns });
const only = (...patterns) => new Redactor({ secrets: false, patterns });

// Every secret is put together here, so that no scanner takes one for real.
const noise = (length) => "q7Zk2Xw9Rb4Tn8Vm".repeat(8).slice(0, length);
const shaped = (prefix, length) => prefix + noise(length);
const GITHUB = shaped("ghp_", 36);
const AWS = shaped("AKIA", 16).toUpperCase();
const fence = (side) => `-----${side} RSA ${"PRIVATE"} KEY-----`;
const KEY_LINES = [fence("BEGIN"), noise(64), noise(64), `${noise(10)}==`, fence("END")];
const MB = 1024 * 1024;

test.each([
  ["aws", AWS],
  ["google", shaped("AIza", 35)],
  ["github", GITHUB],
  ["github", shaped("github_pat_", 82)],
  ["gitlab", shaped("glpat-", 20)],
  ["slack", shaped("xoxb-1", 40)],
  ["stripe", shaped("sk_live_", 24)],
  ["openai", shaped("sk-proj-", 60)],
  ["anthropic", shaped("sk-ant-api03-", 90)],
  ["npm", shaped("npm_", 36)],
  ["jwt", [shaped("eyJ", 20), shaped("eyJ", 40), noise(43)].join(".")],
])("a token of %s is found wherever it stands", (kind, token) => {
  for (const around of ["@", "Use @.", "-@", "密钥是@。", 'x = "a\\n@"', "token=@", "?q=a%3D@&b"]) {
    const redactor = secrets();
    expect(redactor.text(around.replace("@", token))).toBe(
      around.replace("@", `[redacted:${kind}]`),
    );
    expect(redactor.count).toBe(1);
  }
});

test("the service's own tokens are found", async () => {
  const token = await (await signerFor(noise(32))).sign('{"kind":"key"}');
  expect(secrets().text(`Use ${token}.`)).toBe("Use [redacted:sharedworld].");
});

test.each([
  ["postgres://app:§@db.test/main", "p@ss", "password"],
  ["curl -H 'Authorization: Bearer §'", noise(24), "authorization"],
  ["authorization: Basic §", btoa("user:pass"), "authorization"],
  ["DB_PASSWORD=§", "hunter2", "secret"],
  ["  password: §\n", "Tr0ub4dor", "secret"],
  ['const apiKey = "§";', noise(20), "secret"],
  ['{ "api_key": "§", "n": 1 }', noise(20), "secret"],
  ['log("{\\"client_secret\\":\\"§\\"}")', noise(20), "secret"],
  ["aws_secret_access_key = §", `${noise(20)}/+${noise(18)}`, "secret"],
  ["GET /?access_token=§&page=2", noise(20), "secret"],
])("only the secret is taken from %j", (around, secret, kind) => {
  const screened = secrets().text(around.replace("§", secret));
  expect(screened).toBe(around.replace("§", `[redacted:${kind}]`));
});

test.each([
  "const token = getToken();",
  "const secret = sha256(base64Input);",
  "login({ password: password2, token: oauth2Token })",
  "connect(password=args.password1)",
  "token: Uint8Array;",
  "{ isHTTPToken: isValidHTTPToken$4, other }",
  'token: "keyword.control.h1"',
  'password: "Enter a password"',
  'password = "$DB_PASSWORD_2"',
  `password=$\{DB_PASSWORD_2}`,
  `postgres://app:$\{PASSWORD}@db.test and https://user:password@db.test`,
  "http://localhost:8080/@scope/name",
  "Authorization: Bearer YOUR_TOKEN_1",
  "PWD=/home/dev1/src",
  `nextPageToken: "${noise(20)}"`,
  "commit 0adae9b3fa9c1e5d7b2486f0c1d2e3f4a5b6c7d8",
  "id: 3f2b8c1e-9d4a-4e6b-8a7c-5d1e2f3a4b5c",
  `sha256: ${"9f86d081884c7d65".repeat(4)}`,
  `task-${noise(40)}`,
  `if (pem.startsWith("${fence("BEGIN")}")) return;`,
])("%j is left alone", (text) => {
  expect(secrets().text(text)).toBe(text);
});

test.each([
  ["a file", (lines) => lines.join("\r\n")],
  ["a diff", (lines) => lines.map((line) => `+${line}\n`).join("")],
  ["source code", (lines) => lines.map((line) => `  "${line}\\n" +\n`).join("")],
  ["one string", (lines) => `key = "${lines.join("\\n")}"`],
  ["JSON", (lines) => JSON.stringify({ pem: lines.join("\n") })],
])("a private key in %s loses its body and keeps its lines", (_, write) => {
  const mark = "[redacted:private-key]";
  const expected = [fence("BEGIN"), mark, mark, mark, fence("END")];
  expect(secrets().text(write(KEY_LINES))).toBe(write(expected));
});

test("a pattern's match keeps its line breaks, and overlapping matches are one", () => {
  expect(only("(?s)<pii>.*?</pii>").text("a <pii>\nb\r\n</pii> c")).toBe("a [redacted]\n\r\n c");
  expect(secrets("Zk2").text(GITHUB)).toBe("[redacted:github]");
  expect(only("redacted|x").text("x [redacted:aws]")).toBe("[redacted] [redacted:aws]");
  expect(only().text(GITHUB)).toBe(GITHUB);
});

test("JSON text keeps its layout, and is screened through its escapes", () => {
  const text = '{\n  "a": "\\u673a\\u5bc6 plan",\n  "card": 4111111111111111\n}';
  const expected = '{\n  "a": "[redacted]",\n  "card": "[redacted]"\n}';
  expect(only("机密.*", "\\d{16}").text(text)).toBe(expected);
  expect(only("x.*").text('{"a":"x"}\n{"a":"xy"}\n')).toBe('{"a":"[redacted]"}\n'.repeat(2));
  expect(only("4111 1111").text("[1] 4111 1111")).toBe("[1] [redacted]");
});

test("a value is screened at any depth, in its keys and by its keys", () => {
  const given = {
    list: [{ [GITHUB]: 1, [`${GITHUB}x`]: null }],
    dbPassword: "hunter2",
    headers: { Authorization: `Bearer ${noise(12)}` },
    token: "identifier",
  };
  const before = structuredClone(given);
  expect(secrets().json(given)).toEqual({
    list: [{ "[redacted:github]": 1, "[redacted:github] (2)": null }],
    dbPassword: "[redacted:secret]",
    headers: { Authorization: "Bearer [redacted:authorization]" },
    token: "identifier",
  });
  expect(given).toEqual(before);
});

test("__proto__ is a key like any other", () => {
  const screened = secrets().json(JSON.parse(`{"__proto__":{"a":"${AWS}"}}`));
  expect(JSON.stringify(screened)).toBe('{"__proto__":{"a":"[redacted:aws]"}}');
  expect(screened.a).toBeUndefined();
});

test("any text keeps its lines, stays JSON if it was, and is not changed a second time", () => {
  const pieces = [
    GITHUB,
    AWS,
    ...KEY_LINES,
    noise(20),
    "password",
    "Bearer ",
    "://a:",
    "[redacted]",
  ];
  const piece = fc.constantFrom(...pieces, ..."=:\"'\\ \n@x7");
  const texts = fc.array(piece, { maxLength: 20 }).map((parts) => parts.join(""));
  const patterns = fc.subarray(["x.*", "\\b7\\d", '"[^"]+"', "act"]);
  const holds = fc.property(texts, patterns, (text, chosen) => {
    for (const given of [text, JSON.stringify({ [text]: [text, 77] }, null, 1)]) {
      const screened = secrets(...chosen).text(given);
      expect(screened.split("\n").length).toBe(given.split("\n").length);
      expect(secrets(...chosen).text(screened)).toBe(screened);
      if (given !== text) JSON.parse(screened);
    }
  });
  fc.assert(holds, { seed: 20261225, numRuns: 300 });
});

// With a quadratic step, any of these would outlast the test's timeout.
test.each(["a", "-eyJ", "-sw_", "://a:", "password=", 'token:"', "Bearer ", fence("BEGIN")])(
  "a megabyte of %j is screened",
  (unit) => {
    expect(secrets().text(unit.repeat(MB / unit.length))).toBeTypeOf("string");
  },
);

test.each([
  ["a large pattern", "[ab]{900}[cd]", "c".repeat(MB)],
  ["searches that each read to the end", "a(.*z)?", "a".repeat(100_000)],
  ["searches that each look for absent text", "zebra|a+b", "ab ".repeat(MB)],
  ["marks that keep making new matches", "^.{12}", "a".repeat(100)],
])("%s is refused rather than left unscreened", (_, pattern, text) => {
  const problem = expect.objectContaining({ code: "too_large" });
  expect(() => only(pattern).text(text)).toThrow(expect.objectContaining({ problem }));
});

test.each([
  ["(", "must be a regular expression"],
  ["(?=a)b", "no look-around"],
  ["(a)\\1", "back-reference"],
  ["*.md", "must be a regular expression"],
  ["a{999}b{999}c{999}", "use + or *"],
  ["a".repeat(501), "longer than 500"],
  ["\\pL{900}\\pN{900}", "too long to compile"],
  ["", "empty string"],
  ["a*", "empty string"],
  ["a|\\b", "empty string"],
])("the pattern %j is faulted", (pattern, words) => {
  expect(patternFault(pattern)).toContain(words);
});

test.each(["a".repeat(500), "(?i)[a-z0-9._-]+@[a-z0-9-]+\\.[a-z]+", "\\p{Han}{2,4}先生"])(
  "the pattern %j is usable",
  (pattern) => expect(patternFault(pattern)).toBeUndefined(),
);
