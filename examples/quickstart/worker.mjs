// Runs once for each task: the task comes on standard input, and the result goes to standard output.
import { writeFileSync } from "node:fs";
import { json } from "node:stream/consumers";

function count({ input }) {
  const words = input.text.split(" ").length;
  return { summary: `${words} words`, output: { words } };
}

function report({ dependencies }) {
  const lines = dependencies.map(({ key, result }) => `- ${key}: ${result.output.words} words\n`);
  writeFileSync(`${process.env.SHAREDWORLD_OUT}/shared/report.md`, lines.join(""));
  const total = dependencies.reduce((sum, { result }) => sum + result.output.words, 0);
  return {
    summary: `${total} words in all`,
    evidence: dependencies.map(({ id }) => `task://${id}`),
  };
}

const task = await json(process.stdin);
console.log(JSON.stringify(task.key === "report" ? report(task) : count(task)));
