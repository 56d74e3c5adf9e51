import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CACHE, SetupError, output, run, say } from "./shell.js";

/**
 * @typedef {object} Source
 * @property {string} folder
 * @property {string} debian the archive's path under a mirror's pool/main
 * @property {string} upstream
 * @property {RegExp} compiled the files that the hash covers, so upstream's archive and Debian's repack both pass
 * @property {string} sha256
 */

/** @satisfies {Record<string, Source>} */
export const SOURCES = {
  OPENCSD: {
    folder: "opencsd-1.5.5",
    debian: "libo/libopencsd/libopencsd_1.5.5.orig.tar.gz",
    upstream: "https://github.com/Linaro/OpenCSD/archive/refs/tags/v1.5.5.tar.gz",
    compiled: /^decoder\/(source|include)\/.*\.(cpp|h)$/,
    sha256: "0672a76e489d74ac20d94d5d887a37f5359ee81efe56ce813b7f32811916ee39",
  },
  ZSTD: {
    folder: "zstd-1.5.7",
    debian: "libz/libzstd/libzstd_1.5.7+dfsg.orig.tar.xz",
    upstream: "https://github.com/facebook/zstd/releases/download/v1.5.7/zstd-1.5.7.tar.gz",
    compiled: /^lib\/((common|decompress)\/)?[^/]*\.[ch]$/,
    sha256: "29a8e1bda814f3f02ee1bb78192a14cd6d834e9f2ca12fcc63fecb03691c385b",
  },
  BZIP2: {
    folder: "bzip2-1.0.8",
    debian: "b/bzip2/bzip2_1.0.8.orig.tar.gz",
    upstream: "https://sourceware.org/pub/bzip2/bzip2-1.0.8.tar.gz",
    compiled: /^[^/]*\.[ch]$/,
    sha256: "06b9af5e67324604401e98e087eddd429becd22d77e94caaab73edde2e6b51f3",
  },
  ZLIB: {
    folder: "zlib-1.3.1",
    debian: "z/zlib/zlib_1.3.dfsg+really1.3.1.orig.tar.gz",
    upstream: "https://github.com/madler/zlib/releases/download/v1.3.1/zlib-1.3.1.tar.gz",
    compiled: /^(adler32|crc32|gzguts|inf[a-z]*|uncompr|zconf|zlib|zutil)\.[ch]$/,
    sha256: "70be541c8838d3a3c7be967e061547f9184a97bf493885f772f95e89580f4bb7",
  },
  XZ: {
    folder: "xz-5.8.1",
    debian: "x/xz-utils/xz-utils_5.8.1.orig.tar.xz",
    upstream: "https://github.com/tukaani-project/xz/releases/download/v5.8.1/xz-5.8.1.tar.xz",
    compiled: /^src\/(liblzma|common)\/.*\.[ch]$/,
    sha256: "b763d9ff99aa4eef1c08fc7aa2119811e3bf6728a8ff789ba5206dfb5507e9b3",
  },
  CAPSTONE: {
    folder: "capstone-5.0.7",
    debian: "c/capstone/capstone_5.0.7.orig.tar.gz",
    upstream: "https://github.com/capstone-engine/capstone/archive/refs/tags/5.0.7.tar.gz",
    compiled: /^(arch\/AArch64\/|include\/capstone\/)?[^/]*\.(c|h|inc)$/,
    sha256: "f7b668433153ed293971ca29a9946bd6e9aa327d4ac56da80af9a9b641490c22",
  },
  LIBDWARF: {
    folder: "libdwarf-0.11.1",
    debian: "d/dwarfutils/dwarfutils_0.11.1.orig.tar.gz",
    upstream: "https://github.com/davea42/libdwarf-code/archive/refs/tags/v0.11.1.tar.gz",
    compiled: /^src\/lib\/libdwarf\/[^/]*\.[ch]$/,
    sha256: "4d5f6fcceab11450101d3ce364cc1cd351f53c0dc4f865c1e0b1d238fc2a9ef6",
  },
  GOOGLETEST: {
    folder: "googletest-1.12.1",
    debian: "g/googletest/googletest_1.12.1.orig.tar.gz",
    upstream: "https://github.com/google/googletest/archive/refs/tags/release-1.12.1.tar.gz",
    compiled: /^googletest\/(src|include)\/.*\.(cc|h)$/,
    sha256: "7d83efd2fff38d6f7d45d13002334c95cf484ecfc08d322be2a2f4ae588de4fe",
  },
};

/**
 * @param {(keyof typeof SOURCES)[]} names
 * @returns {Promise<string[]>} CMake definitions that say where each source is
 */
export async function ensureSources(names) {
  const definitions = [];
  for (const name of names) definitions.push(`-D${name}_SOURCE=${await ensureSource(SOURCES[name])}`);
  return definitions;
}

/** @param {Source} source */
export async function ensureSource(source) {
  const folder = join(CACHE, "sources", source.folder);
  if (existsSync(folder)) return folder;
  say(`downloading ${source.folder} into ${folder}`);
  const mirror = debianMirror();
  const failures = [];
  const staging = `${folder}.${process.pid}`;
  for (const url of [...(mirror ? [`${mirror}pool/main/${source.debian}`] : []), source.upstream]) {
    try {
      mkdirSync(staging, { recursive: true });
      await downloadAndUnpack(url, staging);
      const actual = hashFiles(staging, source.compiled);
      if (actual !== source.sha256) throw new SetupError(`its files hash to ${actual}, not ${source.sha256}`);
      renameSync(staging, folder);
      return folder;
    } catch (error) {
      failures.push(`  ${url}: ${error instanceof Error ? error.message : error}`);
      rmSync(staging, { recursive: true, force: true });
    }
  }
  throw new SetupError(
    `could not get ${source.folder}. Check the network and run again.\n${failures.join("\n")}`,
  );
}

/** @returns {string | undefined} the URL of the Debian mirror that apt is configured with */
export function debianMirror() {
  return output("apt-get", [
    "indextargets",
    "--no-release-info",
    "--format",
    "$(REPO_URI)",
    "Identifier: Packages",
  ])
    .split("\n")
    .find((url) => /^https?:.*\/debian\/$/.test(url));
}

/**
 * @param {string} url a tarball with one top folder
 * @param {string} folder receives that folder's contents
 */
export async function downloadAndUnpack(url, folder) {
  const response = await fetch(url, { signal: AbortSignal.timeout(300_000) });
  if (!response.ok) throw new SetupError(`HTTP ${response.status}`);
  const archive = join(folder, ".archive");
  writeFileSync(archive, Buffer.from(await response.arrayBuffer()));
  run("tar", ["-xf", archive, "-C", folder, "--strip-components=1", "--no-same-owner"], { quiet: true });
  rmSync(archive);
}

/**
 * @param {string} folder
 * @param {RegExp} pattern
 */
function hashFiles(folder, pattern) {
  const hash = createHash("sha256");
  const paths = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((path) =>
    pattern.test(path),
  );
  for (const path of paths.sort()) hash.update(`${path}\0`).update(readFileSync(join(folder, path)));
  return hash.digest("hex");
}
