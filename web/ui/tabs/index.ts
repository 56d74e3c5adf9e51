// The list of the page's tabs. To add a tab, give it a folder here whose index.ts declares it, and a line in
// this list. Its id also goes into `TABS` in web/share/view.ts, which checks the URL.

import type { Source } from "../../engine/index.ts";
import type { Tab } from "../../share/view.ts";
import type { TabDefinition } from "./definition.ts";
import { ANNOTATE_TAB } from "./annotate/index.ts";
import { BINARIES_TAB } from "./binaries/index.ts";
import { BRANCHES_TAB } from "./branches/index.ts";
import { CALLS_TAB } from "./calls/index.ts";
import { COMPARE_TAB } from "./compare/index.ts";
import { CONTENTION_TAB } from "./contention/index.ts";
import { COVERAGE_TAB } from "./coverage/index.ts";
import { FLAME_TAB } from "./flame/index.ts";
import { FUNCTIONS_TAB } from "./functions/index.ts";
import { HEALTH_TAB } from "./health/index.ts";
import { INSTRUCTIONS_TAB } from "./instructions/index.ts";
import { MEMORY_TAB } from "./memory/index.ts";
import { OPERATIONS_TAB } from "./operations/index.ts";
import { OVERVIEW_TAB } from "./overview/index.ts";
import { PACKETS_TAB } from "./packets/index.ts";
import { SAMPLES_TAB } from "./samples/index.ts";

/** The tabs in the order of the tab bar. The first is shown when the URL names none. */
const ALL_TABS: TabDefinition[] = [
  OVERVIEW_TAB,
  FUNCTIONS_TAB,
  FLAME_TAB,
  CALLS_TAB,
  INSTRUCTIONS_TAB,
  ANNOTATE_TAB,
  COVERAGE_TAB,
  MEMORY_TAB,
  CONTENTION_TAB,
  BRANCHES_TAB,
  OPERATIONS_TAB,
  SAMPLES_TAB,
  COMPARE_TAB,
  BINARIES_TAB,
  HEALTH_TAB,
  PACKETS_TAB,
];

/** Returns the tabs for a capture's source of data (CoreSight, SPE or ordinary samples), if it has any. */
export function tabsFor(source: Source | undefined): TabDefinition[] {
  return ALL_TABS.filter((tab) => {
    if (tab.shows === "capture") return true;
    return source !== undefined && (tab.needs === undefined || source.has[tab.needs]);
  });
}

export function tabTitle(id: Tab | undefined): string {
  const tab = ALL_TABS.find((candidate) => candidate.id === id) ?? ALL_TABS[0];
  return tab.title;
}
