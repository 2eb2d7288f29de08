// One agent of the demo: `worker.ts NAME [--hang]`, standing in the folder to be measured.
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createClient, type Job, type ResultDraft } from "sharedworld";
import { REPORT, tablePath } from "./plan.ts";

const [name = "worker", flag] = process.argv.slice(2);

async function measure({ task, client }: Job): Promise<ResultDraft> {
  const rows = readdirSync(task.key, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .map((file) => ({ file, lines: readFileSync(file, "utf8").split("\n").length - 1 }))
    .sort((a, b) => b.lines - a.lines);
  const body = ["file\tlines", ...rows.map((row) => `${row.file}\t${row.lines}`), ""].join("\n");
  const { ref } = await client.artifacts.put({ path: tablePath(task.key), body });
  const output = { files: rows.length, lines: sum(rows.map((row) => row.lines)) };
  return {
    summary: `${output.files} files, ${output.lines} lines`,
    output,
    evidence: [`${ref}#L1-L${rows.length + 1}`],
  };
}

async function merge({ client, dependencies }: Job): Promise<ResultDraft> {
  const table = ["| Folder | Files | Lines |", "|---|--:|--:|"];
  const total = { files: 0, lines: 0 };
  const evidence: string[] = [];
  for (const { key, result } of await dependencies()) {
    const source = result?.artifacts[0] ?? tablePath(key);
    const [, ...rows] = (await client.artifacts.text(source)).trimEnd().split("\n");
    const lines = sum(rows.map((row) => Number(row.split("\t").at(-1))));
    table.push(`| ${key} | ${rows.length} | ${lines} |`);
    total.files += rows.length;
    total.lines += lines;
    evidence.push(source);
  }
  table.push(`| Total | ${total.files} | ${total.lines} |`);
  await client.artifacts.put({ path: REPORT, body: `# Source by folder\n\n${table.join("\n")}\n` });
  return { summary: `${total.files} files, ${total.lines} lines`, output: total, evidence };
}

function sum(numbers: number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}

await createClient().work({ agent: name }, async (job) => {
  const { key, lastAttempt } = job.task;
  if (lastAttempt) {
    const { agentName, outcome, reason } = lastAttempt;
    console.log(`  ${name} is told of ${agentName}'s attempt on ${key}: ${outcome}. ${reason}`);
  }
  // Real work here is over too soon for anyone to be caught in the middle of it.
  if (flag === "--hang") await once(job.signal, "abort");
  return key === "report" ? merge(job) : measure(job);
});
