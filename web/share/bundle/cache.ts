// A bundle (a capture with its binaries, in one zip file) can hold a cache: the capture's index and first
// results, which let it open without being decoded. The cache's format is free to change, because its path in
// the zip includes the version of the engine that wrote it, and any other version ignores it.

import { parse, stringify } from "devalue";
import { sum } from "../../base/collections.ts";
import type { SavedResults } from "../../engine/index.ts";
import { inflateText } from "../compression.ts";

/**
 * The build derives this from all code that a result depends on, so a corrected engine shows no old result.
 */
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
  const lists = [recording.auxSegments, recording.mappings, summary.functions, summary.threads];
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
