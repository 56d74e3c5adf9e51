// Names the generated types of the core's call stacks and calls. Each comment names the struct in core/stacks that
// explains the fields. Calls come from a replay: a second pass over chosen replay segments, which are parts of a
// thread's instruction trace whose initial stack and clock a first pass has worked out.

import type { LongCalls, SliceOrder, StackJoiner } from "#wasm/sightline.js";
import type { Core, EtmResult, PieceRequest } from "./module.ts";

export { CallFlag } from "#wasm/constants.ts";
export type { LongCalls, SliceOrder as CoreSliceOrder, StackJoiner };

/** A table of `PlannedSpan`: where the parts of all AUX records lie, and when they were written. */
export type PlannedSpans = ConstructorParameters<Core["SliceOrder"]>[0];

/** A table of `ReplaySegmentRow`: where each replay segment lies. */
export type ReplaySegments = ReturnType<StackJoiner["layOut"]>["segments"];

/** What a query asks of a replay: `ReplayRequest`. `from` and `until` are its window. */
export type ReplayRequest = NonNullable<PieceRequest["replay"]>;
/** How counts of instructions are turned into numbers on an axis: `Scale`. */
export type Scale = ReplayRequest["scale"];
/** The part of an axis that a chart shows: `View`. */
export type DetailWindow = NonNullable<ReplayRequest["detail"]>;

/** What a replay gives: `ReplayOutput`. `nodes` and `longest` are its `TimedTree`, and `found` has one row at most. */
export type ReplayOutput = NonNullable<EtmResult["replay"]>;
/** A table of `CallRow`. */
export type CallRows = ReplayOutput["detail"];
/** A table of `InstructionRun`. */
export type InstructionRuns = ReplayOutput["path"];
