import { useContext, useEffect, useRef } from "preact/hooks";
import { isFinal, type Task } from "../../client/index.ts";
import { number, words } from "../format.ts";
import { Answer } from "../needs/answering.tsx";
import { isForYou, NeedsContext } from "../needs/finding.ts";
import { Grounds } from "../needs/needs.tsx";
import { Badge, bullets, Facts, Time, verbatim } from "../parts/basics.tsx";
import { Loaded, Part } from "../parts/page.tsx";
import { references, Staleness } from "../parts/reference.tsx";
import { firstOf, useChoices, useQuery } from "../query.ts";
import { standingOf } from "../views/runs.tsx";
import { useWorld } from "../world.ts";
import { Attempts } from "./attempts.tsx";
import { Meters } from "./budget.tsx";
import { Steering } from "./steering.tsx";
import { ContractFacts, ResultFacts } from "./terms.tsx";

const CHILDREN_READ = 100;
const YOURS = "That needs you.";

/** The selected task, as it stands now. */
export function TaskPanel({ id }: { id: string }) {
  const { client } = useWorld();
  const { given, href, choose } = useChoices();
  const query = useQuery(() => client.tasks.get({ id }), [id]);
  const panel = useRef<HTMLElement>(null);
  useEffect(() => {
    const opener = document.activeElement;
    panel.current?.focus();
    return () =>
      queueMicrotask(
        () =>
          document.activeElement === document.body &&
          opener instanceof HTMLElement &&
          opener.focus(),
      );
  }, []);
  const closeOnEscape = ({ key }: KeyboardEvent) =>
    key === "Escape" && !document.querySelector("dialog[open]") && choose({ task: undefined });
  return (
    <aside
      ref={panel}
      class="card panel stack"
      aria-label="The selected task"
      tabIndex={-1}
      onKeyDown={closeOnEscape}
    >
      <header class="row spread nowrap">
        <h2>{query.data?.title ?? "Task"}</h2>
        <a class="button quiet" href={href({ task: undefined })} aria-label="Close the task">
          ✕
        </a>
      </header>
      {given.at && <p class="muted">As it stands now, and not at the slider's event.</p>}
      <Loaded query={query}>{(task) => <Details task={task} />}</Loaded>
    </aside>
  );
}

function Details({ task }: { task: Task }) {
  const { to } = useWorld();
  const needs = useContext(NeedsContext).data;
  const { id, state, result, budget, requests } = task;
  const needsYou = needs && isForYou(task, needs);
  return (
    <>
      <div class="row">
        <Badge state={standingOf(task)} />
        {task.sealed && <Badge state="sealed" />}
        <span class="muted">
          {task.kind} · for{" "}
          {task.assignee ?? task.role ?? task.skill ?? (task.needs ? `a ${task.needs}` : "anyone")}{" "}
          · <code>{task.key}</code>
        </span>
      </div>
      <Staleness of={task} />
      {isFinal(state)
        ? state !== "completed" && (
            <p class="prose">{task.stopDetail ?? words(task.stopReason ?? "")}</p>
          )
        : !needsYou && <Why id={id} />}
      {needsYou && (
        <Part title="It needs you">
          <Grounds task={task} />
          <Answer task={task} />
        </Part>
      )}
      <div class="row">
        <Steering task={task} />
        {task.kind === "room" && <a href={to(`rooms/${id}`)}>Open the room</a>}
      </div>
      {result && (
        <Part title="Result">
          <ResultFacts result={result} />
          <a href={to("trail", { ref: `task://${id}` })}>Where it came from</a>
        </Part>
      )}
      <Part title={task.kind === "work" ? "Contract" : "Details"}>
        <Facts
          of={{
            Asked: task.description !== task.title && task.description,
            Input: verbatim(task.input),
            Judges: references(task.subject?.artifacts),
            Deadline: task.deadline && <Time at={task.deadline} />,
            Budget: Object.keys(budget).length > 0 && <Meters budget={budget} />,
          }}
        />
        {(task.kind === "work" || task.kind === "group") && (
          <ContractFacts contract={task.contract} />
        )}
      </Part>
      <Reviews id={id} />
      {requests.length > 0 && (
        <Part title="Questions and permissions">
          {bullets(
            requests.map(({ text, action, answer, by, outcome }) => [
              action ?? text,
              " ",
              <Badge key="" state={outcome ?? "open"} />,
              answer && ` ${by ?? ""}: ${answer}`,
            ]),
          )}
        </Part>
      )}
      {task.attempts > 0 && <Attempts task={task} />}
    </>
  );
}

/** Tasks that hold it up for the same reason are told of together. */
function Why({ id }: { id: string }) {
  const { client } = useWorld();
  const { href } = useChoices();
  const why = useQuery(() => client.tasks.why({ id }), [id]).data;
  const asked = useContext(NeedsContext).data?.asked ?? [];
  if (!why) return null;
  const told = Map.groupBy(why.causes, ({ task, detail }) =>
    asked.some((one) => one.id === task.id) ? YOURS : detail,
  );
  const notices = [...told].map(([detail, causes]) => {
    const [first] = causes;
    const links = causes
      .filter(({ task }) => task.id !== id)
      .map(({ task }, index) => [
        index > 0 && ", ",
        <a key={task.id} href={href({ task: task.id })}>
          {task.key}
        </a>,
      ]);
    return (
      <div key={detail} class={`notice tone-${detail === YOURS ? "warn" : "idle"}`}>
        {links.length > 0 && <p>It waits for {links}.</p>}
        <p>
          {links.length > 1 && "Of each: "}
          {detail}
        </p>
        {first && detail !== YOURS && (
          <p class="muted">
            Up to {first.who}
            {causes.length === 1 &&
              first.until && ["; at the latest ", <Time key="" at={first.until} />]}
            .
          </p>
        )}
      </div>
    );
  });
  return (
    <>
      {notices}
      {why.moreCauses > 0 && <p class="muted">It waits for {number(why.moreCauses)} more.</p>}
    </>
  );
}

function Reviews({ id }: { id: string }) {
  const { client } = useWorld();
  const { href } = useChoices();
  const load = () =>
    firstOf((paging) => client.tasks.children({ id, history: true, ...paging }), CHILDREN_READ);
  const gates = ["review", "check", "approval", "arbitration", "merge"];
  const reviews = useQuery(load, [id]).data?.items.filter(({ kind }) => gates.includes(kind));
  if (!reviews?.length) return null;
  return (
    <Part title="Reviews">
      {reviews.map(({ id, key, state, result }) => (
        <div key={id}>
          <div class="row spread">
            <a href={href({ task: id })}>{key}</a>
            <Badge
              state={
                result?.verdict
                  ? { approve: "approved", reject: "rejected" }[result.verdict]
                  : state
              }
            />
          </div>
          <p class="prose">{result?.summary}</p>
        </div>
      ))}
    </Part>
  );
}
