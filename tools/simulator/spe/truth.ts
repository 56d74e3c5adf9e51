import type { Integer } from "../bytes.ts";
import { sourcesOf } from "./models.ts";
import { eventsOf, issueLatencyOf, type Sample, translationLatencyOf } from "./sample.ts";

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

/** A row of `sightline samples`. Hexadecimal cells have no `0x`; absent values are empty; `*` is anything. */
export type SampleRow = Record<(typeof SAMPLE_COLUMNS)[number], string>;

export interface PlayedSample {
  sample: Sample;
  cpu: number;
  midr: number;
  tid: number;
  time?: number;
}

const decimal = (value?: number) => value?.toString() ?? "";
const hex = (value?: Integer) => value?.toString(16) ?? "";

export function sampleRow({ sample, cpu, midr, tid, time }: PlayedSample): SampleRow {
  const known =
    sample.op === "load" ? sourcesOf(midr).find(({ source }) => source === sample.source) : undefined;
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
    issue_latency: decimal(issueLatencyOf(sample)),
    translation_latency: decimal(translationLatencyOf(sample)),
    events: hex(eventsOf(sample)),
    source: decimal(sample.source),
    level: known?.level ?? "*",
  };
}
