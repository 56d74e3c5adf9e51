// Computes the row that `sightline samples` should print for a simulated SPE sample. It works from the sample
// as the simulator made it, and never reads a packet.

import type { Integer } from "../bytes.ts";
import { dataSourcesOfModel } from "./models.ts";
import { eventBits, issueLatencyCycles, type Sample, translationLatency } from "./sample.ts";

export const SAMPLE_COLUMNS = [
  "cpu",
  "tid",
  "time",
  "pc",
  "el",
  "op",
  "target",
  "data_va",
  "data_pa",
  "latency",
  "issue_latency",
  "translation_latency",
  "events",
  "source",
  "level",
] as const;

/** An expected row. Hexadecimal cells have no `0x`, absent values are empty, and `*` matches anything. */
export type SampleRow = Record<(typeof SAMPLE_COLUMNS)[number], string>;

/** A sample together with where and when it was taken. */
export interface RecordedSample {
  sample: Sample;
  /** The CPU, or -1 if the capture is per thread and so does not tell. */
  cpu: number;
  midr: number;
  tid: number;
  /** The time in nanoseconds, or undefined if the record has no timestamp. */
  time?: number;
}

const decimal = (value?: number): string => value?.toString() ?? "";
const hex = (value?: Integer): string => value?.toString(16) ?? "";

export function sampleRow({ sample, cpu, midr, tid, time }: RecordedSample): SampleRow {
  const dataSource =
    sample.op === "load"
      ? dataSourcesOfModel(midr).find(({ source }) => source === sample.source)
      : undefined;
  return {
    cpu: cpu < 0 ? "" : decimal(cpu),
    tid: decimal(tid),
    time: decimal(time),
    pc: hex(sample.pc),
    el: decimal(sample.el ?? 0),
    op: sample.op,
    target: hex(sample.target),
    data_va: hex(sample.dataVa),
    data_pa: hex(sample.dataPa),
    latency: decimal(sample.latency),
    issue_latency: decimal(issueLatencyCycles(sample)),
    translation_latency: decimal(translationLatency(sample)),
    events: hex(eventBits(sample)),
    source: decimal(sample.source),
    level: dataSource?.level ?? "*",
  };
}
