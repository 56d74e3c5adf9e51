// Keeps recently opened captures in the browser's IndexedDB, so that the page can open them again after a
// reload. Each is kept as a bundle: one file with the capture and its binaries. The object store `recents`
// has a small description of each capture, and `bundles` has the files. Where the browser forbids storage,
// nothing is kept and nothing fails.
// The names of the database and of its two object stores, and all keys of `RecentCapture`, are stored and
// must not change.

import { type DBSchema, type IDBPDatabase, openDB } from "idb";
import { DOWNLOADS_CACHE } from "../../io/browser/files.ts";

export interface RecentCapture {
  /** The hash that identifies the capture. It is the key in both object stores. */
  fingerprint: string;
  name: string;
  /** The name of the kind of trace that the capture holds. */
  trace?: string;
  /** The size of the bundle in bytes. */
  size: number;
  /** When the capture was last opened, in milliseconds since 1970. */
  opened: number;
  /** The build IDs of the binaries in the bundle, which other captures can use too. */
  buildIds: string[];
}

interface Schema extends DBSchema {
  recents: { key: string; value: RecentCapture };
  bundles: { key: string; value: Blob };
}

const DATABASE_NAME = "sightline";
const DATABASE_VERSION = 1;
const OBJECT_STORES = ["recents", "bundles"] as const;

/** The limit on all kept bundles together, in bytes. */
export const MAX_TOTAL_KEPT_BYTES = 1e9;
/** The limit on one kept bundle, in bytes. */
export const MAX_KEPT_BUNDLE_BYTES = 250e6;
const MAX_RECENTS = 20;

function createObjectStores(database: IDBPDatabase<Schema>): void {
  for (const store of OBJECT_STORES) database.createObjectStore(store);
}

/** Opens the database for one action. Returns undefined if it cannot be opened, or the action fails. */
async function withDatabase<Result>(
  action: (database: IDBPDatabase<Schema>) => Promise<Result>,
): Promise<Result | undefined> {
  let database: IDBPDatabase<Schema> | undefined;
  try {
    database = await openDB<Schema>(DATABASE_NAME, DATABASE_VERSION, { upgrade: createObjectStores });
    return await action(database);
  } catch {
    return undefined;
  } finally {
    database?.close();
  }
}

/** Returns the kept captures, the most recently opened first. */
export async function listRecents(): Promise<RecentCapture[]> {
  const recents = (await withDatabase((database) => database.getAll("recents"))) ?? [];
  return recents.sort((a, b) => b.opened - a.opened);
}

export function loadRecentBundle(fingerprint: string): Promise<Blob | undefined> {
  return withDatabase((database) => database.get("bundles", fingerprint));
}

/** Marks a kept capture as the most recently opened one. */
export async function touchRecent(fingerprint: string): Promise<void> {
  await withDatabase(async (database) => {
    const { store } = database.transaction("recents", "readwrite");
    const recent = await store.get(fingerprint);
    if (recent) await store.put({ ...recent, opened: Date.now() }, fingerprint);
  });
}

/** Returns the oldest captures, which must be deleted for the others to fit the limits on size and number. */
export function recentsToEvict(newestFirst: RecentCapture[], quotaBytes: number): RecentCapture[] {
  let totalBytes = 0;
  for (const [index, { size }] of newestFirst.entries()) {
    totalBytes += size;
    if (totalBytes > quotaBytes || index >= MAX_RECENTS) return newestFirst.slice(index);
  }
  return [];
}

/** Returns the number of bytes that bundles may take, which is at most half of what the browser offers. */
async function availableQuota(): Promise<number> {
  const estimate = await navigator.storage?.estimate().catch(() => undefined);
  return Math.min(MAX_TOTAL_KEPT_BYTES, (estimate?.quota ?? Infinity) / 2);
}

/** Stores a bundle, and deletes older ones to make room. Returns whether it has been stored. */
export async function keepRecent(recent: RecentCapture, bundle: Blob): Promise<boolean> {
  const quotaBytes = await availableQuota();
  const others = (await listRecents()).filter(({ fingerprint }) => fingerprint !== recent.fingerprint);
  const evicted = recentsToEvict([recent, ...others], quotaBytes);
  if (evicted.includes(recent)) return false;

  const isStored = await withDatabase(async (database) => {
    const transaction = database.transaction(OBJECT_STORES, "readwrite");
    const deletions = evicted.flatMap(({ fingerprint }) =>
      OBJECT_STORES.map((store) => transaction.objectStore(store).delete(fingerprint)),
    );
    await Promise.all([
      ...deletions,
      transaction.objectStore("recents").put(recent, recent.fingerprint),
      transaction.objectStore("bundles").put(bundle, recent.fingerprint),
      transaction.done,
    ]);
    return true;
  });
  return isStored ?? false;
}

/**
 * Deletes one kept capture. If no fingerprint is given, it deletes all of them, and all downloads from
 * debuginfod.
 */
export async function forgetRecents(fingerprint?: string): Promise<void> {
  if (!fingerprint) await globalThis.caches?.delete(DOWNLOADS_CACHE).catch(() => {});
  await withDatabase(async (database) => {
    for (const store of OBJECT_STORES) {
      if (fingerprint) await database.delete(store, fingerprint);
      else await database.clear(store);
    }
  });
}
