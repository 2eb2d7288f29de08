import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Client, Run } from "sharedworld";
import { REPORT } from "./plan.ts";

const NEWLINE = 0x0a;

/** Reads the report back from R2, and holds it against its record and against the disk. */
export async function verifyReport(client: Client, run: Run, folders: string[]): Promise<void> {
  assert.equal(run.state, "completed", run.stopDetail ?? "The run did not complete.");
  const [record] = (await client.artifacts.list({ prefix: REPORT })).items;
  assert.ok(record, "The report was not published.");
  assert.deepEqual(run.result?.artifacts, [record.ref]);

  const report = await client.artifacts.text(record.ref);
  console.log(`\nRead back from R2 as ${record.ref}:\n\n${report}`);
  assert.equal(createHash("sha256").update(report).digest("hex"), record.sha256);
  console.log(`Verified: its SHA-256 is the recorded ${record.sha256.slice(0, 16)}…`);

  const total = count(folders);
  const expected = folders.map((folder) => ({ name: folder, ...count([folder]) }));
  for (const { name, files, lines } of [...expected, { name: "Total", ...total }]) {
    const row = `| ${name} | ${files} | ${lines} |`;
    assert.ok(report.includes(row), `The report should have the row ${row}`);
  }
  assert.deepEqual(run.result?.output, total);
  console.log(`Verified: a fresh count also finds ${total.files} files and ${total.lines} lines.`);
}

function count(folders: string[]) {
  const files = folders
    .flatMap((folder) =>
      readdirSync(folder, { recursive: true, encoding: "utf8" }).map((name) => join(folder, name)),
    )
    .filter((path) => statSync(path).isFile());
  const bytes = Buffer.concat(files.map((file) => readFileSync(file)));
  return { files: files.length, lines: bytes.filter((byte) => byte === NEWLINE).length };
}
