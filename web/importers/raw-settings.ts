/** What the user says about a raw dump. */
import type { Placement } from "./memory.ts";

export const RAW_KINDS = ["etm4", "ete", "spe"] as const;
export type RawKind = (typeof RAW_KINDS)[number];

export interface RawSettings {
  kind: RawKind;
  /** Of the sources in frames, only these. */
  traceIds?: number[];
  registers?: Record<string, number>;
  placements?: Placement[];
}

/** Those of Neoverse N1 and V2, which fit most cores of their kind. */
export const USUAL_REGISTERS: Record<RawKind, Record<string, number>> = {
  etm4: { TRCCONFIGR: 0, TRCIDR0: 0x28000ea1, TRCIDR1: 0x4100f423, TRCIDR2: 0x20001088, TRCIDR8: 0 },
  ete: {
    TRCCONFIGR: 0,
    TRCIDR0: 0x2801cea1,
    TRCIDR1: 0x4100fff0,
    TRCIDR2: 0xc0001088,
    TRCIDR8: 0,
    TRCDEVARCH: 0x47705a13,
  },
  spe: { MIDR: 0 },
};

/** The ETMv4.0 of Cortex-A53, A57 and A72 has a shorter VMID, and so other packets. */
export const FIRST_ETM4_REGISTERS = { ...USUAL_REGISTERS.etm4, TRCIDR1: 0x4100f403, TRCIDR2: 0x488 };

/** With or without 0x, and with the `_` that debuggers put in. */
export function parseHex(text: string): bigint | undefined {
  const digits = text.trim().replace(/^0x/i, "").replaceAll("_", "");
  return /^[\da-f]{1,16}$/i.test(digits) ? BigInt(`0x${digits}`) : undefined;
}
