#pragma once

#include "core/arch/spe_record.h"

namespace sightline {

/// Where a load's data came from. The order is that of LEVELS in web/engine.
enum class MemoryLevel : uint8_t { kUnknown, kL1, kL2, kL3, kPeer, kDram, kRemote, kIo };
constexpr size_t kMemoryLevels = 8;

/// What a sample says about its cache line having moved from one core to another.
enum class LineTransfer : uint8_t {
  kNone,
  /// The data came from beyond the core's own caches and not from DRAM, and no data source says more.
  kProbable,
  /// The data came from another core's cache.
  kFromPeer,
};

/// What one CPU model means by its data-source values.
class DataSources {
 public:
  explicit DataSources(uint32_t midr);

  /// Without the model's table, levels come from the event bits, which cannot tell a peer's cache.
  bool is_known() const { return is_known_; }

  MemoryLevel level_of(const SpeRecord& record) const {
    // Loads come at random among the other operations, so this takes no branch on that.
    const auto is_load = static_cast<unsigned>(record.operation() == Operation::kLoad);
    const uint64_t source = std::min<uint64_t>(record.get(kDataSource), levels_.size() - 1);
    const unsigned level = static_cast<unsigned>(levels_[static_cast<size_t>(source)]) *
                           (is_load & bits(record.present, kDataSource, kDataSource));
    return level < is_load ? level_by_events(record.get(kEvents)) : static_cast<MemoryLevel>(level);
  }

  LineTransfer transfer_of(const SpeRecord& record) const;

 private:
  static MemoryLevel level_by_events(uint64_t events);

  /// The last is unknown, and stands for all higher values.
  std::array<MemoryLevel, 33> levels_{};
  /// A bit for each value that stands for another core's cache, in this socket or another.
  uint64_t peer_sources_ = 0;
  bool is_known_ = true;
};

}  // namespace sightline
