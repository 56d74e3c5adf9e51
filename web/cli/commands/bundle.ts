import { readFileSync } from "node:fs";
import { join } from "node:path";
import { formatBytes, formatList, plural } from "../../base/format.ts";
import { InputError } from "../../base/input-error.ts";
import { printable } from "../../export/text-tables.ts";
import type { Host } from "../../io/host.ts";
import { type BundlePlan, planBundle } from "../../share/bundle/write.ts";
import { STANDALONE_PAGE, writeStandalone } from "../../share/standalone.ts";
import { encodeView } from "../../share/view.ts";
import { noteIfEmpty } from "../empty-selection.ts";
import type { SharingOptions } from "../options.ts";
import { type Run, runOnCapture } from "../run.ts";

/** The filters become the view. A bundle that is made from a bundle keeps what is not given anew. */
export function planOf(
  { host, capture, bundle, filter, control }: Run,
  options: SharingOptions,
): Promise<BundlePlan> {
  const view = encodeView({ filter, sampled: filter.sampled }) || bundle?.view;
  const note = options.note ?? bundle?.note;
  return planBundle(host, capture, { view, note, withSources: true, anonymous: options.anonymous }, control);
}

const MAX_LISTED = 12;

/** What the bundle holds, for its maker to read before passing it on. */
export function describe({ contents }: BundlePlan, changed: string[]): string {
  const { name, binaries, sources, processes, namesMachine, lacksStackCopies } = contents;
  const files = `${plural(binaries.count, "binary or debug file", "binaries and debug files")} and ${plural(sources.count, "source file")}`;
  const listed = (title: string, names: string[]): string | false =>
    names.length > 0 && `  ${title}: ${formatList(names, MAX_LISTED)}.`;
  const lines = [
    `${name}, with ${files}.`,
    listed("All of the capture, whatever the filters, with the processes", processes),
    listed("Binaries", binaries.paths),
    listed("Sources", sources.paths),
    namesMachine && "  The host name and the command line. --anonymous removes them.",
    lacksStackCopies &&
      "  The copies of the stacks are left out, since they hold the program's data and environment.",
    changed.length > 0 && `  The host name was also overwritten in ${formatList(changed)}.`,
  ];
  return lines
    .filter((line) => line !== false)
    .map(printable)
    .join("\n");
}

export async function bundle(host: Host, site: string, path: string, options: SharingOptions): Promise<void> {
  const { output = "-" } = options;
  if (output === "-" && process.stdout.isTTY)
    throw new InputError(
      "A bundle is no text for a terminal.",
      "Name its file with -o, such as -o slow.sightline.",
    );
  let [size, description] = [0, ""];
  await runOnCapture(host, path, options, async (run) => {
    const plan = await planOf(run, options);
    const sink = (bytes: Uint8Array): Promise<void> => {
      size += bytes.length;
      return run.write(bytes);
    };
    const changed = /\.html?$/i.test(output)
      ? await writeStandalone(readFileSync(join(site, STANDALONE_PAGE), "utf8"), plan, sink, run.control)
      : await plan.write(sink, run.control);
    description = describe(plan, changed);
    await noteIfEmpty(run);
  });
  console.error(`sightline: wrote ${formatBytes(size)}: ${description}`);
}
