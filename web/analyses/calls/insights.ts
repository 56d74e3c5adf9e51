/** The insights of instruction trace that need a replay: calls that stand out, and hot loops. */
import { compare, earlier, later, sum } from "../../base/collections.ts";
import type { Control } from "../../base/control.ts";
import { formatCount, plural } from "../../base/format.ts";
import { type Axis, EXITS } from "../../core/enums.ts";
import type { QueryContext, ResolvedFilter } from "../../engine/index.ts";
import { baseName } from "../../io/folders.ts";
import type { Call } from "../common/call.ts";
import type { Insight } from "../common/insight.ts";
import { formatLength } from "./format.ts";
import { type Survey, surveyOf } from "./survey.ts";
import { type ThreadIndex, threadIndexOf } from "./thread-index.ts";

const MOST_OF_A_KIND = 2;
/** A call stands out among at least so many, by so many times their mean, and by so many instructions' time. */
const [MIN_CALLS, MIN_FACTOR, MIN_EXCESS] = [10, 8, 10_000];
/** A loop is hot with this share of all instructions, if most of its runs are repeats. */
const [LOOP_SHARE, LOOP_CANDIDATES] = [0.05, 100];

const overlap = (a: Call, b: Call): boolean =>
  a.tid === b.tid && a.position < b.endPosition && b.position < a.endPosition;

function outliers({ axis, scale }: ThreadIndex, { sums, functions }: Survey): Insight[] {
  const all = sum([...functions.values()].map(({ selfWork }) => selfWork));
  const candidates = [...sums.values()]
    .map(({ calls, work, longest }) => ({ calls, longest, mean: (work - longest.work) / (calls - 1) }))
    .map((each) => ({ ...each, excess: each.longest.work - each.mean }))
    .filter(
      ({ calls, longest, mean, excess }) =>
        calls >= MIN_CALLS &&
        mean > 0 &&
        longest.work >= MIN_FACTOR * mean &&
        excess >= MIN_EXCESS * scale.rate,
    );
  // A slow callee makes its callers slow too. The outermost is the one that people know by name.
  return candidates
    .filter(
      ({ longest }) =>
        !candidates.some((other) => overlap(longest, other.longest) && other.longest.depth < longest.depth),
    )
    .sort((a, b) => b.excess - a.excess || compare(a.longest.function, b.longest.function))
    .slice(0, MOST_OF_A_KIND)
    .map(({ calls, longest, mean }) => ({
      kind: "slow-call",
      share: longest.work / all,
      figure: `${formatCount(longest.work / mean)}×`,
      text: `the usual: one call of \`${longest.function}\` ran for ${formatLength(axis, longest.work)}, and its other ${formatCount(calls - 1)} for ${formatLength(axis, mean)} on average.`,
      advice: "See what it did that they did not.",
      evidence: { call: longest },
    }));
}

async function hotLoops({ code, symbols }: QueryContext, { blocks }: Survey): Promise<Insight[]> {
  const all = sum(blocks.map(({ runs, instructions }) => runs * instructions));
  // Blocks that begin at different places can end in one branch.
  const branches = new Map<string, { image: number; end: bigint; taken: number }>();
  for (const { image, offset, size, exit, taken } of blocks) {
    const end = offset + BigInt(size);
    const key = `${image} ${end}`;
    if (EXITS[exit] === "jump")
      branches.set(key, { image, end, taken: taken + (branches.get(key)?.taken ?? 0) });
  }
  const loops: (Insight & { image: number; start: bigint; end: bigint })[] = [];
  const candidates = [...branches.values()].sort((a, b) => b.taken - a.taken || compare(a.end, b.end));
  for (const { image, end, taken } of candidates.slice(0, LOOP_CANDIDATES)) {
    const branch = await code.placeOf(image, end - 4n);
    if (branch.target === undefined || branch.target > branch.address || branch.callee) continue;
    const start = end - 4n - (branch.address - branch.target);
    let [instructions, returns, headRuns] = [0, 0, 0];
    for (const block of blocks) {
      const blockEnd = block.offset + BigInt(block.size);
      if (block.image !== image || blockEnd <= start || block.offset >= end) continue;
      instructions += (block.runs * Number(earlier(blockEnd, end) - later(block.offset, start))) / 4;
      if (EXITS[block.exit] === "return") returns += block.runs;
      if (block.offset <= start) headRuns += block.runs;
    }
    // A jump back to a shared epilogue is no loop, and an outer loop leaves the honour to its inner one.
    const isLoop =
      2 * taken > headRuns && 2 * returns < taken && instructions <= (taken * Number(end - start)) / 2;
    if (
      !isLoop ||
      instructions < LOOP_SHARE * all ||
      loops.some((loop) => loop.image === image && loop.start < end && start < loop.end)
    )
      continue;
    const frame = branch.frames.at(0);
    const where = frame?.line ? `${baseName(frame.file)}:${frame.line}` : symbols.binaryName(image);
    const text = `of instructions are one loop in \`${branch.function}\` (${where}): ${plural(Number(end - start) / 4, "instruction")}, repeated ${plural(taken, "time")}.`;
    loops.push({
      kind: "hot-loop",
      share: instructions / all,
      text,
      evidence: { function: branch.function, address: branch.address },
      image,
      start,
      end,
    });
  }
  return loops.sort((a, b) => b.share - a.share).slice(0, MOST_OF_A_KIND);
}

export async function callInsights(
  context: QueryContext,
  filter: ResolvedFilter,
  { axis }: { axis?: Axis },
  control: Control,
): Promise<Insight[]> {
  const threadIndex = await threadIndexOf(context, axis, control);
  const survey = await surveyOf(context, threadIndex, filter, control);
  return [...outliers(threadIndex, survey), ...(await hotLoops(context, survey))];
}
