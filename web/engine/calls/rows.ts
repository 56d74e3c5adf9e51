/** The types of wasm/stacks.cpp, and of what a replay is asked for and gives. */
import type { Table } from "../columns.ts";
import type { AnyColumns, Owned } from "../core.ts";

/** CallRow. */
export type CallRows = Table<
  | "leg"
  | "function"
  | "depth"
  | "flags"
  | "position"
  | "endPosition"
  | "start"
  | "end"
  | "instructions"
  | "work"
  | "count"
  | "from"
  | "until"
>;

export const CallFlag = { START_SEEN: 1, END_SEEN: 2, COUNTED: 4, NESTED: 8, MISSING: 16, OPENS: 32 };

/** LegRow. */
export type Legs = Table<
  "tid" | "cpu" | "piece" | "span" | "stay" | "position" | "executed" | "from" | "until" | "dated"
>;

/** Stretch. */
export type Stretches = Table<
  "position" | "instructions" | "size" | "image" | "depth" | "pause" | "arrived" | "start" | "end",
  "address" | "offset"
>;

export type SketchView = Record<"from" | "until" | "grain", number>;

export interface Scale {
  axis: number;
  origin: bigint;
  rate: number;
}

export interface ReplayRequest {
  entries: Uint8Array;
  scale: Scale;
  /** Positions. */
  from: number;
  until: number;
  sketch?: SketchView;
  watched: readonly number[];
  path: boolean;
  sought: AnyColumns;
  soughtAddress?: bigint;
}

export interface Replayed {
  /** TimedNode, and the longest call of each. */
  nodes: Table<
    "parent" | "function" | "instructions" | "work" | "paused" | "calls" | "wholeCalls" | "wholeWork"
  >;
  longest: CallRows;
  sketch: CallRows;
  watched: CallRows;
  parts: CallRows;
  path: Stretches;
  /** One row at most: from the first execution to after the last. */
  found: Table<never, "from" | "until">;
}

export interface StackJoiner extends Owned {
  add(stays: AnyColumns, records: Uint8Array): void;
  tree(): Table<"parent" | "function" | "instructions" | "calls" | "seen">;
  reachedMaxDepth(): boolean;
  /** The methods below need this first. */
  finish(): void;
  hasStamps(axis: number): boolean;
  layOut(axis: number, origin: bigint): Scale & { legs: Legs };
  entries(legs: readonly number[], axis: number): Uint8Array;
}

export interface LongCalls extends Owned {
  add(replayed: Replayed): void;
  finish(): void;
  all(functions: readonly number[]): CallRows;
  within(tid: number, from: number, until: number): CallRows;
  draw(tid: number, view: SketchView, sketches: CallRows[] | undefined): CallRows;
}
