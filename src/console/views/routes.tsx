import type { ComponentChildren } from "preact";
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

/** `also` are the other first parts of an address that belong to the section. */
export const SECTIONS = [
  { path: "", label: "Runs", also: ["runs", "tasks", "start"] },
  { path: "needs", label: "Needs you" },
  { path: "findings", label: "Findings", also: ["disputes", "trail"] },
  { path: "artifacts", label: "Artifacts" },
  { path: "agents", label: "Agents" },
  { path: "schedules", label: "Schedules" },
  { path: "rooms", label: "Rooms" },
  { path: "events", label: "Events" },
  { path: "tokens", label: "Tokens", isTenants: true },
  { path: "webhooks", label: "Webhooks" },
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
