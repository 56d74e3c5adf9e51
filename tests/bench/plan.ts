// Writes the standard input of native.cpp, the benchmark of the natively built core. That program cannot
// index a perf.data, so it is given as text the tables that a worker would get.

import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { decoderSetup, spanColumns } from "../../web/engine/decode/setup.ts";
import { fileAt, openFile } from "../../web/io/node/files.ts";
import { readRecording } from "../../web/perf/recording.ts";

/** Writes the numbers of rows and columns, and then a line for each column with its name and values. */
function tableText(table: Record<string, ArrayLike<number | bigint | boolean | undefined>>): string {
  const columns = Object.entries(table).map(([name, values]) =>
    [name, ...Array.from(values, (value) => BigInt.asUintN(64, BigInt(value ?? 0)))].join(" "),
  );
  return [Object.values(table)[0].length, columns.length, ...columns].join("\n");
}

/** The trace of each AUX record becomes one unit of work, so that none is cut in the middle. */
export async function planOf(capture: string, symfs: string): Promise<string> {
  const recording = await readRecording(openFile(fileAt(capture, statSync(capture).size)), {
    zstd() {
      throw new Error("the native benchmark takes no compressed capture");
    },
  });
  const { clock, spaces, tasks, mappings, units, models } = decoderSetup(recording);
  const paths = recording.images.map(({ kind, path }) =>
    kind === "file" && existsSync(join(symfs, path)) ? join(symfs, path) : "-",
  );
  const pieces = recording.auxSegments.map(({ size }, segment) =>
    spanColumns(recording, { spans: [{ segment, offsetInSegment: 0, size }] }, 0),
  );
  return [
    ...[clock, spaces, tasks, mappings, units, models].map(tableText),
    paths.length,
    ...paths,
    ...pieces.map(tableText),
    "0 0\n",
  ].join("\n");
}
