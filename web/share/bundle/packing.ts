// Works out what a bundle must hold so that its capture gives the same results on another machine: the binaries and
// source files that the capture needs, and its first results, which let the bundle open without being decoded.
import type { Image } from "../../perf/tasks.ts";
import { QUERIES } from "../../analyses/index.ts";
import { type Control, passOf } from "../../base/control.ts";
import {
  aggregate,
  type Query,
  type QueryContext,
  runQuery,
  type SavedResults,
  summarize,
  type Summary,
} from "../../engine/index.ts";
import type { FileRef } from "../../io/host.ts";
import type { Held } from "../../symbols/binary-folder.ts";

export interface Packing {
  binaries: (Held & { image: Image })[];
  /** The source files, by the path that DWARF names. */
  sources: Map<string, FileRef>;
  /** It is absent if the results are incomplete, or could not be used with the bundle's copy of the capture. */
  saved?: SavedResults;
}

/** Runs the queries whose answers the page's Overview shows besides the summary. */
async function overviewAnswers(
  context: QueryContext,
  summary: Summary,
  control: Control,
): Promise<SavedResults["answers"]> {
  const answers: SavedResults["answers"] = {};
  if (summary.count === 0) return answers;
  for (const query of Object.values<Query<object, unknown>>(QUERIES)) {
    if (query.cacheAs === undefined || (query.needs && !summary.has[query.needs])) continue;
    answers[query.cacheAs] = await runQuery(context, query, {}, {}, control);
  }
  return answers;
}

/** Finds the files of the binaries that ran or whose data was sampled, and the source files that those name. */
async function neededFiles(
  context: QueryContext,
  imagesThatRan: number[],
  control: Control,
): Promise<Omit<Packing, "saved">> {
  const { recording, scanner, symbols, code } = context;
  // This pass touches the binaries whose variables were sampled.
  if (scanner.source.has.dataAddresses && imagesThatRan.length > 0) {
    await aggregate(context, {}, { names: ["data"] }, control);
  }
  const binaries: Packing["binaries"] = [];
  const sources: Packing["sources"] = new Map();
  for (const image of [...new Set([...imagesThatRan, ...symbols.touched()])].sort((a, b) => a - b)) {
    control.signal?.throwIfAborted();
    const held = await symbols.heldFor(image);
    if (held.files.length > 0 || held.refused) binaries.push({ ...held, image: recording.images[image] });
    if (context.sources.count === 0) continue;
    for (const path of await code.sourceFiles(image)) {
      const file = await context.sources.fileOf(path);
      if (file) sources.set(path, file);
    }
  }
  return { binaries, sources };
}

async function pack(context: QueryContext, control: Control): Promise<Packing> {
  const { info, recording, scanner, symbols, trace } = context;
  const [firstPass, secondPass, thirdPass] = [0, 1, 2].map((pass) => passOf(control, pass, 3));
  const summary = context.saved?.summary ?? (await summarize(context, {}, { ...firstPass, stacks: true }));
  const answers = await overviewAnswers(context, summary, secondPass);
  // The samples of the other events can lie in other binaries.
  for (const { name } of info.sampled) {
    if (name !== summary.event) await summarize(context, { sampled: name }, secondPass);
  }

  const { binaries } = context.health();
  // Trace that had to be decompressed lies in a temporary file, so offsets into it would be of no use.
  const canBeSaved = trace.base === 0 && scanner.lost.size === 0;
  const { pieceNotes } = scanner;
  const saved = canBeSaved
    ? { recording, pieceNotes, binaries, functionIds: symbols.functionIds, summary, answers }
    : undefined;
  return { ...(await neededFiles(context, [...binaries.keys()], thirdPass)), saved };
}

/** The Share dialog plans a bundle again whenever an option changes, so the result is kept until files are added. */
export const PACKING_QUERY: Query<object, Packing> = {
  run: (context, _filter, _options, control) =>
    context.answers.get(["packing", 1], context.sources.count, control, (shared) => pack(context, shared)),
};
