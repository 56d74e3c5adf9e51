import { formatBytes, plural } from "../base/format.ts";
import type { GapKind } from "../core/enums.ts";

export interface Finding {
  /** Stable, for scripts. */
  id: string;
  /** A warning says that results are incomplete; a note, that they are less detailed. */
  severity: "warning" | "note";
  message: string;
  fix: string;
  /** How much it is about. The unit is a noun in the singular. */
  extent: { count: number; unit: string };
  /** Where in the file it first shows. */
  offset?: number;
  /** The capture's own `perf record`, corrected. */
  command?: string;
  /** The gaps that it stands for. Finding their offsets takes a pass, which a checkup makes. */
  gaps?: { kind: GapKind; images?: number[] };
  /** The binary that it is about. */
  image?: number;
}

type Details = Omit<Finding, "id" | "severity">;

export const warning = (id: string, details: Details): Finding => ({ id, severity: "warning", ...details });

export const note = (id: string, details: Details): Finding => ({ id, severity: "note", ...details });

export const extent = (count: number, unit: string): Finding["extent"] => ({ count, unit });

export const formatExtent = ({ count, unit }: Finding["extent"]): string =>
  unit === "byte" ? formatBytes(count) : plural(count, unit);
