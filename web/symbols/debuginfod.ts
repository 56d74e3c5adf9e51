/** A debuginfod server, as a folder of build IDs. Only the user names one, and it learns only build IDs. */
import { getOrAdd } from "../base/collections.ts";
import { InputError } from "../base/input-error.ts";
import type { FileRef, Folder } from "../io/host.ts";
import { sameBuildId } from "../perf/features.ts";
import type { BinaryResolver } from "./binary-resolver.ts";

/** A server may have to unpack a package first. */
const PATIENCE_MS = 90_000;
const KINDS: Record<string, string> = { elf: "executable", debug: "debuginfo" };

/** As `DEBUGINFOD_URLS` has them: with spaces between. */
export const serversIn = (text = ""): string[] =>
  text.split(/\s+/).filter((url) => /^https?:\/\/./.test(url));

/** After a failure it is not asked again. */
export function debuginfodFolder({ host, elves, notes }: BinaryResolver, url: string): Folder {
  const known = new Map<string, Promise<FileRef | undefined>>();
  const name = url.replace(/\/\/[^/]*@/, "//").replace(/\/+$/, "");
  let hasFailed = false;
  async function download(path: string): Promise<Response | undefined> {
    if (hasFailed) return undefined;
    const patience = new AbortController();
    const timer = setTimeout(() => patience.abort(), PATIENCE_MS);
    const response = await fetch(`${name}/${path}`, { signal: patience.signal }).finally(() =>
      clearTimeout(timer),
    );
    if (response.ok) return response;
    await response.body?.cancel();
    if (response.status === 404) return undefined;
    const hint = [401, 403].includes(response.status) ? ", and so wants a login" : "";
    throw new RangeError(`it answers ${response.status}${hint}`);
  }
  async function check(file: FileRef, buildId: string): Promise<void> {
    const elf = await elves.identify(file);
    if (!elf) throw new RangeError("what it sends is no ELF file, and may be a proxy's login page");
    if (elf.isTruncated) throw new RangeError("the file that it sends is cut short");
    if (!sameBuildId(elf.buildId ?? "", buildId)) throw new RangeError("it sends a file of another build ID");
  }
  function fail(error: unknown): undefined {
    if (error instanceof InputError) throw error;
    const cause =
      error instanceof RangeError
        ? error.message
        : "it cannot be reached, broke off, or does not allow this page (CORS)";
    const fix = "Check its address and the network. A server for the page needs `--cors`.";
    if (!hasFailed)
      notes.push({
        id: "debuginfod-failed",
        severity: "warning",
        message: `The debuginfod at ${name} gave nothing: ${cause}.`,
        fix,
        extent: { count: 1, unit: "server" },
      });
    hasFailed = true;
    return undefined;
  }
  return {
    name,
    isServer: true,
    list: () => Promise.resolve([]),
    find(wanted) {
      const [, first, rest, kind] = /^\.build-id\/([\da-f]{2})\/([\da-f]+)\/(elf|debug)$/.exec(wanted) ?? [];
      if (!kind) return Promise.resolve(undefined);
      const path = `buildid/${first}${rest}/${KINDS[kind]}`;
      return getOrAdd(known, path, () =>
        host
          .cached(path, { request: () => download(path), check: (file) => check(file, first + rest) })
          .then((file) => file && { ...file, name: `${name}/${path}` }, fail),
      );
    },
  };
}
