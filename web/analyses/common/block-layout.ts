// Says where the instructions of a traced block begin. A block is a run of instructions up to a branch, and the
// decoder gives only its size in bytes and its number of instructions. Those two suffice unless the block is
// Thumb code that mixes instructions of two and four bytes, which is then read from the binary.

import { lastIndexAtOrBefore } from "../../base/collections.ts";
import type { QueryContext } from "../../engine/index.ts";

export interface BlockLayout {
  /** The ID of the mapped binary, and the block's offset in that file. */
  image: number;
  offset: bigint;
  size: number;
  instructions: number;
  /** The distance in bytes from the block's start to each instruction, if their sizes differ. */
  starts?: Uint32Array;
}

/** Sets the `starts` of the blocks that need them. The other functions of this file rely on that. */
export async function readLayouts({ code }: QueryContext, blocks: readonly BlockLayout[]): Promise<void> {
  for (const block of blocks) {
    const { image, offset, size, instructions } = block;
    const hasMixedSizes = size !== 4 * instructions && size !== 2 * instructions;
    if (hasMixedSizes) block.starts = await code.thumbInstructionStarts(image, offset, offset + BigInt(size));
  }
}

/** Returns the size in bytes of the block's first `count` instructions. */
export function bytesIn({ size, instructions, starts }: BlockLayout, count: number): number {
  if (!starts) return (count * size) / instructions;
  return starts.at(count) ?? size;
}

/** Returns the file offset of the block's instruction number `index`, counted from 0. */
export function instructionOffset(block: BlockLayout, index: number): bigint {
  return block.offset + BigInt(bytesIn(block, index));
}

export function lastInstructionOffset(block: BlockLayout): bigint {
  return instructionOffset(block, block.instructions - 1);
}

/** Returns how many of the block's instructions begin before a file offset. */
export function instructionsBefore(block: BlockLayout, offset: bigint): number {
  const { size, instructions, starts } = block;
  const bytes = Math.max(0, Math.min(Number(offset - block.offset), size));
  if (starts) return lastIndexAtOrBefore(starts, (start) => start < bytes) + 1;
  return size ? Math.ceil((bytes * instructions) / size) : 0;
}
