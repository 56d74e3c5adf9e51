// The columns of a list of single SPE samples, for `sightline samples` and the web page's Samples tab.
// `sampleField` takes a field of the sample, the column's title, the format of its cells, and a description
// for users.

import type { CellLink } from "../common/cell-link.ts";
import { BINARY, FUNCTION, linkToCode } from "../common/code-columns.ts";
import { type CellKind, type Column, field, idColumn } from "../common/columns.ts";
import type { Sample } from "./query.ts";

const CACHE_LINE_BYTES = 64n;

interface SampleColumn extends Column<Sample> {
  /** The sample's field that the column shows, by which a list can be sorted. */
  name: keyof Sample;
}

function sampleField(name: keyof Sample, title: string, kind: CellKind, about?: string): SampleColumn {
  return { name, ...field(name, title, kind, about) };
}

/** Clicking a data address filters the samples by the cache line that holds the address. */
function linkToCacheLine({ dataVa = 0n }: Sample): CellLink {
  const from = dataVa & ~(CACHE_LINE_BYTES - 1n);
  return { to: "selection", filter: { addresses: [{ from, until: from + CACHE_LINE_BYTES }] } };
}

export const SAMPLE_COLUMNS: SampleColumn[] = [
  { name: "cpu", ...idColumn<Sample>("cpu", ({ cpu }) => cpu) },
  { name: "tid", ...idColumn<Sample>("tid", ({ tid }) => tid) },
  sampleField("time", "Time", "time", "Seconds on perf's clock"),
  { ...sampleField("pc", "PC", "hex"), link: linkToCode },
  sampleField("el", "EL", "id", "Exception level"),
  sampleField("op", "Op", "text"),
  sampleField("target", "Target", "hex"),
  { ...sampleField("dataVa", "Data address", "hex"), link: linkToCacheLine },
  sampleField("dataPa", "Physical address", "hex"),
  sampleField("latency", "Total", "count", "Cycles from dispatch to completion"),
  sampleField("issueLatency", "Issue", "count", "Cycles from dispatch to issue"),
  sampleField("translationLatency", "Translation", "count", "Cycles in address translation"),
  sampleField("events", "Events", "hex"),
  sampleField("source", "Source", "id", "The CPU's own number for where the data came from"),
  sampleField("level", "Level", "text", "Where a load's data came from"),
  { name: "function", ...FUNCTION },
  { name: "binary", ...BINARY },
  sampleField("executionLatency", "Execution", "count", "Cycles from issue to completion"),
];
