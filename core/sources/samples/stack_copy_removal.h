// Rewrites a sample of `perf record --call-graph dwarf` for sharing. Its registers and its copy of the stack
// can hold private data, so they are replaced by the call chain that was unwound from them. The result is a
// valid PERF_RECORD_SAMPLE of the same event, which perf reads like one of `--call-graph fp`.

#pragma once

#include "core/base/records.h"
#include "core/sources/samples/stack_reader.h"

namespace sightline {

/// Returns the entries of a call chain from which StackReader reads the same stack again.
inline std::vector<uint64_t> encode_chain(const SampledStack& stack) {
  std::vector<uint64_t> entries;
  std::optional<CpuMode> mode;
  for (const CodeAddress& frame : stack.frames) {
    const bool begins_context = frame.mode != mode;
    mode = frame.mode;
    if (begins_context) {
      entries.push_back(frame.mode == CpuMode::kKernel ? chain_context::kKernel : chain_context::kUser);
    }
    // The first entry after a marker is the address at which that context was interrupted. The others are
    // return addresses, from which StackReader has subtracted one to get an address inside the call.
    entries.push_back(begins_context ? frame.address : frame.address + 1);
  }
  // A marker without addresses means nothing to perf. It tells Sightline that callers are missing.
  if (stack.truncation && mode == CpuMode::kUser) entries.push_back(chain_context::kUser);
  return entries;
}

/// Appends the rewritten record to `out`. `sample` was parsed from `record`, is not damaged, and is of an
/// `event` that has PERF_SAMPLE_STACK_USER.
inline void append_without_stack_copy(Bytes& out, ByteView record, const EventAttribute& event,
                                      const SampleRecord& sample, const SampledStack& stack) {
  const size_t start = out.size();
  const uint8_t* copied_until = record.data();
  const auto copy_until = [&](const uint8_t* end) { out.insert(out.end(), copied_until, end); };

  const std::vector<uint64_t> chain = encode_chain(stack);
  // A record's size has 16 bits, and up to two words replace `user_state_fields`, the registers and the stack
  // copy. The old chain stays if the new one might not fit. It also stays in a guest's sample, since
  // `encode_chain` has no markers for guests. The private fields are removed either way.
  const bool fits = chain.size() * sizeof(uint64_t) + record.size() - sample.user_state_fields.size() <
                    UINT16_MAX - 2 * sizeof(uint64_t);
  if (event.has(sample_field::kCallchain) && sample.mode != CpuMode::kGuest && fits) {
    // The entries of the old chain follow their count.
    copy_until(sample.chain.data() - sizeof(uint64_t));
    append_record(out, uint64_t{chain.size()});
    append_records(out, chain);
    copied_until = sample.chain.data() + sample.chain.size();
  }
  copy_until(sample.user_state_fields.data());
  // These are the ABI of no registers, and the size of an empty stack copy.
  if (event.has(sample_field::kRegsUser)) append_record(out, uint64_t{0});
  append_record(out, uint64_t{0});
  copied_until = sample.user_state_fields.data() + sample.user_state_fields.size();
  copy_until(record.data() + record.size());

  auto header = load<RecordHeader>(record.data());
  header.size = static_cast<uint16_t>(out.size() - start);
  std::memcpy(&out[start], &header, sizeof header);
}

}  // namespace sightline
