/** A bundle's cache. Its name has the version of the engine that made it, and any other engine passes it over. */
import { parse, stringify } from "devalue";
import { sum } from "../../base/collections.ts";
import type { SavedResults } from "../../engine/index.ts";
import { inflate } from "../compression.ts";

/** The build derives it from all code that a result depends on, so a corrected engine shows no old result. */
declare const ENGINE_VERSION: string;

export const CACHE_NAME = `cache/${ENGINE_VERSION}`;
export const LARGEST_CACHE = 128 << 20;
/** Beyond so many segments, mappings, functions and threads, the cache would be too large. */
const MAX_OBJECTS = 400_000;

export function encodeCache(cache: SavedResults, maxObjects = MAX_OBJECTS): string | undefined {
  const { recording, summary } = cache;
  const lists = [recording.segments, recording.mappings, summary.functions, summary.threads];
  if (sum(lists.map(({ length }) => length)) > maxObjects) return undefined;
  const text = stringify(cache);
  return text.length <= LARGEST_CACHE ? text : undefined;
}

export async function decodeCache(deflated: Uint8Array<ArrayBuffer>): Promise<SavedResults | undefined> {
  const text = await inflate(deflated, LARGEST_CACHE);
  try {
    return text ? (parse(text) as SavedResults) : undefined;
  } catch {
    return undefined;
  }
}
