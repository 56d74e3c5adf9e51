/** The whole view of the page as one small value, and its form in a URL's fragment. docs/page.md lists the keys. */
import * as v from "valibot";
import type { Filter, Interval } from "../engine/filter.ts";

export const VIEW_VERSION = 1;
export const TABS = ["overview", "functions", "flame", "samples"] as const;
export type Tab = (typeof TABS)[number];

export interface Sort {
  key: string;
  descending: boolean;
}

export interface View {
  /** A capture that the page can fetch itself. A dropped one has none. */
  source?: { demo: string } | { local: string };
  tab?: Tab;
  filter?: Omit<Filter, "functions">;
  /** What the timeline's rows are. */
  lanes?: "cpus" | "threads";
  /** Of the tab's table or graph. */
  search?: string;
  sort?: Sort;
  /** The names of the frames down to the one that the flame graph is zoomed to. */
  focus?: string[];
  inverted?: boolean;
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

/** A value that makes no sense is left out, and the rest of the link still works. */
const lenient = <Schema extends v.GenericSchema>(schema: Schema) => v.fallback(v.optional(schema), undefined);

const FRAGMENT = v.object({
  v: lenient(v.pipe(v.string(), v.transform(Number), v.integer())),
  demo: lenient(name),
  local: lenient(name),
  tab: lenient(v.picklist(TABS)),
  cpu: lenient(ids),
  pid: lenient(ids),
  tid: lenient(ids),
  time: lenient(intervals),
  instructions: lenient(intervals),
  lanes: lenient(v.picklist(["cpus", "threads"])),
  q: lenient(v.string()),
  sort: lenient(name),
  inverted: lenient(v.literal("1")),
});

function withoutEmpty<Value extends object>(value: Value): Value {
  return Object.fromEntries(Object.entries(value).filter(([, each]) => each !== undefined)) as Value;
}

/** `isNewer` says that a later Sightline made the link, so that parts of it may be lost. */
export function decodeView(fragment: string): { view: View; isNewer: boolean } {
  const params = new URLSearchParams(fragment.replace(/^#/, ""));
  const got = v.parse(FRAGMENT, Object.fromEntries(params));
  const instructions = got.instructions && {
    from: Number(got.instructions[0].from),
    until: Number(got.instructions[0].until),
  };
  const filter = withoutEmpty({ cpus: got.cpu, pids: got.pid, tids: got.tid, times: got.time, instructions });
  const view = withoutEmpty<View>({
    source: got.demo ? { demo: got.demo } : got.local ? { local: got.local } : undefined,
    tab: got.tab,
    filter: Object.keys(filter).length ? filter : undefined,
    lanes: got.lanes,
    search: got.q || undefined,
    sort: got.sort ? { key: got.sort.replace(/^-/, ""), descending: got.sort.startsWith("-") } : undefined,
    focus: params.has("focus") ? params.getAll("focus") : undefined,
    inverted: got.inverted ? true : undefined,
  });
  return { view, isNewer: (got.v ?? VIEW_VERSION) > VIEW_VERSION };
}

export function encodeView({
  source,
  tab,
  filter = {},
  lanes,
  search,
  sort,
  focus = [],
  inverted,
}: View): string {
  const spell = ({ from, until }: Interval<bigint | number>): string => `${from}-${until}`;
  const entries: [string, string | undefined][] = [
    ...Object.entries(source ?? {}),
    ["tab", tab],
    ["cpu", filter.cpus?.join()],
    ["pid", filter.pids?.join()],
    ["tid", filter.tids?.join()],
    ["time", filter.times?.map(spell).join()],
    ["instructions", filter.instructions && spell(filter.instructions)],
    ["lanes", lanes],
    ["q", search],
    ["sort", sort && `${sort.descending ? "-" : ""}${sort.key}`],
    ["inverted", inverted ? "1" : undefined],
    ...focus.map((frame): [string, string] => ["focus", frame]),
  ];
  const present = entries.filter((entry): entry is [string, string] => !!entry[1]);
  return present.length
    ? new URLSearchParams([["v", String(VIEW_VERSION)], ...present]).toString().replaceAll("%2C", ",")
    : "";
}
