// Links a trace packet to the SPE sample or the executed instruction that was decoded from it, and an instruction back
// to its packet. No such links are stored: the piece (the few megabytes of trace that one worker decodes) around the
// packet is decoded again. A span is the part of one AUX record's trace that lies in a piece.

import { lastIndexAtOrBefore, sum } from "../../base/collections.ts";
import type { Control } from "../../base/control.ts";
import { SOUGHT } from "../../core/module.ts";
import type { Piece, QueryContext, ResolvedFilter } from "../../engine/index.ts";
import type { AuxSegment } from "../../perf/segments.ts";
import { segmentsAt, type ThreadIndex, threadIndexOf } from "../calls/thread-index.ts";
import { type Sample, sampleAt, streamSampleColumns } from "../samples/query.ts";

/** Identifies one execution of an instruction. The position counts the thread's instructions before it. */
interface StepRef {
  tid: number;
  position: number;
}

export interface Decoded {
  sample?: Sample;
  /** The first instruction that ran after the packet. */
  step?: StepRef;
}

interface SpanRef {
  piece: Piece;
  /** An index into the piece's spans. */
  span: number;
}

/** A point in one CPU's trace within a span. */
interface TraceLocation {
  /** The offset of a packet in the trace's bytes. */
  offset: number;
  /** The number of instructions that the CPU had run in the span. */
  executed: number;
}

/** A span is decoded past its end, up to where decoding of the next can start. That is rarely further than this. */
const MAX_OVERRUN_BYTES = 256 << 10;

function containsOffset(segment: AuxSegment, offset: number): boolean {
  return offset >= segment.offset && offset < segment.offset + segment.size;
}

/** Returns the spans whose decoding may cover an offset: first the one that holds it, then those shortly before. */
function spansReaching({ scanner, recording }: QueryContext, offset: number): SpanRef[] {
  const segmentIndex = recording.auxSegments.findIndex((segment) => containsOffset(segment, offset));
  if (segmentIndex < 0) return [];
  const wantedOffset = offset - recording.auxSegments[segmentIndex].offset;
  const spans: SpanRef[] = [];
  for (const piece of scanner.pieces) {
    const span = piece.spans.findIndex(
      ({ segment, offsetInSegment }) => segment === segmentIndex && offsetInSegment <= wantedOffset,
    );
    if (span < 0) continue;
    const { offsetInSegment, size } = piece.spans[span];
    if (offsetInSegment + size + MAX_OVERRUN_BYTES > wantedOffset) spans.push({ piece, span });
  }
  return spans.reverse();
}

/** Decodes a span to complete a location, of which either the offset or the count of instructions is known. */
async function locate(
  { scanner }: QueryContext,
  { piece, span }: SpanRef,
  { cpu, by, value }: { cpu: number; by: "offset" | "instruction"; value: number },
  control: Control,
): Promise<TraceLocation | undefined> {
  const request = {
    filter: {},
    pieces: new Set([piece.index]),
    locations: { sought: SOUGHT.indexOf(by), span, cpu, value },
  };
  for await (const { result } of scanner.scan(request, control)) {
    const { offset, executed } = result.locations;
    if (offset.length) return { offset: offset[0], executed: executed[0] };
  }
  return undefined;
}

/**
 * Returns the replay segments, each a run of one thread, that a CPU ran in a span. They are in order, and together
 * they hold all of the CPU's instructions there.
 */
function replaySegmentsIn({ replaySegments }: ThreadIndex, { piece, span }: SpanRef, cpu: number): number[] {
  return [...replaySegments.piece.keys()]
    .filter(
      (segment) =>
        replaySegments.piece[segment] === piece.index &&
        replaySegments.span[segment] === span &&
        replaySegments.cpu[segment] === cpu &&
        replaySegments.executed[segment] > 0,
    )
    .sort((a, b) => replaySegments.slice[a] - replaySegments.slice[b]);
}

/** Turns a CPU's count of instructions in a span into a thread and its position. */
function stepAfter(
  threadIndex: ThreadIndex,
  span: SpanRef,
  cpu: number,
  executed: number,
): StepRef | undefined {
  const { replaySegments, threads } = threadIndex;
  const segmentsOfCpu = replaySegmentsIn(threadIndex, span, cpu);
  let remaining = executed;
  for (const segment of segmentsOfCpu) {
    if (remaining < replaySegments.executed[segment] || segment === segmentsOfCpu.at(-1)) {
      const tid = replaySegments.tid[segment];
      const lastPosition = (threads.get(tid)?.instructions ?? 1) - 1;
      return { tid, position: Math.min(replaySegments.position[segment] + remaining, lastPosition) };
    }
    remaining -= replaySegments.executed[segment];
  }
  return undefined;
}

async function findStepAt(
  context: QueryContext,
  offset: number,
  cpu: number,
  control: Control,
): Promise<StepRef | undefined> {
  let best: { span: SpanRef; executed: number } | undefined;
  for (const span of spansReaching(context, offset)) {
    const location = await locate(context, span, { cpu, by: "offset", value: offset }, control);
    if (!location) continue;
    best = { span, executed: location.executed };
    if (location.offset === offset) break;
  }
  if (!best) return undefined;
  const threadIndex = await threadIndexOf(context, undefined, control);
  return stepAfter(threadIndex, best.span, cpu, best.executed);
}

/** Finds the last sample that begins at or before the offset, in the trace of the same AUX record. */
async function findSampleAt(
  context: QueryContext,
  offset: number,
  control: Control,
): Promise<Sample | undefined> {
  for (const { piece, span } of spansReaching(context, offset)) {
    const segment = context.recording.auxSegments[piece.spans[span].segment];
    const request = { filter: {}, pieces: new Set([piece.index]), listsSpeculative: true };
    for await (const [, samples] of streamSampleColumns(context, request, control)) {
      const offsets = samples.record;
      const rows = [...offsets.keys()].filter((row) => containsOffset(segment, offsets[row]));
      const index = lastIndexAtOrBefore(rows, (row) => offsets[row] <= offset);
      if (index >= 0) return sampleAt(samples, rows[index], context.symbols);
    }
  }
  return undefined;
}

/** Finds what was decoded from the packet at a file offset. */
export async function findDecodedAt(
  context: QueryContext,
  _filter: ResolvedFilter,
  { offset, cpu }: { offset: number; cpu?: number },
  control: Control,
): Promise<Decoded> {
  const traceOffset = offset - context.trace.base;
  if (!context.scanner.source.has.exactCounts)
    return { sample: await findSampleAt(context, traceOffset, control) };
  return { step: cpu === undefined ? undefined : await findStepAt(context, traceOffset, cpu, control) };
}

/** Returns the file offset of the packet that shows an instruction to have run. */
export async function findPacketOfStep(
  context: QueryContext,
  _filter: ResolvedFilter,
  { tid, position }: StepRef,
  control: Control,
): Promise<number | undefined> {
  const threadIndex = await threadIndexOf(context, undefined, control);
  const { replaySegments } = threadIndex;
  const candidates = segmentsAt(threadIndex, tid, position, position + 1);
  const segment = candidates.findLast((candidate) => replaySegments.executed[candidate] > 0);
  if (segment === undefined) return undefined;

  const span = {
    piece: context.scanner.pieces[replaySegments.piece[segment]],
    span: replaySegments.span[segment],
  };
  const cpu = replaySegments.cpu[segment];
  const segmentsOfCpu = replaySegmentsIn(threadIndex, span, cpu);
  const earlierSegments = segmentsOfCpu.slice(0, segmentsOfCpu.indexOf(segment));
  const executedEarlier = sum(earlierSegments.map((earlier) => replaySegments.executed[earlier]));
  const executed = executedEarlier + position - replaySegments.position[segment];
  const location = await locate(context, span, { cpu, by: "instruction", value: executed }, control);
  return location && context.trace.base + location.offset;
}
