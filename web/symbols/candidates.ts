// Lists the files that could be the binary or the debug file of an image (a binary or anonymous region that a
// capture mapped), from the cheapest look-up to the costliest. The list is lazy: elf-search.ts judges each
// file in turn, and stops as soon as it has what it needs.
//
// A bundle is our zip of a capture with its binaries and source files. The resolver holds what all steps of
// the search for binaries share, such as the folders to search. In its `searchPath`, `userFolders` are what
// the user has given, `local` is this machine's own files, and `servers` are debuginfod servers. `matchSoFar`
// has the binary and the debug file that have been accepted so far, and the first file that was refused.

import { baseName, closestPathFirst } from "../io/folders.ts";
import type { FileRef } from "../io/platform.ts";
import type { Image } from "../perf/tasks.ts";
import { findApkLibraries } from "./apk-libraries.ts";
import type { BinaryFolder } from "./binary-folder.ts";
import type { BinaryResolver } from "./binary-resolver.ts";
import type { Match } from "./match.ts";
import { buildIdPaths, filesAt, type SearchPath } from "./search-path.ts";

export interface Candidate {
  file: FileRef;
  /**
   * Why the file may be taken for the image. With "bundle", a bundle has stored the file for this very image.
   * With "path", its path or name fits. With "build ID", nothing but a matching build ID can make it the
   * image's file.
   */
  evidence: "bundle" | "path" | "build ID";
}

/** Linux appends this to the path of a mapped file that has been deleted or replaced. */
const DELETED_SUFFIX = / \(deleted\)$/;
const MODULE_EXTENSIONS = [".ko", ".ko.xz", ".ko.zst", ".ko.gz"];

/**
 * Returns the path that the image's file had on the recorded machine. For the kernel, the path is a guess.
 */
function expectedPath(image: Image): string {
  return image.kind === "kernel" ? "/boot/vmlinux" : image.path.replace(DELETED_SUFFIX, "");
}

/** Returns the base names that the image's file can have. */
export function expectedNames(image: Image): string[] {
  const name = baseName(expectedPath(image));
  if (image.kind !== "module") return [name];
  // A module can be recorded as `[name]`. Its file can be compressed, and can have `-` where the name has
  // `_`.
  const moduleName = name.replace(/^\[|\]$|\.ko(\.\w+)?$/g, "");
  const stems = new Set([moduleName, moduleName.replaceAll("_", "-")]);
  return [...stems].flatMap((stem) => MODULE_EXTENSIONS.map((extension) => stem + extension));
}

async function* withEvidence(
  evidence: Candidate["evidence"],
  files: AsyncIterable<FileRef> | Iterable<FileRef>,
): AsyncGenerator<Candidate> {
  for await (const file of files) yield { file, evidence };
}

/**
 * Yields from one of the user's folders: the files that a bundle has stored for the image, then the file at
 * the image's path, and then the files with its name, those with the most similar path first.
 */
async function* candidatesByName(
  searchPath: SearchPath,
  folder: BinaryFolder,
  image: Image,
  matchSoFar: Match,
): AsyncGenerator<Candidate> {
  const bundled = await folder.filesForImage?.(image);
  matchSoFar.refused ??= bundled?.refused;
  yield* withEvidence("bundle", bundled?.files ?? []);
  if (image.kind === "anonymous") return;

  const path = expectedPath(image);
  yield* withEvidence("path", filesAt([folder], [path]));
  if (matchSoFar.binary) return;

  const filesByName = await Promise.all(
    expectedNames(image).map((name) => searchPath.byName.named(folder, name)),
  );
  yield* withEvidence("path", filesByName.flat().sort(closestPathFirst(path)));
}

/**
 * Yields the other files that could have the build ID: first this machine's files, then the user's files of
 * any name, and last the files of the servers.
 */
async function* filesToCheckForBuildId(
  { userFolders, local, servers, byName }: SearchPath,
  image: Image,
  buildId: string,
  matchSoFar: Match,
  mayAskServers: boolean,
): AsyncGenerator<FileRef> {
  const cachePaths = buildIdPaths(buildId);
  // If the capture has recorded the build ID, `candidatesFor` has already looked it up in the user's folders.
  // Otherwise the ID comes from the binary that was found, and has not been looked up yet.
  if (!image.buildId) yield* filesAt(userFolders, cachePaths);

  yield* filesAt(local, matchSoFar.binary ? cachePaths : [expectedPath(image), ...cachePaths]);
  for (const folder of local) yield* (await folder.filesForImage?.(image))?.files ?? [];

  const binaryName = expectedNames(image)[0].toLowerCase();
  for (const folder of userFolders) {
    for (const [name, files] of await byName.listingOf(folder)) {
      // Once the binary is found, only files that are named like its debug file are tried. Otherwise each
      // stripped library would have every file of a sysroot opened.
      const mayBeDebugFile = name.startsWith(binaryName) || name.endsWith("debug");
      if (!matchSoFar.binary || mayBeDebugFile) yield* files;
    }
  }

  if (!mayAskServers) return;
  yield* filesAt(servers, buildIdPaths(buildId, matchSoFar.binary ? ["/debug"] : ["/elf", "/debug"]));
}

/** Returns this machine's vDSO if it is the one that the recorded processes had. */
function localVdso(
  { isOnRecordedMachine, platform, recording }: BinaryResolver,
  image: Image,
): FileRef | undefined {
  const { machine, mappings, images } = recording;
  // A 32-bit process has a different vDSO under the same name.
  const is32Bit = mappings.some((mapping) => images[mapping.image] === image && mapping.end <= 2n ** 32n);
  return isOnRecordedMachine && machine.kernel && !is32Bit
    ? platform.vdsoOfKernel?.(machine.kernel)
    : undefined;
}

/**
 * Yields the candidates for an image. The caller updates `matchSoFar` between candidates. Once `matchSoFar`
 * has a binary, only look-ups that could find a debug file or an unstripped copy are made. If a bundle says
 * that a file was refused for the image, that refusal is copied into `matchSoFar`.
 */
export async function* candidatesFor(
  resolver: BinaryResolver,
  image: Image,
  matchSoFar: Match,
  mayAskServers: boolean,
): AsyncGenerator<Candidate> {
  const { searchPath } = resolver;
  if (image.buildId)
    yield* withEvidence("build ID", filesAt(searchPath.userFolders, buildIdPaths(image.buildId)));
  for (const folder of searchPath.userFolders) yield* candidatesByName(searchPath, folder, image, matchSoFar);
  if (!matchSoFar.binary) yield* withEvidence("path", await findApkLibraries(resolver, image));

  if (!matchSoFar.binary && image.path === "[vdso]") {
    const vdso = await resolver.memoize(image, ["local vDSO"], () =>
      Promise.resolve(localVdso(resolver, image)),
    );
    if (vdso) yield { file: vdso, evidence: image.buildId ? "build ID" : "path" };
  }

  const buildId = image.buildId ?? matchSoFar.binary?.buildId;
  if (!buildId) return;
  yield* withEvidence(
    "build ID",
    filesToCheckForBuildId(searchPath, image, buildId, matchSoFar, mayAskServers),
  );
}
