// Removes the copy of the user stack from a sample, so that a capture can be shared. With `--call-graph
// dwarf`, each sample holds raw stack memory, which can include local variables, the command line and the
// environment. The order of a sample's fields is described under PERF_RECORD_SAMPLE in
// include/uapi/linux/perf_event.h.

import { bitField64, countBits } from "../base/bits.ts";
import { FieldReader, tryParse } from "../io/fields.ts";
import { type Attribute, BranchSample, bytesOfWords, Sample } from "./event-attr.ts";
import { readSampleStart, skipReadFormat } from "./samples.ts";

/** The size of `struct perf_branch_entry`. */
const BRANCH_ENTRY_BYTES = 24;

export const copiesStacks = ({ sampleType }: Attribute): boolean => (sampleType & Sample.STACK_USER) !== 0;

function skipBranchStack(body: FieldReader, branchSampleType: number): void {
  const entries = body.u64AsNumber();
  body.skip(bytesOfWords(branchSampleType & BranchSample.HW_INDEX));
  body.skip(entries * (BRANCH_ENTRY_BYTES + bytesOfWords(branchSampleType & BranchSample.COUNTERS)));
}

function skipUserRegisters(body: FieldReader, registerMask: bigint): void {
  // The ABI is PERF_SAMPLE_REGS_ABI_NONE, zero, if the sample has no user context.
  const abi = body.u64AsNumber();
  if (abi === 0) return;
  const registers = countBits(bitField64(registerMask, 31, 0)) + countBits(bitField64(registerMask, 63, 32));
  body.skip(8 * registers);
}

function skipToUserStack(attribute: Attribute, body: FieldReader): void {
  const { sampleType } = attribute;
  readSampleStart(sampleType, body);
  if (sampleType & Sample.PERIOD) body.skip(8);
  if (sampleType & Sample.READ) skipReadFormat(body, attribute.readFormat);
  if (sampleType & Sample.CALLCHAIN) body.skip(8 * body.u64AsNumber());
  if (sampleType & Sample.RAW) body.skip(body.u32());
  if (sampleType & Sample.BRANCH_STACK) skipBranchStack(body, attribute.branchSampleType);
  if (sampleType & Sample.REGS_USER) skipUserRegisters(body, attribute.sampleRegsUser);
}

/** Returns a sample's body, in chunks, with its stack copy emptied, or undefined if the body is malformed. */
export function removeStackCopy(attribute: Attribute, body: Uint8Array): Uint8Array[] | undefined {
  const fields = FieldReader.of(body);
  if (!tryParse(() => skipToUserStack(attribute, fields))) return undefined;
  const before = body.subarray(0, body.length - fields.remaining);

  const isWhole = tryParse(() => {
    const size = fields.u64AsNumber();
    // A copy that is not empty is followed by `dyn_size`, which says how much of it is in use.
    if (size) fields.skip(size + 8);
  });
  if (!isWhole) return undefined;
  const sizeOfZero = new Uint8Array(8);
  return [before, sizeOfZero, fields.bytes(fields.remaining)];
}
