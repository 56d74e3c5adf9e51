import { autofdoText } from "../../export/autofdo.ts";
import { InputError } from "../../perf/source.ts";
import type { Run } from "../run.ts";

export const EXPORT_FORMATS = ["autofdo"] as const;

export async function exportProfile({ capture, filter, control, write }: Run): Promise<void> {
  const binaries = await capture.query("edges", filter, {}, control);
  if (!binaries.length)
    throw new InputError(
      "Nothing ran in the selection, so there is no profile.",
      "Name the binaries with --symbols, or widen the filters.",
    );
  for (const binary of binaries) await write(autofdoText(binary));
}
