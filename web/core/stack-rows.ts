/** The types of wasm/stacks.cpp, and of what a replay is asked for and gives. */
import type { Table } from "./columns.ts";
import type { AnyColumns, Owned } from "./module.ts";

/** CallRow. */
export type CallRows = Table<
  | "segment"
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

/** ReplaySegmentRow. */
export type ReplaySegments = Table<
  "tid" | "cpu" | "piece" | "span" | "slice" | "position" | "executed" | "from" | "until" | "dated"
>;

/** Stretch. */
export type Stretches = Table<
  "position" | "instructions" | "size" | "image" | "depth" | "pause" | "arrived" | "start" | "end",
  "address" | "offset"
>;

export type DetailWindow = Record<"from" | "until" | "resolution", number>;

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
  detail?: DetailWindow;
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
  detail: CallRows;
  watched: CallRows;
  parts: CallRows;
  path: Stretches;
  /** One row at most: from the first execution to after the last. */
  found: Table<never, "from" | "until">;
}

export interface StackJoiner extends Owned {
  add(slices: AnyColumns, records: Uint8Array): void;
  tree(): Table<"parent" | "function" | "instructions" | "calls" | "seen">;
  reachedMaxDepth(): boolean;
  /** The methods below need this first. */
  finish(): void;
  hasStamps(axis: number): boolean;
  layOut(axis: number, origin: bigint): Scale & { segments: ReplaySegments };
  entries(segments: readonly number[], axis: number): Uint8Array;
}

export interface LongCalls extends Owned {
  add(replayed: Replayed): void;
  finish(): void;
  all(functions: readonly number[]): CallRows;
  within(tid: number, from: number, until: number): CallRows;
  draw(tid: number, view: DetailWindow, sketches: CallRows[] | undefined): CallRows;
}
