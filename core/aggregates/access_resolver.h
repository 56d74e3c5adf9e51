// Works out what a sampled load or store touched, for the tables and filters that are about memory. An SPE
// record has the address but usually not the size, so the size comes from the instruction's opcode. The
// variable comes from the binary's symbols, and any other memory is named by perf's MMAP records. An image is
// a mapped binary or an anonymous region. Traits are bits that describe the operation, such as SVE or atomic,
// and a view is the set of mappings that a thread has during some interval.

#pragma once

#include "core/aggregates/resolved_sample.h"
#include "core/arch/memory_access.h"
#include "core/symbols/data_location.h"

namespace sightline {

class AccessResolver {
 public:
  /// `data_spaces` has the threads' mappings that are not executable. `images` has the binaries' code,
  /// which is read only if it `is_a64`.
  AccessResolver(AddressSpaces& data_spaces, Images& images, bool is_a64)
      : data_spaces_(data_spaces), images_(images), is_a64_(is_a64) {}

  /// Returns the size and kind of the access. The size is 1 byte if it is unknown.
  MemoryAccess describe(const ResolvedSample& sample) {
    MemoryAccess access = decode_instruction(sample);
    const uint32_t traits = record_traits(sample.record);
    // Only a plain SVE access is known to touch its whole vector. Nothing says which lanes of a predicated
    // access were active, or where a gather's other elements lie.
    if ((traits & (trait::kSve | trait::kGather | trait::kPredicated)) == trait::kSve) {
      access.size = sve_vector_bits(static_cast<uint8_t>(sample.record.get(kOperation))) / 8;
    }
    access.size = std::max(access.size, 1U);
    access.updates |= (traits & trait::kAtomic) != 0;
    return access;
  }

  /// Returns the variable or mapping at the sample's data address.
  DataLocation locate(const ResolvedSample& sample, const MemoryAccess& access) {
    if (sample.tid != tid_ || !data_view_.valid.contains(sample.mappings_time)) {
      tid_ = sample.tid;
      data_view_ = data_spaces_.view(tid_, sample.mappings_time);
    }
    DataLocation data = locate_data(sample.view, data_view_, images_, sample.record.data_address());
    // No mapping has the address, but the instruction uses the stack pointer as its base, so the data lies on
    // the stack.
    if (data.image == kUnknownImage && access.on_stack) data.object = DataLocation::kStack;
    return data;
  }

 private:
  /// Returns an access of size zero if the instruction's bytes are not available.
  MemoryAccess decode_instruction(const ResolvedSample& sample) {
    const Image* image = images_.find(sample.image);
    const uint64_t offset = sample.file_offset(images_);
    if (!is_a64_ || image == nullptr || offset >= image->code_size) return {};
    const ByteView code = images_.code(sample.image, offset);
    return code.size() >= sizeof(uint32_t) ? decode_access(load<uint32_t>(code.data())) : MemoryAccess{};
  }

  AddressSpaces& data_spaces_;
  Images& images_;
  bool is_a64_;
  /// The thread of the last sample, and its data mappings.
  int32_t tid_ = -1;
  ThreadView data_view_;
};

}  // namespace sightline
