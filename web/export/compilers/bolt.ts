// Exports the pre-aggregated profile of one binary that BOLT reads with `perf2bolt --pa`. A branch is the
// line `B FROM TO COUNT MISPREDICTS`, and a fall-through range is `F FROM TO COUNT`. Addresses are the
// linker's, and 0 stands for any address outside the binary. Another tool reads the file, so its bytes must
// not change.

import type { BinaryFlow } from "../../analyses/control-flow/flow-builder.ts";
import type { Exporter, ExportTarget } from "../exporter.ts";
import { hexAddress } from "./edge-text.ts";
import { createOneBinaryExporter } from "./one-binary.ts";

function* profileLines({ branches, fallThroughs, steps }: BinaryFlow): Generator<string> {
  // BOLT has no use for a fall-through range in a function with an indirect jump. There, `steps` has each
  // step from one block to the next, which is written as a branch.
  for (const { from, to, count, mispredicts = 0 } of [...branches, ...steps]) {
    yield `B ${hexAddress(from)} ${hexAddress(to)} ${count} ${mispredicts}`;
  }
  for (const { from, to, count } of fallThroughs) yield `F ${hexAddress(from)} ${hexAddress(to)} ${count}`;
}

export function createBoltExporter(target: ExportTarget): Exporter {
  return createOneBinaryExporter(target, profileLines);
}
