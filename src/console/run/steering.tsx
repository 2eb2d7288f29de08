import { useLocation } from "preact-iso/router";
import { isFinal, type Task } from "../../client/index.ts";
import { Action } from "../parts/action.tsx";
import { Field, type Values } from "../parts/form.tsx";
import { useWorld } from "../world.ts";

const ADVICE = <Field name="advice" label="Advice for the next attempt" rows={2} />;

/** The buttons that a task, or a run by its root, has in the state that it is in. */
export function Steering({ task }: { task: Task }) {
  const { client, to } = useWorld();
  const { route } = useLocation();
  const { tasks } = client;
  const { id, state, title, paused } = task;
  const what = task.parent === null ? "run" : "task";
  const retry = async ({ advice }: Values) => {
    const clone = await tasks.retry({ id, advice });
    route(to(`runs/${clone.run}`, { task: clone.parent ? clone.id : undefined }));
  };
  if (isFinal(state)) {
    if (task.replacedBy) return <a href={to(`tasks/${task.replacedBy}`)}>See its retry</a>;
    if (state === "completed" && !task.stale) return null;
    return (
      <>
        <Action
          label={`Retry the ${what}`}
          calls="tasks.retry"
          ask={`Retry “${title}”?`}
          run={retry}
        >
          {ADVICE}
        </Action>
        {task.stale && task.kind !== "group" && (
          <Action
            label="It still holds"
            calls="tasks.reaffirm"
            ask="Say that this stale result still holds?"
            run={() => tasks.reaffirm({ id })}
          />
        )}
      </>
    );
  }
  if (task.stopping) return null;
  return (
    <>
      {state === "blocked" && <Unblock task={task} />}
      <Action
        label={paused ? "Resume" : "Pause"}
        calls={paused ? "tasks.resume" : "tasks.pause"}
        run={() => (paused ? tasks.resume({ id }) : tasks.pause({ id }))}
      />
      {task.kind !== "group" && task.kind !== "room" && (
        <Action
          label="Reassign"
          calls="tasks.reassign"
          ask={`Reassign “${title}”?`}
          run={({ role, assignee, advice }) => tasks.reassign({ id, role, assignee, advice })}
        >
          <p>Give a member or a role. A live attempt is told to stop.</p>
          <Field name="assignee" label="Member" />
          <Field name="role" label="Role" />
          {ADVICE}
        </Action>
      )}
      <Action
        label={`Cancel the ${what}`}
        calls="tasks.cancel"
        kind="danger"
        ask={`Cancel “${title}”?`}
        run={({ reason }) => tasks.cancel({ id, reason })}
      >
        <p>All that is below it is cancelled too, and what depends on it is skipped.</p>
        <Field name="reason" label="Reason" />
      </Action>
    </>
  );
}

function Unblock({ task: { id, title, blocked } }: { task: Task }) {
  const { client } = useWorld();
  const run = ({ advice, happened, effect }: Values) =>
    client.tasks.unblock({
      id,
      advice,
      effect,
      happened: happened ? happened === "Yes" : undefined,
    });
  return (
    <Action
      label="Unblock"
      calls="tasks.unblock"
      kind="primary"
      ask={`Let “${title}” go on?`}
      run={run}
    >
      {blocked?.reason === "effect_unconfirmed" && (
        <>
          <p>{blocked.detail}</p>
          <Field name="happened" label="Did it happen?" options={["", "Yes", "No"]} required />
          <Field name="effect" label="The effect's key" hint="Only if there are several." />
        </>
      )}
      {ADVICE}
    </Action>
  );
}
