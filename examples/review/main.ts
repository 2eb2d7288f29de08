// Four reviewers read one diff without seeing each other's findings. A verifier then checks each.
import { type Client, isRefusal, type Plan } from "sharedworld";
import { exampleCommand, repeated, type SharedFlags } from "../setup/command.ts";
import { runExample } from "../setup/lifetime.ts";
import { configuredModel } from "../setup/model.ts";
import { completeRun, startTeam } from "../setup/team.ts";
import { clipped, short } from "../setup/text.ts";
import { type Example, openWorld } from "../setup/world.ts";
import { commitOf, forkPoint, repositoryAt, tryGit } from "../source/git.ts";
import { snapshotOf } from "../source/snapshot.ts";
import { shareChange } from "./change.ts";
import { diffText } from "./diff.ts";
import { reviewReport } from "./report.ts";
import { reviewer } from "./reviewer.ts";
import { ASPECTS } from "./rules/index.ts";
import { sampleBranch } from "./sample.ts";
import { verifier } from "./verifier.ts";

interface Flags extends SharedFlags {
  base?: string;
  head: string;
  series?: string;
  exclude?: string[];
  dismiss?: string[];
  approve?: boolean;
}

const REVIEW: Example = {
  name: "review",
  remembers: true,
  charter: { goal: "Find what must be mended before a change is merged." },
};

const flags = exampleCommand("review", "Review the commits that a branch adds to its base.")
  .option("--base <REF>", "what the change is to be merged into")
  .option("--head <REF>", "the change", "HEAD")
  .option("--exclude <PATTERN>", "leave out these paths; can be repeated", repeated)
  .option("--series <NAME>", "which reviews share dismissals (default: the branch's name)")
  .option("--dismiss <ID>", "drop a finding from now on; can be repeated", repeated)
  .option("--approve", "wait for you to approve the review in the console")
  .parse()
  .opts<Flags>();

function planFor(title: string, series: string): Plan {
  const aspects = Object.keys(ASPECTS);
  const seats = aspects.map((key) => ({
    key,
    title: `Review the diff for ${key}`,
    assignee: key,
    blind: true,
  }));
  const verify = {
    key: "verify",
    title: "Check each finding",
    assignee: "verifier",
    dependsOn: aspects,
    contract: { approval: flags.approve },
  };
  return { title, series, tasks: [...seats, verify] };
}

/** What a tenant key rejects stays rejected in later runs of its series. */
async function dismiss(client: Client, id: string): Promise<void> {
  await client.findings.reject({ id, reason: "Dismissed with --dismiss." }).catch((error) => {
    if (!isRefusal(error) || ![400, 404, 422].includes(error.status)) throw error;
    throw new Error(`No review of this repository has a finding ${id}. Copy its id from a report.`);
  });
}

await runExample(async () => {
  const modelFor = configuredModel();
  const isSample = flags.repo === undefined;
  if (isSample !== (flags.base === undefined)) {
    throw new Error("Give both --repo DIR and --base REF, or neither to review a sample.");
  }
  const root = flags.repo === undefined ? sampleBranch() : repositoryAt(flags.repo);
  const head = commitOf(root, flags.head);
  const base = forkPoint(root, flags.base ?? "main", flags.head);
  const range = `${short(base)}..${short(head)}`;
  const diff = diffText(root, base, head, flags.exclude ?? []);
  if (diff === "") {
    console.log(`Nothing to review in ${range}. Uncommitted work and lockfiles are not read.`);
    return;
  }

  const client = await openWorld(REVIEW, root, flags);
  for (const id of flags.dismiss ?? []) await dismiss(client, id);
  const change = await shareChange(client, diff, snapshotOf(root, head));
  if (flags.approve) console.error(`Watch, and approve, at ${(await client.links.create({})).url}`);
  await startTeam(client, [
    ...Object.entries(ASPECTS).map(([aspect, rules]) => ({
      agent: aspect,
      handler: reviewer(aspect, rules, change, modelFor),
    })),
    { agent: "verifier", role: "verifier", handler: verifier(change, modelFor) },
  ]);
  const series = flags.series || tryGit(root, ["rev-parse", "--abbrev-ref", flags.head]) || "HEAD";
  const run = await completeRun(client, planFor(`Review of ${range}`, clipped(series)));

  const { markdown, isBlocked } = await reviewReport(client, run, change);
  console.log(markdown);
  if (isBlocked && !isSample) process.exitCode = 1;
});
