import type { ComponentChildren } from "preact";
import type { OperationName } from "../../client/index.ts";
import { Agents } from "../agents/agents.tsx";
import { RoomView } from "../agents/room.tsx";
import { Rooms } from "../agents/rooms.tsx";
import { Schedules } from "../agents/schedules.tsx";
import { Artifacts } from "../artifacts/artifacts.tsx";
import { Disputes } from "../findings/dispute.tsx";
import { FindingView } from "../findings/finding.tsx";
import { Findings } from "../findings/findings.tsx";
import { TrailView } from "../findings/trail.tsx";
import { Needs } from "../needs/needs.tsx";
import { Page } from "../parts/page.tsx";
import { RunView, ToTask } from "../run/run.tsx";
import { Events } from "./events.tsx";
import { NewRun } from "./new-run.tsx";
import { Runs } from "./runs.tsx";
import { Tokens } from "./tokens.tsx";
import { Webhooks } from "./webhooks.tsx";

interface Section {
  path: string;
  label: string;
  /** The other first parts of an address that belong to it. */
  also?: string[];
  /** A member whose role lacks this operation is not shown it. */
  reads?: OperationName;
}

export const SECTIONS: Section[] = [
  { path: "", label: "Runs", also: ["runs", "tasks", "start"] },
  { path: "needs", label: "Needs you" },
  { path: "findings", label: "Findings", also: ["disputes", "trail"], reads: "findings.list" },
  { path: "artifacts", label: "Artifacts", reads: "artifacts.list" },
  { path: "agents", label: "Agents", reads: "agents.activity" },
  { path: "schedules", label: "Schedules", reads: "schedules.list" },
  { path: "rooms", label: "Rooms", reads: "rooms.list" },
  { path: "events", label: "Events" },
  { path: "tokens", label: "Tokens", reads: "keys.list" },
  { path: "webhooks", label: "Webhooks", reads: "webhooks.list" },
];

export function sectionOf([first = ""]: string[]): string | undefined {
  return SECTIONS.find(({ path, also }) => path === first || also?.includes(first))?.path;
}

const VIEWS = new Map<string, (id: string, tab: string) => ComponentChildren>(
  Object.entries({
    "": () => <Runs />,
    start: () => <NewRun />,
    runs: (id, tab) => (id ? <RunView key={id} id={id} tab={tab} /> : <Runs />),
    tasks: (id) => <ToTask id={id} />,
    needs: () => <Needs />,
    findings: (id) => (id ? <FindingView key={id} id={id} /> : <Findings />),
    disputes: (id) => <Disputes key={id} id={id} />,
    trail: () => <TrailView />,
    artifacts: () => <Artifacts />,
    agents: () => <Agents />,
    schedules: () => <Schedules />,
    rooms: (id) => (id ? <RoomView key={id} id={id} /> : <Rooms />),
    events: () => <Events />,
    tokens: () => <Tokens />,
    webhooks: () => <Webhooks />,
  }),
);

export function viewAt([first = "", id = "", tab = ""]: string[]): ComponentChildren {
  return VIEWS.get(first)?.(id, tab) ?? <Page title="There is no such page" />;
}
