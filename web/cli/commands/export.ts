import { InputError } from "../../base/input-error.ts";
import type { Selected } from "../../engine/index.ts";
import { exportTo } from "../../export/export.ts";
import type { ExportOptions } from "../../export/exporter.ts";
import { type ExportFormat, specOf } from "../../export/formats.ts";
import { printable } from "../../export/text-tables.ts";
import type { Host } from "../../io/host.ts";
import type { CommonOptions } from "../options.ts";
import { withSession } from "../run.ts";

export type ExportCall = Omit<CommonOptions, "format"> & ExportOptions & { format: ExportFormat };

export async function exportCaptures(host: Host, paths: string[], call: ExportCall): Promise<void> {
  const { format, output = "-" } = call;
  const { title, isText, suffix } = specOf(format);
  if (!isText && output === "-" && process.stdout.isTTY)
    throw new InputError(
      `${title} is no text for a terminal.`,
      `Name its file with -o, such as -o run.${suffix}.`,
    );
  const options = { ...call, format: "tsv" as const };
  const notes = await withSession(host, paths, options, (session) => {
    // One at a time, so that any number of them fit into memory.
    async function* captures(): AsyncGenerator<Selected> {
      for (const path of paths) {
        const run = await session.open(path, options);
        yield run;
        session.close(run);
      }
    }
    return exportTo(session.write, format, captures(), call);
  });
  for (const note of notes) console.error(`sightline: note: ${printable(note)}`);
}
