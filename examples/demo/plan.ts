import type { Contract, Plan } from "sharedworld";

export const REPORT = "shared/report.md";

export const tablePath = (folder: string) => `shared/measures/${folder}.tsv`;

/** Done means: this file was written, the figures have this shape, and a citation resolves. */
function contractFor(artifact: string): Contract {
  const count = { type: "integer", minimum: 0 };
  return {
    artifacts: [artifact],
    output: {
      type: "object",
      properties: { files: count, lines: count },
      required: ["files", "lines"],
    },
    evidence: { checked: true },
  };
}

export function planFor(folders: string[]): Plan {
  const measures = folders.map((folder) => ({
    key: folder,
    title: `Measure ${folder}`,
    lease: "3s",
    contract: contractFor(tablePath(folder)),
  }));
  const report = {
    key: "report",
    title: "Merge the measures into a report",
    dependsOn: folders,
    contract: contractFor(REPORT),
  };
  return { title: "Measure this repository", tasks: [...measures, report] };
}
