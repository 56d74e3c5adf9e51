import { getOrAdd } from "../collections.ts";
import { toColumns } from "../columns.ts";
import { type EtmResult, isEtm } from "../core.ts";
import type { Ask } from "../decode/scanner.ts";
import type { Control } from "../host.ts";
import type { QueryContext } from "../queries/context.ts";
import type { Course } from "./course.ts";
import type { Replayed, ReplayRequest } from "./rows.ts";

export type Wants = Partial<Omit<ReplayRequest, "entries" | "scale">>;

export interface ReplayAsk extends Partial<Pick<Ask, "filter" | "tallies">> {
  legs: Iterable<number>;
  /** It can differ by piece, whose legs it is given. */
  wants: Wants | ((legs: readonly number[]) => Wants);
}

/** Decodes legs again, each on its whole stack. Results come by piece. */
export async function* replay(
  { scanner }: QueryContext,
  course: Course,
  { legs, wants, filter = {}, tallies }: ReplayAsk,
  control: Control,
): AsyncGenerator<Replayed & Pick<EtmResult, "tallies"> & { piece: number }> {
  const byPiece = new Map<number, number[]>();
  for (const leg of legs) getOrAdd(byPiece, course.legs.piece[leg], () => []).push(leg);
  const requestOf = (piece: number): ReplayRequest => {
    const own = byPiece.get(piece) ?? [];
    return {
      from: 0,
      until: Number.MAX_SAFE_INTEGER,
      watched: [],
      path: false,
      sought: toColumns([], "image", "from", "until"),
      ...(typeof wants === "function" ? wants(own) : wants),
      entries: course.entries(own),
      scale: course.scale,
    };
  };
  const ask = { filter, tallies, replay: requestOf, pieces: new Set(byPiece.keys()) };
  for await (const { piece, result } of scanner.scan(ask, control))
    if (isEtm(result) && result.replay)
      yield { ...result.replay, tallies: result.tallies, piece: piece.index };
}
