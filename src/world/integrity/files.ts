import { artifactRef } from "../../protocol/references.ts";
import { passagesOf } from "../artifacts/storing.ts";
import { bytesKey, type Version } from "../artifacts/versions.ts";
import type { World } from "../context.ts";
import { fileOf } from "../sharing/long-text.ts";
import type { Inspection } from "./inspection.ts";
import type { Survey } from "./surveys.ts";

export const artifacts: Survey<{ path: string }> = {
  table: "artifacts",
  key: ["path"],
  cost: "latest",
  columns: "path",
  subject: ({ path }) => artifactRef({ path }),
  invariants: [
    {
      check: "records",
      brokenIf: "it.latest != (SELECT count(*) FROM artifact_versions WHERE path = it.path)",
      detail: "Its versions are not all there, up to the latest.",
    },
    {
      check: "records",
      brokenIf: `it.current > 0 AND NOT EXISTS (
        SELECT 1 FROM artifact_versions WHERE path = it.path AND version = it.current AND published)`,
      detail: "Its current version is missing, or is a draft.",
    },
  ],
};

export const versions: Survey<Pick<Version, "path" | "version" | "upload" | "size" | "sha256">> = {
  table: "artifact_versions",
  key: ["path", "version"],
  columns: "path, version, upload, size, sha256",
  subject: artifactRef,
  invariants: [
    {
      check: "records",
      brokenIf: "NOT EXISTS (SELECT 1 FROM artifacts WHERE path = it.path)",
      detail: "It is a version of no artifact.",
    },
  ],
  inspect(world, row, inspection) {
    const { upload, size, sha256 } = row;
    const subject = artifactRef(row);
    if (upload !== null)
      return inspection.expect({ key: bytesKey(world, upload), subject, bytes: { size, sha256 } });
    const passages = passagesOf(world, row).map(({ text }) => text);
    inspection.rowsLeft -= passages.length;
    if (fileOf(passages.join("")).bytes.sha256 !== sha256)
      inspection.fault("bytes", subject, "Its text does not have the checksum that was recorded.");
  },
};

export const eventBundles: Survey<{ last: number; bundle: string }> = {
  table: "event_bundles",
  key: ["last"],
  columns: "last, bundle",
  subject: ({ last }) => `event:${last}`,
  invariants: [],
  inspect: (world, { last, bundle }, inspection) =>
    inspection.expect({ key: bytesKey(world, bundle), subject: `event:${last}`, isLog: true }),
};

export function expectBundle(world: World, inspection: Inspection, name: string, subject: string) {
  inspection.expect({ key: bytesKey(world, name), subject });
}
