/** The whole view of the page as one small value, and its form in a URL's fragment. docs/page.md lists the keys. */
import * as v from "valibot";
import type { CallRef } from "../analyses/common/call.ts";
import { type Compared, COMPARED } from "../analyses/compare/change.ts";
import { formatHex, formatList } from "../base/format.ts";
import { InputError } from "../base/input-error.ts";
import type { Interval } from "../base/interval.ts";
import { AXES, type Axis, EVENT_FILTERS, LEVELS, TRAITS } from "../core/enums.ts";
import type { Filter } from "../engine/index.ts";
import { formatAddresses, parseAddresses, parseOffset } from "./ranges.ts";

export const VIEW_VERSION = 1;
const LONGEST_FRAGMENT = 200_000;
const COPY_AGAIN = "Copy all of the link, or ask for it again.";
export const TABS = [
  "overview",
  "functions",
  "flame",
  "calls",
  "instructions",
  "annotate",
  "coverage",
  "memory",
  "sharing",
  "branches",
  "operations",
  "samples",
  "compare",
  "binaries",
  "health",
  "packets",
] as const;
export type Tab = (typeof TABS)[number];

/** In place of a fingerprint: the later run that each demo has. */
export const RERUN = "rerun";

export interface Sort {
  key: string;
  descending: boolean;
}

export interface View {
  /** A capture that the page can fetch itself. A dropped one has none. */
  source?: { demo: string } | { local: string } | { url: string; symbols?: string[] };
  /** Of the capture that the view is of. */
  fingerprint?: string;
  /** Shown in place of a capture. */
  snapshot?: string;
  tab?: Tab;
  filter?: Filter;
  /** The event whose ordinary samples are shown. */
  sampled?: string;
  /** What the timeline's rows are. */
  lanes?: "cpus" | "threads";
  /** Of the tab's table or graph. */
  search?: string;
  sort?: Sort;
  /** The names of the frames down to the one that the flame graph is zoomed to. */
  focus?: string[];
  inverted?: boolean;
  /** The function that is annotated. */
  function?: string;
  /** The instruction or the cache line that is marked. */
  at?: bigint;
  lineSize?: number;
  /** Whether samples are shown as estimated operations. */
  estimate?: boolean;
  /** What calls are measured in, and the part of that axis that the chart shows. */
  axis?: Axis;
  zoom?: Interval<number>;
  call?: CallRef;
  /** The function whose calls, or whose callers and callees, are listed. */
  subject?: { name: string; binary?: string };
  /** The instruction that has been stepped to. A negative position counts from the thread's end. */
  step?: { tid: number; position?: number };
  /** The file offset of the packet that is marked. */
  offset?: number;
  /** What is compared: the selection with the capture of this fingerprint, or else an earlier range with it. */
  against?: string;
  before?: Pick<Filter, "times" | "instructions">;
  swapped?: boolean;
  by?: Compared;
  normalize?: boolean;
}

const name = v.pipe(v.string(), v.regex(/^[\w-]+$/));
const ids = v.pipe(
  v.string(),
  v.regex(/^-?\d{1,10}(,-?\d{1,10})*$/),
  v.transform((text) => text.split(",").map(Number)),
);
const intervals = v.pipe(
  v.string(),
  v.regex(/^\d{1,20}-\d{1,20}(,\d{1,20}-\d{1,20})*$/),
  v.transform((text) =>
    text
      .split(",")
      .map((part): Interval => ({ from: BigInt(part.split("-")[0]), until: BigInt(part.split("-")[1]) })),
  ),
  v.everyItem(({ from, until }) => from < until && until < 2n ** 64n),
);

const addresses = v.pipe(v.string(), v.transform(parseAddresses));
const number = v.pipe(v.string(), v.regex(/^\d{1,9}$/), v.transform(Number));
/** Numbers between colons. */
const numbers = (pattern: RegExp) =>
  v.pipe(
    v.string(),
    v.regex(pattern),
    v.transform((text) => text.split(":").map(Number)),
  );
const namesOf = <Name extends string>(names: readonly Name[]) =>
  v.pipe(
    v.string(),
    v.transform((text) => text.split(",")),
    v.array(v.picklist(names)),
  );

/** A value that makes no sense is left out, and the rest of the link still works. */
const lenient = <Schema extends v.GenericSchema>(schema: Schema) => v.fallback(v.optional(schema), undefined);

const FRAGMENT = v.object({
  v: lenient(v.pipe(v.string(), v.transform(Number), v.integer())),
  demo: lenient(name),
  local: lenient(name),
  url: lenient(v.string()),
  capture: lenient(v.pipe(v.string(), v.regex(/^[\da-f]{16}$/))),
  snapshot: lenient(v.string()),
  tab: lenient(v.picklist(TABS)),
  cpu: lenient(ids),
  pid: lenient(ids),
  tid: lenient(ids),
  time: lenient(intervals),
  instructions: lenient(intervals),
  lanes: lenient(v.picklist(["cpus", "threads"])),
  sampled: lenient(v.string()),
  q: lenient(v.string()),
  sort: lenient(name),
  inverted: lenient(v.literal("1")),
  el: lenient(v.pipe(namesOf(["0", "1", "2", "3"]), v.mapItems(Number))),
  op: lenient(namesOf(TRAITS)),
  level: lenient(namesOf(LEVELS)),
  event: lenient(namesOf(EVENT_FILTERS)),
  latency: lenient(number),
  address: lenient(addresses),
  code: lenient(addresses),
  annotate: lenient(v.string()),
  at: lenient(addresses),
  line: lenient(v.pipe(v.picklist(["32", "64", "128"]), v.transform(Number))),
  estimate: lenient(v.literal("1")),
  axis: lenient(v.picklist(AXES)),
  zoom: lenient(
    v.pipe(
      numbers(/^-?\d{1,16}(\.\d+)?:-?\d{1,16}(\.\d+)?$/),
      v.check(([from, until]) => from < until),
    ),
  ),
  call: lenient(numbers(/^-?\d{1,10}:\d{1,16}:\d{1,9}$/)),
  of: lenient(v.string()),
  in: lenient(v.string()),
  offset: lenient(v.pipe(v.string(), v.transform(parseOffset))),
  against: lenient(v.pipe(v.string(), v.regex(/^([\da-f]{16}|rerun)$/))),
  before: lenient(intervals),
  "before-instructions": lenient(intervals),
  swapped: lenient(v.literal("1")),
  by: lenient(v.picklist(COMPARED)),
  normalize: lenient(v.literal("1")),
  step: lenient(numbers(/^-?\d{1,10}(:-?\d{1,16})?$/)),
});

function withoutEmpty<Value extends object>(value: Value): Value {
  return Object.fromEntries(Object.entries(value).filter(([, each]) => each !== undefined)) as Value;
}

/** With a `problem`, the view is what can still be trusted of the link. */
export function decodeView(fragment: string): { view: View; problem?: InputError } {
  if (fragment.length > LONGEST_FRAGMENT)
    return {
      view: {},
      problem: new InputError("This link is longer than any that Sightline makes.", COPY_AGAIN),
    };
  const params = new URLSearchParams(fragment.replace(/^#/, ""));
  const got = v.parse(FRAGMENT, Object.fromEntries(params));
  if ((got.v ?? VIEW_VERSION) > VIEW_VERSION) {
    const fix = "Update Sightline, and open the link again.";
    return {
      view: {},
      problem: new InputError("A newer Sightline made this link, and this one cannot read it.", fix),
    };
  }
  const [instructions, earlier] = [got.instructions, got["before-instructions"]].map(
    (list) => list && { from: Number(list[0].from), until: Number(list[0].until) },
  );
  const all = (key: string): string[] | undefined => (params.has(key) ? params.getAll(key) : undefined);
  const filter = withoutEmpty<Filter>({
    cpus: got.cpu,
    pids: got.pid,
    tids: got.tid,
    times: got.time,
    instructions,
    els: got.el,
    ops: got.op,
    levels: got.level,
    events: got.event,
    minLatency: got.latency || undefined,
    addresses: got.address,
    code: got.code,
    functions: all("function"),
    binaries: all("binary"),
    data: all("data"),
    mappings: all("mapping"),
  });
  const view = withoutEmpty<View>({
    source: got.demo
      ? { demo: got.demo }
      : got.local
        ? { local: got.local }
        : got.url
          ? withoutEmpty({ url: got.url, symbols: all("symbols") })
          : undefined,
    fingerprint: got.capture,
    snapshot: got.snapshot || undefined,
    tab: got.tab,
    filter: Object.keys(filter).length ? filter : undefined,
    sampled: got.sampled || undefined,
    lanes: got.lanes,
    search: got.q || undefined,
    sort: got.sort ? { key: got.sort.replace(/^-/, ""), descending: got.sort.startsWith("-") } : undefined,
    focus: all("focus"),
    function: got.annotate || undefined,
    at: got.at?.[0].from,
    lineSize: got.line,
    estimate: got.estimate ? true : undefined,
    inverted: got.inverted ? true : undefined,
    axis: got.axis,
    zoom: got.zoom && { from: got.zoom[0], until: got.zoom[1] },
    call: got.call && { tid: got.call[0], position: got.call[1], depth: got.call[2] },
    subject: got.of ? withoutEmpty({ name: got.of, binary: got.in || undefined }) : undefined,
    step: got.step && withoutEmpty({ tid: got.step[0], position: got.step.at(1) }),
    offset: got.offset,
    against: got.against,
    before: got.before ? { times: got.before } : earlier && { instructions: earlier },
    swapped: got.swapped ? true : undefined,
    by: got.by,
    normalize: got.normalize ? true : undefined,
  });
  const damaged = Object.entries(got).flatMap(([key, value]) =>
    value === undefined && params.has(key) ? [`\`${key}\``] : [],
  );
  if (!damaged.length) return { view };
  const message = `This link is damaged, and is shown without its ${formatList(damaged)}.`;
  return { view, problem: new InputError(message, COPY_AGAIN) };
}

/** The view alone, without what says which capture it is of. */
export function detached(view: View): View {
  return withoutEmpty({ ...view, source: undefined, fingerprint: undefined, snapshot: undefined });
}

export function encodeView(view: View): string {
  const { source, tab, filter = {}, lanes, search, sort, inverted, zoom, call, step } = view;
  const repeated = (key: string, values: readonly string[] = []): [string, string][] =>
    values.map((value) => [key, value]);
  const spell = ({ from, until }: Interval<bigint | number>): string => `${from}-${until}`;
  const entries: [string, string | undefined][] = [
    ...(source && "url" in source
      ? [...repeated("url", [source.url]), ...repeated("symbols", source.symbols)]
      : Object.entries(source ?? {})),
    ["capture", view.fingerprint],
    ["snapshot", view.snapshot],
    ["tab", tab],
    ["sampled", view.sampled],
    ["cpu", filter.cpus?.join()],
    ["pid", filter.pids?.join()],
    ["tid", filter.tids?.join()],
    ["time", filter.times?.map(spell).join()],
    ["instructions", filter.instructions && spell(filter.instructions)],
    ["el", filter.els?.join()],
    ["op", filter.ops?.join()],
    ["level", filter.levels?.join()],
    ["event", filter.events?.join()],
    ["latency", filter.minLatency ? String(filter.minLatency) : undefined],
    ["address", filter.addresses?.map(formatAddresses).join()],
    ["code", filter.code?.map(formatAddresses).join()],
    ...repeated("function", filter.functions),
    ...repeated("binary", filter.binaries),
    ...repeated("data", filter.data),
    ...repeated("mapping", filter.mappings),
    ["estimate", view.estimate ? "1" : undefined],
    ["line", view.lineSize?.toString()],
    ["annotate", view.function],
    ["at", view.at === undefined ? undefined : formatHex(view.at)],
    ["lanes", lanes],
    ["q", search],
    ["sort", sort && `${sort.descending ? "-" : ""}${sort.key}`],
    ["inverted", inverted ? "1" : undefined],
    ...repeated("focus", view.focus),
    ["axis", view.axis],
    ["zoom", zoom && [zoom.from, zoom.until].map((edge) => Number(edge.toFixed(2))).join(":")],
    ["call", call && `${call.tid}:${call.position}:${call.depth}`],
    ["of", view.subject?.name],
    ["in", view.subject?.binary],
    ["step", step && (step.position === undefined ? String(step.tid) : `${step.tid}:${step.position}`)],
    ["offset", view.offset === undefined ? undefined : formatHex(BigInt(view.offset))],
    ["against", view.against],
    ["before", view.before?.times?.map(spell).join()],
    ["before-instructions", view.before?.instructions && spell(view.before.instructions)],
    ["swapped", view.swapped ? "1" : undefined],
    ["by", view.by],
    ["normalize", view.normalize ? "1" : undefined],
  ];
  const present = entries.filter((entry): entry is [string, string] => !!entry[1]);
  return present.length
    ? new URLSearchParams([["v", String(VIEW_VERSION)], ...present])
        .toString()
        .replace(/%2C|%3A|%2F/g, decodeURIComponent)
    : "";
}
