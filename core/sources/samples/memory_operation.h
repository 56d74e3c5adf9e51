// Describes the load or store of an ordinary sample (of `perf mem record`, or `perf record -d`) in the form
// of an SPE record. The tables and filters about memory are written for that form, and so serve both kinds of
// sample. The bit fields are those of `union perf_mem_data_src` in include/uapi/linux/perf_event.h.

#pragma once

#include "core/arch/data_sources.h"
#include "core/sources/samples/sample_record.h"

namespace sightline {

/// Returns the level that `mem_lvl_num` names or, on older kernels, the bits of `mem_lvl`.
constexpr MemoryLevel level_without_snoop(uint64_t source) {
  using enum MemoryLevel;
  // The numbers are: none, L1, L2, L3, L4, L2's miss buffer, a memory-side cache, L0, uncached, CXL, I/O, any
  // cache, L1's fill buffer, RAM, persistent memory, and not available.
  constexpr std::array kByNumber{kUnknown, kL1,   kL2, kL3,      kL3, kL2,   kL3,   kL1,
                                 kIo,      kDram, kIo, kUnknown, kL1, kDram, kDram, kUnknown};
  // From bit 3 on, the bits are: L1, its fill buffer, L2, L3, RAM, four kinds of remote, I/O and uncached.
  constexpr std::array kByBit{kL1, kL1, kL2, kL3, kDram, kRemote, kRemote, kRemote, kRemote, kIo, kIo};
  constexpr unsigned kHitBit = 1, kMissBit = 2, kFirstLevelBit = 3;
  const uint32_t level_bits = bits(source, 18, 5);
  // A miss at some level does not say where the data did come from.
  if (bit(level_bits, kMissBit) && !bit(level_bits, kHitBit)) return kUnknown;
  const MemoryLevel numbered = kByNumber[bits(source, 36, 33)];
  const uint32_t levels = level_bits >> kFirstLevelBit;
  if (numbered != kUnknown || levels == 0) return numbered;
  return kByBit[static_cast<size_t>(std::countr_zero(levels))];
}

/// Returns the value of the Data Source packet that `DataSources::of_ordinary_samples` understands.
constexpr uint8_t data_source_packet(uint64_t source) {
  // These are PERF_MEM_SNOOP_HITM and PERF_MEM_SNOOPX_PEER, then `mem_remote` and PERF_MEM_HOPS_0, which
  // stands for another core of the same node.
  const bool is_from_peer = bit(source, 23) || bit(source, 39);
  const bool is_other_core = bit(source, 37) && bits(source, 45, 43) == 1;
  const MemoryLevel level = level_without_snoop(source);
  const bool is_remote = (bit(source, 37) && !is_other_core) || level == MemoryLevel::kRemote;
  if (is_remote) return is_from_peer ? DataSources::kRemotePeer : static_cast<uint8_t>(MemoryLevel::kRemote);
  return static_cast<uint8_t>(is_from_peer || is_other_core ? MemoryLevel::kPeer : level);
}

inline SpeRecord as_spe_record(const SampleRecord& sample) {
  SpeRecord record;
  const auto set = [&](SpeField field, uint64_t value) {
    record.present |= 1U << field;
    record.fields[field] = value;
  };
  // The kernel writes zero for an address or a weight that it does not know.
  if (sample.data_address != 0) set(kDataVirtual, sample.data_address);
  if (sample.physical_address != 0) set(kDataPhysical, sample.physical_address);
  if (sample.weight != 0) set(kLatency, std::min<uint64_t>(sample.weight, UINT16_MAX));

  const uint64_t source = sample.data_source;
  const bool is_load = bit(source, 1), is_store = bit(source, 2), is_locked = bit(source, 25);
  if (!is_load && !is_store) return record;
  // In an Operation Type packet, bit 0 marks a store, and bits 2 and 1 together an atomic access.
  constexpr uint64_t kStore = 0b001, kAtomic = 0b110;
  set(kOperation,
      spe_class::kLoadOrStore << spe_class::kShift | (is_store ? kStore : 0) | (is_locked ? kAtomic : 0));
  set(kDataSource, data_source_packet(source));
  // These are PERF_MEM_TLB_MISS and PERF_MEM_TLB_WK.
  const bool walks_tables = bit(source, 28) || bit(source, 31);
  set(kEvents, uint64_t{1} << spe_event::kRetired | uint64_t{walks_tables} << spe_event::kTlbWalk);
  return record;
}

}  // namespace sightline
