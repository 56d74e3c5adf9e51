/** What a capture takes along to another machine, and is handed there. web/share/bundle stores it. */
import type { Insight } from "../../analyses/common/insight.ts";
import type { Diagnosis } from "../../analyses/sample-insights/query.ts";
import type { Control } from "../../base/control.ts";
import { aggregate } from "../../engine/aggregates.ts";
import type { QueryContext } from "../../engine/context.ts";
import type { PieceNotes } from "../../engine/decode/scanner.ts";
import type { Summary } from "../../engine/summary/summary.ts";
import type { FileRef, Folder } from "../../io/host.ts";
import type { Recording } from "../../perf/recording.ts";
import type { Image } from "../../perf/tasks.ts";
import type { BinaryFolder, Held } from "../../symbols/binary-folder.ts";
import type { BinaryStatus, FunctionIds } from "../../symbols/symbols.ts";

/** The index, and all that the Overview shows. Only the engine that made it can use it. */
export interface Cache {
  recording: Recording;
  pieceNotes: PieceNotes;
  binaries: Map<number, BinaryStatus>;
  /** The summary has IDs of functions, and these say how they were given out. */
  functionIds: FunctionIds;
  summary: Summary;
  insights?: Diagnosis | Insight[];
}

export interface Packing {
  binaries: (Held & { image: Image })[];
  /** By the path that DWARF names. */
  sources: Map<string, FileRef>;
  cache?: Cache;
}

export interface Packed {
  fingerprint: string;
  binaries: BinaryFolder;
  sources?: Folder;
  cache?: Cache;
}

/** The files of the images that ran or whose data was sampled, and of the sources only those that they name. */
export async function neededFiles(
  context: QueryContext,
  ran: number[],
  control: Control,
): Promise<Omit<Packing, "cache">> {
  const { recording, symbols, code } = context;
  if (recording.trace?.kind === "spe" && ran.length)
    await aggregate(context, {}, { names: ["data"] }, control);
  const binaries: Packing["binaries"] = [];
  const sources: Packing["sources"] = new Map();
  for (const image of [...new Set([...ran, ...symbols.touched()])].sort((a, b) => a - b)) {
    control.signal?.throwIfAborted();
    const held = await symbols.heldFor(image);
    if (held.files.length || held.refused) binaries.push({ ...held, image: recording.images[image] });
    for (const path of context.sources.count ? await code.sourceFiles(image) : []) {
      const file = await context.sources.fileOf(path);
      if (file) sources.set(path, file);
    }
  }
  return { binaries, sources };
}
