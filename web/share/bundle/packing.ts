// Works out what a bundle (one file for sharing a capture) must hold to give the same results on another machine: the
// binaries and source files that the capture needs, and its first results, which let it open without being decoded.

import { QUERIES } from "../../analyses/index.ts";
import { type Control, controlForPass } from "../../base/control.ts";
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
import type { Image } from "../../perf/tasks.ts";
import type { ImageFiles } from "../../symbols/binary-folder.ts";

export interface Packing {
  /** The files that were found for each image, which is a binary as the capture mapped it. */
  binaries: (ImageFiles & { image: Image })[];
  /** The source files, by the path that DWARF names. */
  sources: Map<string, FileRef>;
  /** The first results. They are absent if they are incomplete, or would not fit the bundle's copy of the capture. */
  saved?: SavedResults;
}

/** Progress is reported in so many equal parts. */
const PASS_COUNT = 3;

/** Runs the queries whose answers the page's Overview shows besides the summary. */
async function overviewAnswers(
  context: QueryContext,
  summary: Summary,
  control: Control,
): Promise<SavedResults["answers"]> {
  const answers: SavedResults["answers"] = {};
  if (summary.count === 0) return answers;
  for (const query of Object.values<Query<object, unknown>>(QUERIES)) {
    const canRun = !query.needs || summary.has[query.needs];
    if (query.cacheAs === undefined || !canRun) continue;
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
  // Naming the sampled data makes `symbols` look up the binaries that hold those variables, and so list them below.
  if (scanner.source.has.dataAddresses && imagesThatRan.length > 0) {
    await aggregate(context, {}, { names: ["data"] }, control);
  }
  const binaries: Packing["binaries"] = [];
  const sources: Packing["sources"] = new Map();
  const neededImages = new Set([...imagesThatRan, ...symbols.touchedImages()]);
  for (const image of [...neededImages].sort((a, b) => a - b)) {
    control.signal?.throwIfAborted();
    const found = await symbols.filesToBundle(image);
    if (found.files.length > 0 || found.refused) binaries.push({ ...found, image: recording.images[image] });
    if (context.sourceFiles.folderCount === 0) continue;
    for (const path of await code.sourceFiles(image)) {
      const file = await context.sourceFiles.findFile(path);
      if (file) sources.set(path, file);
    }
  }
  return { binaries, sources };
}

async function findPacking(context: QueryContext, control: Control): Promise<Packing> {
  const { info, recording, scanner, symbols, trace } = context;
  const summaryPass = controlForPass(control, 0, PASS_COUNT);
  const overviewPass = controlForPass(control, 1, PASS_COUNT);
  const filesPass = controlForPass(control, 2, PASS_COUNT);

  const summary = context.saved?.summary ?? (await summarize(context, {}, { ...summaryPass, stacks: true }));
  const answers = await overviewAnswers(context, summary, overviewPass);
  // The samples of the other events can lie in other binaries.
  for (const { name } of info.sampled) {
    if (name !== summary.event) await summarize(context, { sampled: name }, overviewPass);
  }

  const { binaries } = context.health();
  // Trace that had to be decompressed lies in a temporary file, so offsets into it would be of no use.
  const canBeSaved = trace.base === 0 && scanner.lost.size === 0;
  const { pieceNotes } = scanner;
  const saved = canBeSaved
    ? { recording, pieceNotes, binaries, functionIds: symbols.functionIds, summary, answers }
    : undefined;
  const files = await neededFiles(context, [...binaries.keys()], filesPass);
  return { ...files, saved };
}

/** The Share dialog plans a bundle again whenever an option changes, so the result is kept until files are added. */
export const PACKING_QUERY: Query<object, Packing> = {
  run: (context, _filter, _options, control) =>
    context.answers.get(["packing", 1], context.sourceFiles.folderCount, control, (sharedControl) =>
      findPacking(context, sharedControl),
    ),
};
