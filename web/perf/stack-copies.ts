/** With `--call-graph dwarf`, each sample holds raw stack memory: local variables, the command line, the environment. */
import { Fields, parsesWhole } from "../io/fields.ts";
import { type Attribute, Branch, Sample } from "./events.ts";
import { skipCounts } from "./samples.ts";

const WORDS_BEFORE_READ = [
  Sample.IDENTIFIER,
  Sample.IP,
  Sample.TID,
  Sample.TIME,
  Sample.ADDR,
  Sample.ID,
  Sample.STREAM_ID,
  Sample.CPU,
  Sample.PERIOD,
];
const BRANCH_ENTRY_BYTES = 24;

export const copiesStacks = ({ sampleType }: Attribute): boolean => (sampleType & Sample.STACK_USER) !== 0;

/** The order is that of PERF_RECORD_SAMPLE in perf_event.h. */
function skipToStack({ sampleType, readFormat, branchType, userRegisters }: Attribute, body: Fields): void {
  body.skip(8 * WORDS_BEFORE_READ.filter((bit) => sampleType & bit).length);
  if (sampleType & Sample.READ) skipCounts(body, readFormat);
  if (sampleType & Sample.CALLCHAIN) body.skip(8 * body.size());
  if (sampleType & Sample.RAW) body.skip(body.u32());
  if (sampleType & Sample.BRANCH_STACK) {
    const entries = body.size();
    if (branchType & Branch.HW_INDEX) body.skip(8);
    body.skip(entries * (BRANCH_ENTRY_BYTES + (branchType & Branch.COUNTERS ? 8 : 0)));
  }
  const hasRegisters = sampleType & Sample.REGS_USER && body.size() !== 0;
  if (hasRegisters) body.skip(8 * userRegisters.toString(2).replaceAll("0", "").length);
}

/** The parts of a sample's body with a stack copy of no size, or nothing if the body makes no sense. */
export function withoutStack(attribute: Attribute, body: Uint8Array): Uint8Array[] | undefined {
  const fields = Fields.of(body);
  let start = 0;
  const isWhole = parsesWhole(() => {
    skipToStack(attribute, fields);
    start = body.length - fields.remaining;
    const size = fields.size();
    // A copy is followed by how much of it is in use.
    if (size) fields.skip(size + 8);
  });
  if (!isWhole) return undefined;
  return [body.subarray(0, start), new Uint8Array(8), body.subarray(body.length - fields.remaining)];
}
