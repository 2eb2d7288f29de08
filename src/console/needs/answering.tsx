import { useContext } from "preact/hooks";
import type { Member, Task } from "../../client/index.ts";
import { Field, Form, type Values } from "../parts/form.tsx";
import { useSession } from "../session.ts";
import { personFor, STAND_IN } from "../stand-in.ts";
import { useWorld } from "../world.ts";
import { isAddressedTo, NeedsContext } from "./finding.ts";

const standInFor = ({ role, skill }: Task) =>
  [STAND_IN, role, skill].filter(Boolean).join(" ").slice(0, 64).trim();

function namesFor(task: Task, members: Member[]): string[] {
  const people = members.filter((one) => one.kind === "person" && isAddressedTo(task, one));
  const names = people.map(({ name }) => name);
  return task.assignee === null ? [...new Set([standInFor(task), ...names])] : [task.assignee];
}

export function Answer({ task }: { task: Task }) {
  const { client } = useWorld();
  const { member } = useSession();
  const names = namesFor(task, useContext(NeedsContext).data?.members ?? []);
  const isQuestion = task.kind === "question";
  const criteria = task.kind === "review" ? task.subject?.contract.criteria : undefined;

  async function submit({ summary, button, as = names[0] ?? "", evidence }: Values) {
    const verdict = (["approve", "reject"] as const).find((one) => one === button);
    if (verdict === "reject" && !summary)
      throw new Error("Say why, so that the agent can act on it.");
    const answerer = member
      ? client
      : await personFor(client, as, as === standInFor(task) ? task : undefined);
    const met =
      verdict === "approve"
        ? criteria?.map((_, criterion) => ({ criterion, met: true }))
        : undefined;
    await answerer.tasks.answer({
      id: task.id,
      summary,
      verdict,
      criteria: met,
      evidence: evidence ? [evidence.trim()] : [],
    });
  }
  const { review } = task.subject?.contract ?? {};
  return (
    <Form submit={submit}>
      <Field
        name="summary"
        label={isQuestion ? "Your answer" : "Reason (needed to refuse)"}
        rows={2}
        required={isQuestion}
      />
      {task.kind === "review" && typeof review === "object" && review.evidence && (
        <Field
          name="evidence"
          label="Your evidence"
          hint="A reference or a URL."
          rows={1}
          required
        />
      )}
      {!member && names.length > 1 && <Field name="as" label="Answer as" options={names} />}
      <div class="row decide">
        <button
          type="submit"
          class="primary"
          name="button"
          value={isQuestion ? "answer" : "approve"}
        >
          {isQuestion ? "Send the answer" : "Approve"}
        </button>
        {!isQuestion && (
          <button type="submit" class="danger" name="button" value="reject">
            Refuse
          </button>
        )}
        {!member && names.length === 1 && <span class="muted">as {names[0]}</span>}
      </div>
    </Form>
  );
}
