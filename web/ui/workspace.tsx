import type { JSX } from "preact";
import { plural } from "../base/format.ts";
import { kindShown } from "../engine/index.ts";
import type { Tab } from "../share/view.ts";
import { FilterChips } from "./filters/chips.tsx";
import { Later } from "./parts/later.tsx";
import { Link } from "./parts/links.tsx";
import { PartialWarning, Pending } from "./parts/pending.tsx";
import { Empty } from "./parts/text.tsx";
import { answer, isBusy, type OpenCapture, type Progressive, whole } from "./state/capture.ts";
import { changed, filter, navigate, onTab, view } from "./state/view.ts";
import { AnnotateTab } from "./tabs/annotate.tsx";
import { BinariesTab } from "./tabs/binaries.tsx";
import { BranchesTab } from "./tabs/branches.tsx";
import { CallsTab } from "./tabs/calls.tsx";
import { CompareTab } from "./tabs/compare.tsx";
import { CoverageTab } from "./tabs/coverage.tsx";
import { FlameTab } from "./tabs/flame.tsx";
import { FunctionsTab } from "./tabs/functions.tsx";
import { HealthTab } from "./tabs/health.tsx";
import { InstructionsTab } from "./tabs/instructions.tsx";
import { MemoryTab } from "./tabs/memory.tsx";
import { OperationsTab } from "./tabs/operations.tsx";
import { OverviewTab } from "./tabs/overview.tsx";
import { PacketsTab } from "./tabs/packets.tsx";
import { SamplesTab } from "./tabs/samples.tsx";
import { SharingTab } from "./tabs/sharing.tsx";
import { TimelineView } from "./timeline/timeline.tsx";

interface TabSpec {
  id: Tab;
  title: string;
  /** The kinds of trace that have this tab. `plain` stands for ordinary samples. */
  traces: string[];
  Body: (props: { answer: Progressive }) => JSX.Element;
}

const OVERVIEW = { id: "overview", title: "Overview" } as const;
const DETAILS: TabSpec[] = [
  { id: "functions", title: "Functions", traces: ["etm", "spe", "plain"], Body: FunctionsTab },
  { id: "flame", title: "Flame graph", traces: ["etm", "plain"], Body: FlameTab },
  { id: "calls", title: "Calls", traces: ["etm"], Body: CallsTab },
  { id: "instructions", title: "Instructions", traces: ["etm"], Body: InstructionsTab },
  { id: "annotate", title: "Annotate", traces: ["etm", "spe"], Body: AnnotateTab },
  { id: "coverage", title: "Coverage", traces: ["etm"], Body: CoverageTab },
  { id: "memory", title: "Memory", traces: ["spe"], Body: MemoryTab },
  { id: "sharing", title: "Sharing", traces: ["spe"], Body: SharingTab },
  { id: "branches", title: "Branches", traces: ["etm", "spe"], Body: BranchesTab },
  { id: "operations", title: "Operations and events", traces: ["spe"], Body: OperationsTab },
  { id: "samples", title: "Samples", traces: ["spe"], Body: SamplesTab },
  { id: "compare", title: "Compare", traces: ["etm", "spe", "plain"], Body: CompareTab },
  { id: "binaries", title: "Binaries", traces: ["etm", "spe", "plain"], Body: BinariesTab },
];

/** Every capture has these, even if nothing of it can be decoded. */
const OF_THE_FILE = [
  { id: "health", title: "Health", Body: HealthTab },
  { id: "packets", title: "Packets", Body: PacketsTab },
] as const;

export const titleOf = (tab?: Tab): string =>
  ([...DETAILS, ...OF_THE_FILE].find(({ id }) => id === tab) ?? OVERVIEW).title;

function TabList({ tabs, current }: { tabs: Pick<TabSpec, "id" | "title">[]; current: Tab }): JSX.Element {
  function onKeyDown(event: KeyboardEvent): void {
    const at = tabs.findIndex(({ id }) => id === current);
    const next = { ArrowLeft: at - 1, ArrowRight: (at + 1) % tabs.length, Home: 0, End: -1 }[event.key];
    if (next === undefined || event.altKey) return;
    event.preventDefault();
    const { id } = tabs.at(next) ?? OVERVIEW;
    navigate(onTab(id));
    document.getElementById(`tab-${id}`)?.focus();
  }
  return (
    <div role="tablist" aria-label="Views" onKeyDown={onKeyDown}>
      {tabs.map(({ id, title }) => (
        <button
          key={id}
          id={`tab-${id}`}
          role="tab"
          aria-selected={id === current}
          aria-controls="panel"
          tabIndex={id === current ? 0 : -1}
          onClick={() => id !== current && navigate(onTab(id))}
        >
          {title}
        </button>
      ))}
    </div>
  );
}

function EventPicker({ info: { sampled, decodable, traceName } }: { info: OpenCapture }): JSX.Element | null {
  if (sampled.length + Number(decodable) < 2) return null;
  return (
    <select
      class="search events"
      aria-label="Event"
      value={view.value.sampled ?? (decodable ? "" : sampled[0].name)}
      onChange={(event) =>
        navigate(
          onTab(view.value.tab ?? OVERVIEW.id, { sampled: event.currentTarget.value, filter: undefined }),
        )
      }
    >
      {decodable && <option value="">{traceName}</option>}
      {sampled.map(({ name, samples }) => (
        <option key={name} value={name}>
          {name} ({plural(samples, "sample")})
        </option>
      ))}
    </select>
  );
}

function Detail({ tab: { id, Body } }: { tab: TabSpec }): JSX.Element {
  const current = answer.value;
  if (current && (current.summary.count || id === "binaries")) return <Body answer={current} />;
  if (isBusy.value || !current?.isComplete) return <Pending title="Decoding…" />;
  if (filter.value && whole.value?.summary.count) {
    return (
      <Empty title="Nothing ran in this selection.">
        <Link to={changed({ filter: undefined })}>Clear the filters</Link>
      </Empty>
    );
  }
  return (
    <Empty title="Nothing could be decoded.">
      Instruction trace needs the binaries that ran. <Link to={onTab("health")}>Health</Link> says what is
      missing.
    </Empty>
  );
}

export function Workspace({ info }: { info: OpenCapture }): JSX.Element {
  const kind = kindShown(info, view.value.sampled);
  const details = DETAILS.filter(({ traces }) => traces.includes(kind ?? ""));
  const detail = details.find(({ id }) => id === view.value.tab);
  const { id, Body } = OF_THE_FILE.find((tab) => tab.id === view.value.tab) ?? {
    ...OVERVIEW,
    Body: OverviewTab,
  };
  const current = detail?.id ?? id;
  const summary = whole.value?.summary;
  return (
    <div class="workspace">
      {summary?.timeline?.binCount ? (
        <Later>
          <TimelineView summary={summary} timeline={summary.timeline} />
        </Later>
      ) : null}
      {summary?.count ? <FilterChips /> : null}
      <div class="tab-bar">
        <TabList tabs={[OVERVIEW, ...details, ...OF_THE_FILE]} current={current} />
        <EventPicker info={info} />
      </div>
      <PartialWarning />
      <div id="panel" role="tabpanel" aria-labelledby={`tab-${current}`} key={current}>
        {detail ? <Detail tab={detail} /> : <Body info={info} />}
      </div>
    </div>
  );
}
