import type { JSX } from "preact";
import { plural } from "../../base/format.ts";
import type { Tab } from "../../share/view.ts";
import { Deferred } from "../components/deferred.tsx";
import { Link } from "../components/links.tsx";
import { PartialWarning, Pending } from "../components/pending.tsx";
import { Empty } from "../components/text.tsx";
import { currentSource, isBusy, type OpenCapture, selectionResult, wholeResult } from "../state/capture.ts";
import { filter, navigate, view, viewOfTab, viewWith } from "../state/view.ts";
import type { SelectionTab, TabDefinition } from "../tabs/definition.ts";
import { tabsFor } from "../tabs/index.ts";
import { FilterChips } from "./filters/chips.tsx";
import { TimelineView } from "./timeline/timeline.tsx";

function TabList({ tabs, current }: { tabs: TabDefinition[]; current: Tab }): JSX.Element {
  function onKeyDown(event: KeyboardEvent): void {
    const at = tabs.findIndex(({ id }) => id === current);
    const next = { ArrowLeft: at - 1, ArrowRight: (at + 1) % tabs.length, Home: 0, End: -1 }[event.key];
    if (next === undefined || event.altKey) return;
    event.preventDefault();
    const { id } = tabs.at(next) ?? tabs[0];
    navigate(viewOfTab(id));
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
          onClick={() => id !== current && navigate(viewOfTab(id))}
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
          viewOfTab(view.value.tab ?? "overview", { sampled: event.currentTarget.value, filter: undefined }),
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

function Detail({ tab: { showsEmptySelection, Body } }: { tab: SelectionTab }): JSX.Element {
  const current = selectionResult.value;
  if (current && (current.summary.count || showsEmptySelection)) return <Body result={current} />;
  if (isBusy.value || !current?.isComplete) return <Pending title="Decoding…" />;
  if (filter.value && wholeResult.value?.summary.count) {
    return (
      <Empty title="Nothing ran in this selection.">
        <Link to={viewWith({ filter: undefined })}>Clear the filters</Link>
      </Empty>
    );
  }
  return (
    <Empty title="Nothing could be decoded.">
      Instruction trace needs the binaries that ran. <Link to={viewOfTab("health")}>Health</Link> says what is
      missing.
    </Empty>
  );
}

export function Workspace({ info }: { info: OpenCapture }): JSX.Element {
  const tabs = tabsFor(currentSource.value);
  const tab = tabs.find(({ id }) => id === view.value.tab) ?? tabs[0];
  const current = tab.id;
  const summary = wholeResult.value?.summary;
  return (
    <div class="workspace">
      {summary?.timeline?.binCount ? (
        <Deferred>
          <TimelineView summary={summary} timeline={summary.timeline} />
        </Deferred>
      ) : null}
      {summary?.count ? <FilterChips /> : null}
      <div class="tab-bar">
        <TabList tabs={tabs} current={current} />
        <EventPicker info={info} />
      </div>
      <PartialWarning />
      <div id="panel" role="tabpanel" aria-labelledby={`tab-${current}`} key={current}>
        {tab.shows === "selection" ? <Detail tab={tab} /> : <tab.Body info={info} />}
      </div>
    </div>
  );
}
