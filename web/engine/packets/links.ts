/** From a packet to what was decoded from it, and back. */
import { type Course, courseOf, legsAt } from "../calls/course.ts";
import { lastAtOrBefore, sum } from "../collections.ts";
import { SOUGHT } from "../core.ts";
import type { Piece } from "../decode/plan.ts";
import type { ResolvedFilter } from "../filter.ts";
import type { Control } from "../host.ts";
import type { QueryContext } from "../queries/context.ts";
import { type Sample, sampleAt, sampleColumns } from "../queries/samples.ts";

export interface Decoded {
  sample?: Sample;
  /** The next instruction that ran. */
  step?: { tid: number; position: number };
}

interface SpanRef {
  piece: Piece;
  span: number;
}

/** A piece decodes past its end up to the next entry point, which is rarely further than this. */
const LONGEST_OVERRUN = 256 << 10;

/** The span that holds the offset, then those before it in its segment. */
function spansUpTo({ scanner, recording: { segments } }: QueryContext, offset: number): SpanRef[] {
  const index = segments.findIndex(
    (segment) => offset >= segment.offset && offset < segment.offset + segment.size,
  );
  const found: SpanRef[] = [];
  for (const piece of scanner.pieces) {
    const span = piece.spans.findIndex(
      ({ segment, origin }) => segment === index && segments[index].offset + origin <= offset,
    );
    if (span >= 0) found.push({ piece, span });
  }
  return found.reverse().filter(({ piece, span }) => {
    const { origin, size } = piece.spans[span];
    return segments[index].offset + origin + size + LONGEST_OVERRUN > offset;
  });
}

async function seek(
  { scanner }: QueryContext,
  { piece, span }: SpanRef,
  cpu: number,
  [sought, value]: ["offset" | "instruction", number],
  control: Control,
): Promise<{ offset: number; executed: number } | undefined> {
  const ask = {
    filter: {},
    pieces: new Set([piece.index]),
    places: { sought: SOUGHT.indexOf(sought), span, cpu, value },
  };
  for await (const { result } of scanner.scan(ask, control))
    if (result.places.offset.length)
      return { offset: result.places.offset[0], executed: result.places.executed[0] };
  return undefined;
}

/** One CPU's legs in a span follow each other without a break. */
function legsIn({ legs }: Course, { piece, span }: SpanRef, cpu: number): number[] {
  return [...legs.piece.keys()]
    .filter(
      (leg) =>
        legs.piece[leg] === piece.index &&
        legs.span[leg] === span &&
        legs.cpu[leg] === cpu &&
        legs.executed[leg] > 0,
    )
    .sort((a, b) => legs.stay[a] - legs.stay[b]);
}

async function stepAt(
  context: QueryContext,
  offset: number,
  cpu: number,
  control: Control,
): Promise<Decoded["step"]> {
  let best: { at: SpanRef; executed: number } | undefined;
  for (const at of spansUpTo(context, offset)) {
    const place = await seek(context, at, cpu, ["offset", offset], control);
    if (place) best = { at, executed: place.executed };
    if (place?.offset === offset) break;
  }
  if (!best) return undefined;
  const course = await courseOf(context, undefined, control);
  const { tid, position, executed } = course.legs;
  const own = legsIn(course, best.at, cpu);
  let left = best.executed;
  for (const leg of own) {
    const last = (course.threads.get(tid[leg])?.instructions ?? 1) - 1;
    if (left < executed[leg] || leg === own.at(-1))
      return { tid: tid[leg], position: Math.min(position[leg] + left, last) };
    left -= executed[leg];
  }
  return undefined;
}

async function sampleAround(
  context: QueryContext,
  offset: number,
  control: Control,
): Promise<Sample | undefined> {
  for (const { piece, span } of spansUpTo(context, offset)) {
    const segment = context.recording.segments[piece.spans[span].segment];
    for await (const [, samples] of sampleColumns(
      context,
      { filter: {}, pieces: new Set([piece.index]), listsSpeculative: true },
      control,
    )) {
      const rows = [...samples.record.keys()].filter(
        (row) => samples.record[row] >= segment.offset && samples.record[row] < segment.offset + segment.size,
      );
      const row = rows[lastAtOrBefore(rows, (each) => samples.record[each] <= offset)] as number | undefined;
      if (row !== undefined) return sampleAt(samples, row, context.symbols);
    }
  }
  return undefined;
}

export async function decodedAt(
  context: QueryContext,
  _: ResolvedFilter,
  { offset, cpu }: { offset: number; cpu?: number },
  control: Control,
): Promise<Decoded> {
  const at = offset - context.trace.base;
  if (context.recording.trace?.kind === "spe") return { sample: await sampleAround(context, at, control) };
  return { step: cpu === undefined ? undefined : await stepAt(context, at, cpu, control) };
}

/** The offset of the packet that shows an instruction to have run. */
export async function packetOfStep(
  context: QueryContext,
  _: ResolvedFilter,
  { tid, position }: { tid: number; position: number },
  control: Control,
): Promise<number | undefined> {
  const course = await courseOf(context, undefined, control);
  const { legs } = course;
  const leg = legsAt(course, tid, position, position + 1).findLast((each) => legs.executed[each] > 0);
  if (leg === undefined) return undefined;
  const at = { piece: context.scanner.pieces[legs.piece[leg]], span: legs.span[leg] };
  const own = legsIn(course, at, legs.cpu[leg]);
  const executed =
    sum(own.slice(0, own.indexOf(leg)).map((each) => legs.executed[each])) + position - legs.position[leg];
  const place = await seek(context, at, legs.cpu[leg], ["instruction", executed], control);
  return place && context.trace.base + place.offset;
}
