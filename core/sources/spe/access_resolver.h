// Works out what a sampled load or store touched. An SPE record has only the address, so the size comes from
// the instruction's opcode, and the variable or mapping from perf's records of the thread's data mappings. An
// image is a mapped binary or an anonymous region.

#pragma once

#include "core/arch/memory_access.h"
#include "core/sources/spe/resolved_sample.h"
#include "core/symbols/data_location.h"

namespace sightline {

class AccessResolver {
 public:
  AccessResolver(AddressSpaces& data_spaces, Images& images) : data_spaces_(data_spaces), images_(images) {}

  /// Returns the size and kind of the access. The size is 1 if nothing tells it.
  MemoryAccess describe(const ResolvedSample& sample) {
    MemoryAccess access = decode_instruction(sample);
    const uint32_t traits = record_traits(sample.record);
    // Only a plain SVE access is known to touch its whole vector. Nothing says which lanes of a predicated
    // one were active, or where a gather's other elements lie.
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
    // No mapping has the address, but the instruction shows that it lies on the stack.
    if (data.image == kUnknownImage && access.on_stack) data.object = DataLocation::kStack;
    return data;
  }

 private:
  MemoryAccess decode_instruction(const ResolvedSample& sample) {
    const Image* image = images_.find(sample.image);
    const uint64_t offset = sample.file_offset(images_);
    if (image == nullptr || offset >= image->code_size) return {};
    const ByteView code = images_.code(sample.image, offset);
    return code.size() >= sizeof(uint32_t) ? decode_access(load<uint32_t>(code.data())) : MemoryAccess{};
  }

  AddressSpaces& data_spaces_;
  Images& images_;
  /// The thread of the last sample, and its data mappings.
  int32_t tid_ = -1;
  ThreadView data_view_;
};

}  // namespace sightline
