/** What a snapshot link holds. It is stored data, so it depends on none of the engine's types. */
import * as v from "valibot";
import { InputError } from "../../base/input-error.ts";
import { deflate, fromBase64, inflate, toBase64 } from "../compression.ts";

export const SNAPSHOT_VERSION = 1;
export const LONGEST_SNAPSHOT = 8000;
export const LARGEST_INFLATED = 1 << 20;
export const MAX_TABLES = 24;
export const MAX_ROWS = 2000;

const texts = v.array(v.string());
const amount = v.pipe(v.number(), v.minValue(0));
const index = v.pipe(amount, v.integer());

const TABLE = v.object({
  title: v.string(),
  columns: v.pipe(
    v.array(
      v.object({
        key: v.pipe(v.string(), v.regex(/^\w+$/)),
        title: v.string(),
        kind: v.picklist(["text", "id", "count", "percent", "mean", "hex", "time", "duration"]),
      }),
    ),
    v.minLength(1),
    v.maxLength(64),
  ),
  /** A text is shown as it is, and a number as its column's kind has it. */
  rows: v.pipe(v.array(v.array(v.nullable(v.union([v.string(), v.number()])))), v.maxLength(MAX_ROWS)),
  notes: texts,
});

/** Depth first. Node 0 is the root. */
const FLAME = v.pipe(
  v.object({
    functions: v.array(v.tuple([v.string(), v.string(), index])),
    /** Parent, function, total, self, calls, and whether it is inferred. */
    nodes: v.pipe(v.array(v.tuple([index, index, amount, amount, amount, index])), v.minLength(1)),
    inverted: v.boolean(),
    isSampled: v.optional(v.boolean()),
    /** What the totals count, if they are the periods of samples. */
    event: v.optional(v.string()),
  }),
  v.check(({ functions, nodes }) =>
    nodes.every(([parent, own], n) => n === 0 || (parent < n && own < functions.length)),
  ),
);

const SNAPSHOT = v.object({
  version: v.literal(SNAPSHOT_VERSION),
  title: v.string(),
  /** The view, the kind of trace, and the selection. */
  about: texts,
  insights: v.array(v.object({ figure: v.string(), text: v.string(), advice: v.optional(v.string()) })),
  tables: v.pipe(v.array(TABLE), v.maxLength(MAX_TABLES)),
  flame: v.optional(FLAME),
  omitted: texts,
});

export type Snapshot = v.InferOutput<typeof SNAPSHOT>;
export type SnapshotTable = v.InferOutput<typeof TABLE>;
export type SnapshotFlame = v.InferOutput<typeof FLAME>;

/** Nothing if a reader would refuse it as too large. */
export async function encodeSnapshot(snapshot: Snapshot): Promise<string | undefined> {
  const json = JSON.stringify(snapshot);
  if (new Blob([json]).size > LARGEST_INFLATED) return undefined;
  return toBase64(await deflate(json))
    .replaceAll("+", "-")
    .replaceAll("/", "_")
    .replaceAll("=", "");
}

async function jsonOf(text: string): Promise<unknown> {
  try {
    const bytes = fromBase64(text.replaceAll("-", "+").replaceAll("_", "/"));
    return JSON.parse((await inflate(bytes, LARGEST_INFLATED)) ?? "");
  } catch {
    return undefined;
  }
}

export async function decodeSnapshot(text: string): Promise<Snapshot> {
  const fix = "Copy all of the link, or ask for it again.";
  if (text.length > LONGEST_SNAPSHOT)
    throw new InputError("This snapshot link is longer than any that Sightline makes.", fix);
  const json = await jsonOf(text);
  if (v.is(v.object({ version: v.pipe(v.number(), v.gtValue(SNAPSHOT_VERSION)) }), json))
    throw new InputError(
      "A newer Sightline made this snapshot.",
      "Update Sightline, and open the link again.",
    );
  const parsed = v.safeParse(SNAPSHOT, json);
  if (!parsed.success) throw new InputError("This snapshot link is damaged or cut short.", fix);
  return parsed.output;
}
