// A bundle (a capture with its binaries, in one zip file) can hold a cache: the parsed records of the
// perf.data and the results that the page shows first, which let the bundle open without being decoded. This
// file turns the cache into text and back, with devalue, a JSON that also keeps Maps, bigints and typed
// arrays. The format is free to change, because the cache's path in the zip includes the version of the
// engine (the code that decodes and analyses), and any other version ignores that path.

import { parse, stringify } from "devalue";
import { sum } from "../../base/collections.ts";
import type { SavedResults } from "../../engine/index.ts";
import { inflateText } from "../compression.ts";

/** The build derives this from all code that a result depends on, so no result outlives a bug fix. */
declare const ENGINE_VERSION: string;

/** The cache's path within the bundle. */
export const CACHE_NAME = `cache/${ENGINE_VERSION}`;
export const MAX_CACHE_BYTES = 128 << 20;
/**
 * With more AUX records, mappings, functions and threads than this in total, the cache would be too large.
 */
const MAX_OBJECTS = 400_000;

/** Returns the text of the cache, which the caller deflates, or undefined if the results are too large. */
export function encodeCache(results: SavedResults, maxObjects = MAX_OBJECTS): string | undefined {
  const { recording, summary } = results;
  const lists = [
    recording.auxSegments,
    recording.sampleSegments,
    recording.waits.record,
    recording.mappings,
    summary.functions,
    summary.threads,
  ];
  const objectCount = sum(lists.map(({ length }) => length));
  if (objectCount > maxObjects) return undefined;
  const text = stringify(results);
  return text.length <= MAX_CACHE_BYTES ? text : undefined;
}

/** Returns undefined if the cache is damaged. The results can then be computed again. */
export async function decodeCache(deflated: Uint8Array<ArrayBuffer>): Promise<SavedResults | undefined> {
  const text = await inflateText(deflated, MAX_CACHE_BYTES);
  if (!text) return undefined;
  try {
    return parse(text) as SavedResults;
  } catch {
    return undefined;
  }
}
