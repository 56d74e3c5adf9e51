import type { AnnotatedInstruction } from "../../../analyses/annotate/query.ts";

/** A branch within the function, from one row to another. */
export interface Arrow {
  from: number;
  to: number;
  lane: number;
}

export const LANES = 6;

/** The arrows that have an end among the rows in view. Short ones lie nearest to the code. */
export function arrowsOf(
  instructions: readonly AnnotatedInstruction[],
  rows: ReadonlyMap<bigint, number>,
  first: number,
  until: number,
): Arrow[] {
  const inView = (row: number): boolean => row >= first && row < until;
  const arrows = instructions
    .flatMap(({ target, exit }, from) => {
      const to = target === undefined || exit !== "jump" ? undefined : rows.get(target);
      return to !== undefined && (inView(from) || inView(to)) ? [{ from, to, lane: 0 }] : [];
    })
    .sort((a, b) => Math.abs(a.to - a.from) - Math.abs(b.to - b.from));
  arrows.forEach((arrow, n) => {
    const [top, bottom] = [Math.min(arrow.from, arrow.to), Math.max(arrow.from, arrow.to)];
    const crossed = arrows
      .slice(0, n)
      .filter(({ from, to }) => to !== arrow.to && Math.min(from, to) <= bottom && Math.max(from, to) >= top);
    while (arrow.lane < LANES - 1 && crossed.some(({ lane }) => lane === arrow.lane)) arrow.lane++;
  });
  return arrows;
}
