// A finding is a problem of a capture, such as lost trace or a missing binary, together with its fix.
// The engine produces findings, and the command line, the page and the library show them.

import { formatBytes, plural } from "../base/format.ts";
import type { GapKind } from "../core/enums.ts";

export interface Finding {
  /** The ID never changes, so that scripts can test for it. */
  id: string;
  /** A warning says that results are incomplete, and a note that they are less detailed. */
  severity: "warning" | "note";
  message: string;
  fix: string;
  /** How much is affected. The unit is a noun in the singular, such as "byte" or "record". */
  extent: { count: number; unit: string };
  /** The file offset at which the problem first shows. */
  offset?: number;
  /** The `perf record` command of the capture, changed so as to avoid the problem. */
  command?: string;
  /**
   * Set if the finding is about gaps, the stretches of trace that could not be decoded: their kind, and the
   * indexes of the images (mapped binaries) that they lie in. Finding their file offsets takes another pass
   * over the trace, which only a full check of the capture makes.
   */
  gaps?: { kind: GapKind; images?: number[] };
  /** The index of the image (the mapped binary) that the finding is about. */
  image?: number;
}

type Details = Omit<Finding, "id" | "severity">;

export const warning = (id: string, details: Details): Finding => ({ id, severity: "warning", ...details });

export const note = (id: string, details: Details): Finding => ({ id, severity: "note", ...details });

export const extent = (count: number, unit: string): Finding["extent"] => ({ count, unit });

export const formatExtent = ({ count, unit }: Finding["extent"]): string =>
  unit === "byte" ? formatBytes(count) : plural(count, unit);
