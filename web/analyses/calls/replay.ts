import { getOrAdd } from "../../base/collections.ts";
import type { Control } from "../../base/control.ts";
import { toColumns } from "../../core/columns.ts";
import { type EtmResult, isEtm } from "../../core/module.ts";
import type { Replayed, ReplayRequest } from "../../core/stack-rows.ts";
import type { QueryContext, ScanRequest } from "../../engine/index.ts";
import type { ThreadIndex } from "./thread-index.ts";

export type Wants = Partial<Omit<ReplayRequest, "entries" | "scale">>;

export interface ReplayScan extends Partial<Pick<ScanRequest, "filter" | "aggregates">> {
  segments: Iterable<number>;
  /** It can differ by piece, whose legs it is given. */
  wants: Wants | ((segments: readonly number[]) => Wants);
}

/** Decodes legs again, each on its whole stack. Results come by piece. */
export async function* replay(
  { scanner }: QueryContext,
  threadIndex: ThreadIndex,
  { segments, wants, filter = {}, aggregates }: ReplayScan,
  control: Control,
): AsyncGenerator<Replayed & Pick<EtmResult, "aggregates"> & { piece: number }> {
  const byPiece = new Map<number, number[]>();
  for (const segment of segments)
    getOrAdd(byPiece, threadIndex.segments.piece[segment], () => []).push(segment);
  const requestOf = (piece: number): ReplayRequest => {
    const own = byPiece.get(piece) ?? [];
    return {
      from: 0,
      until: Number.MAX_SAFE_INTEGER,
      watched: [],
      path: false,
      sought: toColumns([], "image", "from", "until"),
      ...(typeof wants === "function" ? wants(own) : wants),
      entries: threadIndex.entries(own),
      scale: threadIndex.scale,
    };
  };
  const ask = { filter, aggregates, replay: requestOf, pieces: new Set(byPiece.keys()) };
  for await (const { piece, result } of scanner.scan(ask, control))
    if (isEtm(result) && result.replay)
      yield { ...result.replay, aggregates: result.aggregates, piece: piece.index };
}
