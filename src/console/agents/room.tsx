import { useContext, useEffect, useRef } from "preact/hooks";
import { limits, type Room, type RoomMessage } from "../../client/index.ts";
import { sameName } from "../../protocol/names.ts";
import { clock } from "../format.ts";
import { NeedsContext } from "../needs/finding.ts";
import { Action } from "../parts/action.tsx";
import { Badge, bullets, Facts, Time } from "../parts/basics.tsx";
import { Field, Form, type Values } from "../parts/form.tsx";
import { Loaded, Page } from "../parts/page.tsx";
import { references } from "../parts/reference.tsx";
import { ofTypes, useQuery } from "../query.ts";
import { useSession } from "../session.ts";
import { personFor, STAND_IN } from "../stand-in.ts";
import { useWorld } from "../world.ts";

/** What is said makes no event in the world's log. */
const TALK_MS = 1000;
const NEAR_END_PX = 40;

export function RoomView({ id }: { id: string }) {
  const { client, to } = useWorld();
  const known = useQuery(() => client.rooms.get({ id }), [id], { on: ofTypes("room.") });
  const room = known.data;
  const closing = room?.state === "open" && (
    <Action
      label="Close the room"
      calls="rooms.close"
      kind="danger"
      ask="Close the room?"
      run={({ decision }) => client.rooms.close({ id, decision })}
    >
      <p>What was said is erased, unless the room keeps its transcript.</p>
      <Field
        name="decision"
        label="Your decision"
        hint="Without one, it closes with no agreement."
        rows={2}
      />
    </Action>
  );
  const about = room && (
    <>
      <Badge state={room.state} />
      <span>
        {room.members.join(", ")} · {room.closedAt ? "closed" : "closes"}{" "}
        <Time at={room.closedAt ?? room.expiresAt} /> ·{" "}
        <a href={to(`runs/${room.run}`, { task: id })}>its task</a>
      </span>
    </>
  );
  return (
    <Page title={room?.purpose ?? "Room"} about={about} actions={closing}>
      <Loaded query={known}>
        {(room) => (
          <div class="card narrow stack">
            {room.outcome ? <Outcome outcome={room.outcome} /> : <Talk room={room} />}
          </div>
        )}
      </Loaded>
    </Page>
  );
}

function Outcome({ outcome }: { outcome: NonNullable<Room["outcome"]> }) {
  const { decision, reason, by, findings, artifacts, transcript } = outcome;
  return (
    <>
      <p class="prose statement">{decision ?? "It closed with no decision."}</p>
      <Facts
        of={{
          "Closed by": reason,
          "Backed by": by.join(", "),
          Findings: references(findings),
          Artifacts: references(artifacts),
          Transcript: transcript ? references([transcript]) : "Erased",
        }}
      />
    </>
  );
}

function Talk({ room }: { room: Room }) {
  const { client } = useWorld();
  const { id } = room;
  async function load(last: { said: RoomMessage[]; cursor: string } | undefined) {
    const { items, cursor, floor } = await client.rooms.messages({
      id,
      cursor: last?.cursor,
      limit: limits.pageItems,
    });
    return { said: [...(last?.said ?? []), ...items], cursor, floor };
  }
  const talk = useQuery<Awaited<ReturnType<typeof load>>>(load, [id], {
    on: ofTypes("room."),
    everyMs: TALK_MS,
  });
  const log = useRef<HTMLDivElement>(null);
  const lastHeight = useRef(0);
  const count = talk.data?.said.length;
  useEffect(() => {
    // One who is reading back is left in peace.
    const box = log.current;
    if (box && box.scrollTop + box.clientHeight >= lastHeight.current - NEAR_END_PX)
      box.scrollTo(0, box.scrollHeight);
    lastHeight.current = box?.scrollHeight ?? 0;
  }, [count]);
  return (
    <Loaded query={talk}>
      {({ said, floor }) => (
        <>
          {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls */}
          <div ref={log} class="talk stack" role="log" aria-label="What is said" tabIndex={0}>
            {said.length === 0 && <p class="muted">Nobody has spoken yet.</p>}
            {said.map(({ seq, from, at, content, propose, agree }) => (
              <div key={seq}>
                <strong>{from.name}</strong> <span class="muted">{clock(at)}</span>
                <p class="prose">{content}</p>
                {propose && bullets([`Proposal ${seq}: ${propose.decision}`])}
                {agree && bullets([`Backs proposal ${agree}`])}
              </div>
            ))}
          </div>
          {floor && <p class="muted">{floor} has the floor.</p>}
          <Speaking room={room} proposals={said.filter(({ propose }) => propose)} />
        </>
      )}
    </Loaded>
  );
}

/** A tenant key speaks as one of the room's people or, if it has none, joins it as the console's own. */
function Speaking({ room: { id, members }, proposals }: { room: Room; proposals: RoomMessage[] }) {
  const { client } = useWorld();
  const { member } = useSession();
  const everyone = useContext(NeedsContext).data?.members ?? [];
  const people = members.filter((name) =>
    everyone.some((one) => one.kind === "person" && sameName(one.name, name)),
  );
  async function say({ content = "", as = people[0] ?? STAND_IN, backs, button }: Values) {
    const speaker = member ? client : await personFor(client, as, as === STAND_IN ? {} : undefined);
    if (!member && people.length === 0) await client.rooms.add({ id, member: as });
    await speaker.rooms.say({
      id,
      content,
      agree: Number(backs) || undefined,
      propose: button === "propose" ? content : undefined,
    });
  }
  return (
    <Form submit={say}>
      <Field name="content" label="Say something" rows={2} required />
      {proposals.length > 0 && (
        <Field
          name="backs"
          label="Back a proposal"
          options={["", ...proposals.map(({ seq }) => String(seq))]}
        />
      )}
      {!member && people.length > 1 && <Field name="as" label="Speak as" options={people} />}
      <div class="row">
        <button type="submit" class="primary">
          Send
        </button>
        <button type="submit" name="button" value="propose">
          Propose it
        </button>
        {!member && people.length < 2 && (
          <span class="muted">
            {people[0] ? `as ${people[0]}` : `You join as the member “${STAND_IN}”, with a vote.`}
          </span>
        )}
      </div>
    </Form>
  );
}
