// Tells where the data of a load came from, given its record from Arm's Statistical Profiling Extension
// (SPE). The architecture leaves the values of the Data Source packet to each CPU model, so DataSources has a
// table for each model that perf knows. For other models it judges by the record's Events packet. The reports
// on memory levels and on contention for cache lines build on the answers.

#pragma once

#include <initializer_list>

#include "core/arch/spe_record.h"

namespace sightline {

/// Where a load's data came from. kPeer is another core's cache, and kRemote another socket. TypeScript
/// receives these values, so their order matters.
enum class MemoryLevel : uint8_t { kUnknown, kL1, kL2, kL3, kPeer, kDram, kRemote, kIo };
constexpr size_t kMemoryLevelCount = 8;

/// What a sample says about its cache line having moved from one core to another.
enum class LineTransfer : uint8_t {
  kNone,
  /// The events show a snoop, a hit in the last-level cache or an access to another socket, but nothing
  /// proves that another core had the line.
  kProbable,
  /// The data came from another core's cache.
  kFromPeer,
};

/// Interprets the SPE records of one CPU model.
class DataSources {
 public:
  /// `midr` is the CPU's Main ID Register, MIDR_EL1.
  explicit DataSources(uint32_t midr);

  /// Interprets the records that are made from ordinary samples. Their data source is the value of a
  /// MemoryLevel, or kRemotePeer for the cache of a core in another socket.
  static DataSources of_ordinary_samples();
  static constexpr uint8_t kRemotePeer = kMemoryLevelCount;

  /// Whether there is a table for the model. The events alone cannot tell that data came from a peer's cache.
  bool is_known() const { return is_known_; }

  /// Returns the cache or memory that served a load, or kUnknown for any other operation.
  MemoryLevel memory_level(const SpeRecord& record) const {
    // Loads come at random among the other operations, so a branch on `is_load` would often be mispredicted.
    // Multiplying by 0 or 1 avoids that branch.
    const auto is_load = static_cast<unsigned>(record.operation() == Operation::kLoad);
    const unsigned has_source = bits(record.present, kDataSource, kDataSource);
    const unsigned level = static_cast<unsigned>(levels_[table_index(record)]) * (is_load & has_source);
    // `level` is 0, which is kUnknown, unless the record is a load with a known source. So the comparison
    // holds only if `is_load` is 1 and `level` is 0.
    const bool is_load_of_unknown_level = level < is_load;
    return is_load_of_unknown_level ? level_by_events(record.get(kEvents)) : static_cast<MemoryLevel>(level);
  }

  LineTransfer line_transfer(const SpeRecord& record) const;

 private:
  /// The last index of `levels_`. That entry stays kUnknown, and stands for all higher values of the Data
  /// Source packet too.
  static constexpr uint64_t kMaxSource = 32;

  static unsigned table_index(const SpeRecord& record) {
    return static_cast<unsigned>(std::min(record.get(kDataSource), kMaxSource));
  }
  static MemoryLevel level_by_events(uint64_t events);

  void define_level(MemoryLevel level, std::initializer_list<uint8_t> sources);
  /// Marks the values that perf's util/arm-spe.c reports as a snoop of a peer or a hit on a modified line.
  void define_peers(std::initializer_list<uint8_t> sources);
  void define_common_encoding();
  void define_ampere_one_encoding();
  void define_hisilicon_encoding();

  /// The level for each value of the Data Source packet.
  std::array<MemoryLevel, kMaxSource + 1> levels_{};
  /// This has a bit for each value that stands for another core's cache, in this socket or another.
  uint64_t peer_sources_ = 0;
  bool is_known_ = true;
};

}  // namespace sightline
