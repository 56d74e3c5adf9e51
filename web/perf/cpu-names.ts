// Takes apart MIDR_EL1, the register that identifies the model of an Arm CPU, and names the models that
// Sightline knows.

import { bitField } from "../base/bits.ts";

export interface Midr {
  implementer: number;
  /** The N and the M of a revision rNpM. */
  variant: number;
  revision: number;
  partNumber: number;
}

/** The fields are those of "MIDR_EL1, Main ID Register" in the Arm Architecture Reference Manual. */
export function decodeMidr(midr: number): Midr {
  return {
    implementer: bitField(midr, 31, 24),
    variant: bitField(midr, 23, 20),
    partNumber: bitField(midr, 15, 4),
    revision: bitField(midr, 3, 0),
  };
}

export const Implementer = { ARM: 0x41, HISILICON: 0x48, AMPERE: 0xc0 } as const;

/** The names by implementer, then by part number. */
const MODEL_NAMES: Record<number, Record<number, string | undefined> | undefined> = {
  [Implementer.ARM]: {
    0xd03: "Cortex-A53",
    0xd05: "Cortex-A55",
    0xd07: "Cortex-A57",
    0xd08: "Cortex-A72",
    0xd0b: "Cortex-A76",
    0xd0c: "Neoverse N1",
    0xd40: "Neoverse V1",
    0xd41: "Cortex-A78",
    0xd44: "Cortex-X1",
    0xd47: "Cortex-A710",
    0xd48: "Cortex-X2",
    0xd49: "Neoverse N2",
    0xd4e: "Cortex-X3",
    0xd4f: "Neoverse V2",
    0xd81: "Cortex-A720",
    0xd82: "Cortex-X4",
    0xd84: "Neoverse V3",
    0xd85: "Cortex-X925",
    0xd87: "Cortex-A725",
    0xd8e: "Neoverse N3",
  },
  [Implementer.HISILICON]: { 0xd06: "HiSilicon HIP12" },
  [Implementer.AMPERE]: { 0xac3: "AmpereOne", 0xac4: "AmpereOne" },
};

export function cpuModelName(midr: number): string | undefined {
  const { implementer, partNumber } = decodeMidr(midr);
  return MODEL_NAMES[implementer]?.[partNumber];
}

/** Returns the architecture of a machine whose stacks can be unwound, by the name that `uname -m` prints. */
export function architectureOf({
  architecture = "",
}: {
  architecture?: string;
}): "aarch64" | "x86_64" | "other" {
  if (/^(aarch|arm)64/.test(architecture)) return "aarch64";
  return architecture === "x86_64" ? "x86_64" : "other";
}
