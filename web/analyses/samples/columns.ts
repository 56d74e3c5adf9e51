// The columns of a list of single SPE samples, for `sightline samples` and the page's Samples tab.

import { type CellKind, field } from "../common/columns.ts";
import type { Sample } from "./query.ts";

const COLUMN_DEFINITIONS: [name: keyof Sample, title: string, kind: CellKind, about?: string][] = [
  ["cpu", "CPU", "id"],
  ["tid", "TID", "id"],
  ["time", "Time", "time", "Seconds on perf's clock"],
  ["pc", "PC", "hex"],
  ["el", "EL", "id", "Exception level"],
  ["op", "Op", "text"],
  ["target", "Target", "hex"],
  ["dataVa", "Data address", "hex"],
  ["dataPa", "Physical address", "hex"],
  ["latency", "Total", "count", "Cycles from dispatch to completion"],
  ["issueLatency", "Issue", "count", "Cycles from dispatch to issue"],
  ["translationLatency", "Translation", "count", "Cycles in address translation"],
  ["events", "Events", "hex"],
  ["source", "Source", "id", "The CPU's own number for where the data came from"],
  ["level", "Level", "text", "Where a load's data came from"],
  ["function", "Function", "text"],
  ["binary", "Binary", "text"],
  ["executionLatency", "Execution", "count", "Cycles from issue to completion"],
];

/** Each column also has the `name` of the sample's field that it shows, by which a list can be sorted. */
export const SAMPLE_COLUMNS = COLUMN_DEFINITIONS.map(([name, title, kind, about]) => ({
  name,
  ...field<Sample>(name, title, kind, about),
}));
