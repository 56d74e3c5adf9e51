/** By a MIDR's implementer and part number. */
const NAMES: Record<number, string | undefined> = {
  0x41d03: "Cortex-A53",
  0x41d05: "Cortex-A55",
  0x41d07: "Cortex-A57",
  0x41d08: "Cortex-A72",
  0x41d0b: "Cortex-A76",
  0x41d0c: "Neoverse N1",
  0x41d40: "Neoverse V1",
  0x41d41: "Cortex-A78",
  0x41d44: "Cortex-X1",
  0x41d47: "Cortex-A710",
  0x41d48: "Cortex-X2",
  0x41d49: "Neoverse N2",
  0x41d4e: "Cortex-X3",
  0x41d4f: "Neoverse V2",
  0x41d81: "Cortex-A720",
  0x41d82: "Cortex-X4",
  0x41d84: "Neoverse V3",
  0x41d85: "Cortex-X925",
  0x41d87: "Cortex-A725",
  0x41d8e: "Neoverse N3",
  0x48d06: "HiSilicon HIP12",
  0xc0ac3: "AmpereOne",
  0xc0ac4: "AmpereOne",
};

export function cpuModelName(midr: number): string | undefined {
  return NAMES[((midr >>> 24) << 12) | ((midr >>> 4) & 0xfff)];
}
