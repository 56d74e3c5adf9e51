#pragma once

#include "core/spe/record.h"

namespace sightline {

/// Where a load's data came from. The order is that of LEVELS in web/engine.
enum class MemoryLevel : uint8_t { kUnknown, kL1, kL2, kL3, kPeer, kDram, kRemote, kIo };
constexpr size_t kMemoryLevels = 8;

/// What one CPU model means by its data-source values.
class DataSources {
 public:
  explicit DataSources(uint32_t midr);

  /// Without the model's table, levels come from the event bits, which cannot tell a peer's cache.
  bool is_known() const { return is_known_; }

  MemoryLevel level_of(const SpeRecord& record) const {
    if (record.operation() != Operation::kLoad) return MemoryLevel::kUnknown;
    const uint64_t source = record.fields[kDataSource];
    if (record.has(kDataSource) && source < levels_.size() && levels_[source] != MemoryLevel::kUnknown)
      return levels_[source];
    return level_by_events(record.get(kEvents));
  }

 private:
  static MemoryLevel level_by_events(uint64_t events);

  std::array<MemoryLevel, 32> levels_{};
  bool is_known_ = true;
};

}  // namespace sightline
