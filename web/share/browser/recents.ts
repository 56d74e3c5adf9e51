/** Recent captures, kept in the browser as bundles. Where storage is forbidden there are none. */
import { type DBSchema, type IDBPDatabase, openDB } from "idb";
import { DOWNLOADS_CACHE } from "../../io/browser/files.ts";

export interface Recent {
  fingerprint: string;
  name: string;
  trace?: string;
  /** Of the bundle. */
  size: number;
  /** In milliseconds since 1970. */
  opened: number;
  buildIds: string[];
}

interface Schema extends DBSchema {
  recents: { key: string; value: Recent };
  bundles: { key: string; value: Blob };
}

export const [QUOTA, LARGEST_KEPT, MAX_KEPT] = [1e9, 250e6, 20];
const STORES = ["recents", "bundles"] as const;

async function using<Result>(
  use: (database: IDBPDatabase<Schema>) => Promise<Result>,
): Promise<Result | undefined> {
  let database: IDBPDatabase<Schema> | undefined;
  try {
    database = await openDB<Schema>("sightline", 1, {
      upgrade: (fresh) => STORES.forEach((store) => fresh.createObjectStore(store)),
    });
    return await use(database);
  } catch {
    return undefined;
  } finally {
    database?.close();
  }
}

/** The newest first. */
export async function listRecents(): Promise<Recent[]> {
  return ((await using((database) => database.getAll("recents"))) ?? []).sort((a, b) => b.opened - a.opened);
}

export function recentBundle(fingerprint: string): Promise<Blob | undefined> {
  return using((database) => database.get("bundles", fingerprint));
}

export async function touchRecent(fingerprint: string): Promise<void> {
  await using(async (database) => {
    const { store } = database.transaction("recents", "readwrite");
    const recent = await store.get(fingerprint);
    if (recent) await store.put({ ...recent, opened: Date.now() }, fingerprint);
  });
}

/** Those that must go, the oldest ones, for the rest to fit. */
export function beyondQuota(newestFirst: Recent[], quota: number): Recent[] {
  let size = 0;
  return newestFirst.filter((recent, n) => (size += recent.size) > quota || n >= MAX_KEPT);
}

/** Returns whether it has been kept. */
export async function keepRecent(recent: Recent, bundle: Blob): Promise<boolean> {
  const offered = (await navigator.storage?.estimate().catch(() => undefined))?.quota ?? Infinity;
  const others = (await listRecents()).filter(({ fingerprint }) => fingerprint !== recent.fingerprint);
  const leaving = beyondQuota([recent, ...others], Math.min(QUOTA, offered / 2));
  if (leaving.includes(recent)) return false;
  const isKept = await using(async (database) => {
    const change = database.transaction(STORES, "readwrite");
    await Promise.all([
      ...leaving.flatMap(({ fingerprint }) =>
        STORES.map((store) => change.objectStore(store).delete(fingerprint)),
      ),
      change.objectStore("recents").put(recent, recent.fingerprint),
      change.objectStore("bundles").put(bundle, recent.fingerprint),
      change.done,
    ]);
    return true;
  });
  return isKept ?? false;
}

/** Without a fingerprint, all of them, and all that debuginfod has sent. */
export async function forgetRecents(fingerprint?: string): Promise<void> {
  if (!fingerprint) await globalThis.caches?.delete(DOWNLOADS_CACHE).catch(() => {});
  await using(async (database) => {
    for (const store of STORES)
      await (fingerprint ? database.delete(store, fingerprint) : database.clear(store));
  });
}
