import { limits } from "../protocol/limits.ts";
import type { Uploaded } from "./call.ts";
import { post } from "./outbox.ts";
import { refuse, refuseField } from "./refusal.ts";
import type { Step } from "./step.ts";
import { clearTimer, setTimer } from "./timers.ts";

// Bytes go to R2 before an object records them. An `upload` timer sweeps those that it never does.

export function expectUpload(step: Step, id: string): void {
  setTimer(step, "upload", id, step.now + limits.uploadMs);
}

/** Gives the id of an upload that is whole and in time, and keeps its bytes from being swept. */
export function takeUpload(
  step: Step,
  { upload, received, sha256 }: Uploaded & { sha256?: string | undefined },
): string {
  if (sha256 !== undefined && sha256 !== received)
    refuseField(
      "unacceptable",
      "sha256",
      `is not that of the bytes that arrived, ${received}; send them again`,
    );
  if (upload !== null && clearTimer(step, "upload", upload)) return upload;
  refuse("wrong_state", "The upload took too long, and was dropped. Send it again.");
}

export function deleteBytes(step: Step, key: string): void {
  post(step, key, { type: "delete-bytes" }, key);
}
