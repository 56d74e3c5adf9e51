// Reads bits and bit fields of hardware registers and file formats. Bit 0 is the least significant, as in
// Arm's specifications.

/** Returns bits `high` to `low` of a 32-bit value, both included. The field must be narrower than 32 bits. */
export function bitField(value: number, high: number, low: number): number {
  return (value >>> low) & (2 ** (high - low + 1) - 1);
}

/** Returns bits `high` to `low` of a 64-bit value, both included. The field must be at most 53 bits wide. */
export function bitField64(value: bigint, high: number, low: number): number {
  return Number(BigInt.asUintN(high - low + 1, value >> BigInt(low)));
}

/** Tests one bit of a little-endian bitmap. */
export function isBitSet(bitmap: Uint8Array, bit: number): boolean {
  return (bitmap[bit >> 3] & (1 << (bit & 7))) !== 0;
}

/** Counts the bits that are set in a 32-bit value. */
export function countBits(value: number): number {
  let count = 0;
  // Each step clears the lowest bit that is set.
  for (let rest = value; rest !== 0; rest &= rest - 1) count++;
  return count;
}
