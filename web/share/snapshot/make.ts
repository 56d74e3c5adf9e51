/** Fits what a tab shows into a link, and says what did not fit. */
import { cellText, type Column, type Report } from "../../analyses/common/columns.ts";
import type { Insight } from "../../analyses/common/insight.ts";
import { getOrAdd } from "../../base/collections.ts";
import { formatCount, formatShare, plural } from "../../base/format.ts";
import { InputError } from "../../base/input-error.ts";
import type { CallTree } from "../../engine/index.ts";
import {
  encodeSnapshot,
  MAX_ROWS,
  MAX_TABLES,
  type Snapshot,
  SNAPSHOT_VERSION,
  type SnapshotFlame,
  type SnapshotTable,
} from "./format.ts";

export interface ShownTable<Row> extends Report<Row> {
  title: string;
  /** If there are more than `rows`. */
  length?: number;
  /** The key of a column that has the text of source lines. */
  sourceText?: string;
  /** With it, the heaviest rows are kept, in their order. Without, the first. */
  weight?(row: Row): number;
}

export interface ShownFlame {
  tree: CallTree;
  /** The node that is zoomed to, and the one after its last descendant. */
  focus: number;
  end: number;
  inverted: boolean;
}

export type Shown = ShownTable<unknown> | ShownFlame;

export interface Scene {
  title: string;
  about: string[];
  insights: Insight[];
  shown: Shown[];
  /** Whether the text of source lines goes along. */
  withSources?: boolean;
  /** What the tab has that no snapshot can hold. */
  omitted: string[];
}

const LONGEST_TEXT = 300;
const DECIMALS = [2, 4, 6];

/** Gathers what is left out of one attempt. */
class Trimmer {
  readonly omitted = new Set<string>();

  constructor(
    private readonly limit: number,
    private readonly withSources: boolean,
  ) {}

  text(text: string): string {
    if (text.length <= LONGEST_TEXT) return text;
    this.omitted.add(`the ends of texts longer than ${LONGEST_TEXT} characters`);
    return `${text.slice(0, LONGEST_TEXT)}…`;
  }

  table<Row>(shown: ShownTable<Row>): SnapshotTable {
    const { title, rows, notes = [], length = rows.length } = shown;
    const columns = shown.columns.filter(({ key }) => this.withSources || key !== shown.sourceText);
    if (columns.length < shown.columns.length) this.omitted.add("the text of the sources");
    const kept = this.heaviest([...rows.keys()], (n) => shown.weight?.(rows[n]) ?? 0);
    if (kept.length < length) {
      const which = shown.weight ? "coldest" : "last";
      this.omitted.add(
        `the ${which} ${formatCount(length - kept.length)} of ${plural(length, "row")} of ${this.text(title)}`,
      );
    }
    return {
      title: this.text(title),
      columns: columns.map(({ key, title, kind }) => ({ key, title, kind })),
      rows: kept.map((n) => columns.map((column) => this.cell(column, rows[n]))),
      notes: notes.map((note) => this.text(note)),
    };
  }

  /** The node that is zoomed to comes to lie on the root. */
  flame({ tree, focus, end, inverted }: ShownFlame): SnapshotFlame {
    const first = Math.max(focus, 1);
    const all = Array.from({ length: end - first }, (_, n) => first + n);
    // A parent is at least as heavy as its child and comes before it, so it is kept whenever that is.
    const kept = this.heaviest(all, (node) => tree.total[node]);
    if (kept.length < all.length)
      this.omitted.add(
        `the narrowest ${formatCount(all.length - kept.length)} of ${plural(all.length, "frame")}`,
      );
    if (focus > 0)
      this.omitted.add(
        `all outside the zoomed frame, which is ${formatShare(tree.total[focus] / tree.total[0])} of the selection`,
      );
    const places = new Map(kept.map((node, n) => [node, n + 1]));
    const used = new Map<number, number>();
    const nodes = kept.map((node): SnapshotFlame["nodes"][number] => [
      places.get(tree.parent[node]) ?? 0,
      getOrAdd(used, tree.function[node], () => used.size),
      tree.total[node],
      tree.self[node],
      tree.calls[node],
      tree.inferred[node],
    ]);
    return {
      functions: [...used.keys()]
        .map((n) => tree.functions[n])
        .map(({ name, binary, image }) => [this.text(name), this.text(binary), image]),
      nodes: [[0, 0, tree.total[focus], 0, 0, 0], ...nodes],
      inverted,
      isSampled: tree.isSampled,
      event: tree.event,
    };
  }

  private cell<Row>(column: Column<Row>, row: Row): string | number | null {
    const value = column.value(row);
    if (value === undefined) return null;
    const text = cellText(column, row);
    if (typeof value !== "number" || column.label) return this.text(text);
    // As few decimals as still read the same.
    const roundings = DECIMALS.map((digits) => Number(value.toFixed(digits)));
    return roundings.find((rounded) => cellText({ ...column, value: () => rounded }, row) === text) ?? value;
  }

  private heaviest(items: number[], weight: (item: number) => number): number[] {
    if (items.length <= this.limit) return items;
    return items
      .toSorted((a, b) => weight(b) - weight(a))
      .slice(0, this.limit)
      .sort((a, b) => a - b);
  }
}

function trimmed(
  { title, about, insights, shown, omitted, withSources = false }: Scene,
  limit: number,
  maxTables: number,
): Snapshot {
  const trim = new Trimmer(limit, withSources);
  const flame = shown.find((part) => "tree" in part);
  const tables = shown.filter((part) => "rows" in part);
  if (tables.length > maxTables) trim.omitted.add(`the last ${plural(tables.length - maxTables, "table")}`);
  return {
    version: SNAPSHOT_VERSION,
    title: trim.text(title),
    about: about.map((text) => trim.text(text)),
    insights: insights.map(({ share, figure = formatShare(share), text, advice }) => ({
      figure,
      text: trim.text(text),
      advice,
    })),
    tables: tables.slice(0, maxTables).map((table) => trim.table(table)),
    flame: flame && trim.flame(flame),
    omitted: [...trim.omitted, ...omitted],
  };
}

/** Keeps as many rows of each table, or frames, as `room` characters hold. */
export async function makeSnapshot(
  scene: Scene,
  room: number,
): Promise<{ text: string; snapshot: Snapshot }> {
  for (let maxTables = MAX_TABLES; maxTables > 0; maxTables >>= 1) {
    let best: { text: string; snapshot: Snapshot } | undefined;
    for (let [low, high] = [1, MAX_ROWS]; low <= high;) {
      const limit = (low + high) >> 1;
      const snapshot = trimmed(scene, limit, maxTables);
      const text = await encodeSnapshot(snapshot);
      if (text && text.length <= room) [best, low] = [{ text, snapshot }, limit + 1];
      else high = limit - 1;
    }
    if (best) return best;
  }
  throw new InputError("Not even one row of this view fits into a link.", "Share a bundle instead.");
}
