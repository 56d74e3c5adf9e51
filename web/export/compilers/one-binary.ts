// The common part of the exports whose file describes exactly one binary, which are those for llvm-profgen
// and BOLT. It adds up that binary's control flow over all captures, and leaves the text of the file to the
// format.

import type { BinaryFlow } from "../../analyses/control-flow/flow-builder.ts";
import { QUERIES } from "../../analyses/index.ts";
import { formatList } from "../../base/format.ts";
import { InputError } from "../../base/input-error.ts";
import { type Exporter, type ExportTarget, writeLines } from "../exporter.ts";
import { BinaryProfiles, MAX_BINARIES_IN_MESSAGE } from "./binary-profiles.ts";

function severalBinariesError(binaries: BinaryFlow[]): InputError {
  const labels = binaries.map(({ name, buildId }) => (buildId ? `${name} (${buildId})` : name));
  return new InputError(
    `This profile describes one binary, and the selection has ${formatList(labels, MAX_BINARIES_IN_MESSAGE)}.`,
    "Choose one, by name or build ID, with `--binary`.",
  );
}

/** `profileLines` is called once, after the last capture, and yields the lines of the file. */
export function createOneBinaryExporter(
  target: ExportTarget,
  profileLines: (binary: BinaryFlow) => Iterable<string>,
): Exporter {
  const profiles = new BinaryProfiles<BinaryFlow>(QUERIES.controlFlow);
  return {
    add: (selected) => profiles.add(selected),
    async finish() {
      const binaries = profiles.wantedBinaries();
      if (binaries.length > 1) throw severalBinariesError(binaries);
      const [binary] = binaries;
      if (!binary.isDisassembled) {
        target.note(
          `${binary.name} is not AArch64 code, so the targets of its direct branches are left out.`,
        );
      }
      await writeLines(target.write, profileLines(binary));
    },
  };
}
