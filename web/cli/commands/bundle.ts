// `sightline bundle`: writes one file that holds a capture with its binaries and source files, to be passed
// on. That is a .sightline archive, or an HTML page that opens by itself.
// A bundle also stores a view: the state in which the page opens it, encoded as the fragment of a URL.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { formatBytes, formatList, plural } from "../../base/format.ts";
import { InputError } from "../../base/input-error.ts";
import { printable } from "../../export/text-tables.ts";
import type { Platform } from "../../io/platform.ts";
import { type BundlePlan, planBundle } from "../../share/bundle/write.ts";
import { encodeView } from "../../share/link/encode.ts";
import { STANDALONE_PAGE, writeStandalone } from "../../share/standalone.ts";
import { noteIfEmpty } from "../empty-selection.ts";
import type { SharingOptions } from "../options.ts";
import { type CommandContext, runOnCapture } from "../session.ts";

/**
 * Works out what the bundle will hold, without writing it. The filters only become the view that opens first.
 * If the input is itself a bundle, its view and its note (the sender's message) are kept, unless the options
 * give new ones.
 */
export function planFromOptions(
  { platform, capture, bundle: inputBundle, filter, control }: CommandContext,
  options: SharingOptions,
): Promise<BundlePlan> {
  // Without filters, the encoded view is an empty string.
  const view = encodeView({ filter, sampled: filter.sampled }) || inputBundle?.view;
  const note = options.note ?? inputBundle?.note;
  return planBundle(
    platform,
    capture,
    { view, note, withSources: true, anonymous: options.anonymous },
    control,
  );
}

const MAX_LISTED = 12;

/**
 * Says what the bundle holds, for its maker to read before passing it on. `redactedFiles` are the files in
 * which `--anonymous` has overwritten the host name.
 */
export function describeBundle({ contents }: BundlePlan, redactedFiles: string[]): string {
  const { name, binaries, sources, processes, revealsMachine, lacksStackCopies } = contents;
  const files = `${plural(binaries.count, "binary or debug file", "binaries and debug files")} and ${plural(sources.count, "source file")}`;
  const listed = (title: string, names: string[]): string | false =>
    names.length > 0 && `  ${title}: ${formatList(names, MAX_LISTED)}.`;
  const lines = [
    `${name}, with ${files}.`,
    listed("All of the capture, whatever the filters, with the processes", processes),
    listed("Binaries", binaries.paths),
    listed("Sources", sources.paths),
    revealsMachine && "  The host name and the command line. --anonymous removes them.",
    lacksStackCopies &&
      "  The copies of the stacks are left out, since they hold the program's data and environment.",
    redactedFiles.length > 0 && `  The host name was also overwritten in ${formatList(redactedFiles)}.`,
  ];
  return lines
    .filter((line) => line !== false)
    .map(printable)
    .join("\n");
}

/** `siteFolder` holds the built web page, and `path` names the capture. */
export async function bundle(
  platform: Platform,
  siteFolder: string,
  path: string,
  options: SharingOptions,
): Promise<void> {
  const { output = "-" } = options;
  if (output === "-" && process.stdout.isTTY)
    throw new InputError(
      "A bundle is no text for a terminal.",
      "Name its file with -o, such as -o slow.sightline.",
    );
  let size = 0;
  const description = await runOnCapture(platform, path, options, async (context) => {
    const plan = await planFromOptions(context, options);
    const sink = (bytes: Uint8Array): Promise<void> => {
      size += bytes.length;
      return context.write(bytes);
    };
    const redactedFiles = /\.html?$/i.test(output)
      ? await writeStandalone(
          readFileSync(join(siteFolder, STANDALONE_PAGE), "utf8"),
          plan,
          sink,
          context.control,
        )
      : await plan.write(sink, context.control);
    await noteIfEmpty(context);
    return describeBundle(plan, redactedFiles);
  });
  console.error(`sightline: wrote ${formatBytes(size)}: ${description}`);
}
