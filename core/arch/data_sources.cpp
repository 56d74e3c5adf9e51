// What each CPU model means by the values of the Data Source packet of Arm's Statistical Profiling Extension
// (SPE), which says where a load's data came from. The values are named after the enums in perf's
// util/arm-spe-decoder/arm-spe-decoder.h.
//
// The SPE decoder has one DataSources for each CPU, and asks it about each sampled load. A peer is another
// CPU core's cache, and remote means another socket. `levels_` maps each value to a level of the memory
// hierarchy, and `peer_sources_` has a bit for each value that stands for a peer, in this socket or another.
// For a model that is not listed here, every level stays kUnknown, and only the sample's events are used.

#include "core/arch/data_sources.h"

namespace sightline {
namespace {

/// Identifies a CPU model by the fields Implementer and PartNum (12 bits) of its Main ID Register, MIDR_EL1.
constexpr uint32_t model(uint32_t implementer, uint32_t part) { return implementer << 12 | part; }

constexpr uint32_t kArm = 0x41, kHiSilicon = 0x48, kNvidia = 0x4e, kAmpere = 0xc0;
constexpr uint32_t kAmpereOneA = model(kAmpere, 0xac4);
constexpr uint32_t kHiSiliconHip12 = model(kHiSilicon, 0xd06);

constexpr std::array kModelsWithCommonEncoding{
    model(kArm, 0xd0c),     // Neoverse N1
    model(kArm, 0xd49),     // Neoverse N2
    model(kArm, 0xd8e),     // Neoverse N3
    model(kArm, 0xd40),     // Neoverse V1
    model(kArm, 0xd4f),     // Neoverse V2
    model(kArm, 0xd84),     // Neoverse V3
    model(kArm, 0xd83),     // Neoverse V3AE
    model(kArm, 0xd4b),     // Cortex-A78C
    model(kArm, 0xd4d),     // Cortex-A715
    model(kArm, 0xd81),     // Cortex-A720
    model(kArm, 0xd89),     // Cortex-A720AE
    model(kArm, 0xd87),     // Cortex-A725
    model(kArm, 0xd44),     // Cortex-X1
    model(kArm, 0xd4c),     // Cortex-X1C
    model(kArm, 0xd4e),     // Cortex-X3
    model(kArm, 0xd82),     // Cortex-X4
    model(kArm, 0xd85),     // Cortex-X925
    model(kNvidia, 0x010),  // Olympus
};

}  // namespace

DataSources::DataSources(uint32_t midr) {
  const uint32_t cpu = model(bits(midr, 31, 24), bits(midr, 15, 4));
  if (std::ranges::count(kModelsWithCommonEncoding, cpu) != 0) {
    define_common_encoding();
  } else if (cpu == kAmpereOneA) {
    define_ampere_one_encoding();
  } else if (cpu == kHiSiliconHip12) {
    define_hisilicon_encoding();
  } else {
    is_known_ = false;
  }
}

/// An ordinary sample (PERF_RECORD_SAMPLE) is converted to an SPE record whose data source is the value of a
/// MemoryLevel, so each such value maps to itself. One more value, kRemotePeer, stands for the cache of a
/// core in another socket. The MIDR 0 matches no model, and so gives empty tables to start from.
DataSources DataSources::of_ordinary_samples() {
  DataSources sources(/*midr=*/0);
  for (uint8_t level = 0; level < kMemoryLevelCount; ++level)
    sources.define_level(MemoryLevel{level}, {level});
  sources.define_level(MemoryLevel::kRemote, {kRemotePeer});
  sources.define_peers({static_cast<uint8_t>(MemoryLevel::kPeer), kRemotePeer});
  return sources;
}

/// The values are perf's `enum arm_spe_common_data_source`.
void DataSources::define_common_encoding() {
  constexpr uint8_t kL1d = 0x0, kL2 = 0x8, kPeerCore = 0x9, kLocalCluster = 0xa, kSystemCache = 0xb,
                    kPeerCluster = 0xc, kRemote = 0xd, kDram = 0xe;
  define_level(MemoryLevel::kL1, {kL1d});
  define_level(MemoryLevel::kL2, {kL2});
  define_level(MemoryLevel::kL3, {kSystemCache});
  define_level(MemoryLevel::kPeer, {kPeerCore, kLocalCluster, kPeerCluster});
  define_level(MemoryLevel::kDram, {kDram});
  define_level(MemoryLevel::kRemote, {kRemote});
  define_peers({kPeerCore, kLocalCluster, kPeerCluster, kRemote});
}

/// The values are perf's `enum arm_spe_ampereone_data_source`.
void DataSources::define_ampere_one_encoding() {
  constexpr uint8_t kLocalChipCacheOrDevice = 0x0, kSystemLevelCache = 0x3, kRemoteChipCache = 0x5,
                    kDdr = 0x7, kL1d = 0x8, kL2d = 0x9;
  define_level(MemoryLevel::kL1, {kL1d});
  define_level(MemoryLevel::kL2, {kL2d});
  define_level(MemoryLevel::kL3, {kSystemLevelCache});
  define_level(MemoryLevel::kPeer, {kLocalChipCacheOrDevice});
  define_level(MemoryLevel::kDram, {kDdr});
  define_level(MemoryLevel::kRemote, {kRemoteChipCache});
  define_peers({kLocalChipCacheOrDevice, kRemoteChipCache});
}

/// The values are perf's `enum arm_spe_hisi_hip_data_source`. HITM is a hit on a modified line.
void DataSources::define_hisilicon_encoding() {
  constexpr uint8_t kPeerCpu = 0, kPeerCpuHitm = 1, kL3 = 2, kL3Hitm = 3, kPeerCluster = 4,
                    kPeerClusterHitm = 5, kRemoteSocket = 6, kRemoteSocketHitm = 7, kLocalMemory = 8,
                    kRemoteMemory = 9, kNonCacheableOrDevice = 13, kL2 = 16, kL2Hitm = 17, kL1 = 18;
  define_level(MemoryLevel::kL1, {kL1});
  define_level(MemoryLevel::kL2, {kL2, kL2Hitm});
  define_level(MemoryLevel::kL3, {kL3, kL3Hitm});
  define_level(MemoryLevel::kPeer, {kPeerCpu, kPeerCpuHitm, kPeerCluster, kPeerClusterHitm});
  define_level(MemoryLevel::kDram, {kLocalMemory});
  define_level(MemoryLevel::kRemote, {kRemoteSocket, kRemoteSocketHitm, kRemoteMemory});
  define_level(MemoryLevel::kIo, {kNonCacheableOrDevice});
  define_peers({kPeerCpu, kPeerCpuHitm, kL3Hitm, kPeerCluster, kPeerClusterHitm, kRemoteSocket,
                kRemoteSocketHitm, kL2Hitm});
}

void DataSources::define_level(MemoryLevel level, std::initializer_list<uint8_t> sources) {
  for (const uint8_t source : sources) levels_[source] = level;
}

void DataSources::define_peers(std::initializer_list<uint8_t> sources) {
  for (const uint8_t source : sources) peer_sources_ |= uint64_t{1} << source;
}

/// Says whether the sample shows its cache line moving between cores. A load proves such a move by the event
/// "data snooped" or by its data source. For other operations, and for a load without a known data source,
/// the events can only make a move probable.
LineTransfer DataSources::line_transfer(const SpeRecord& record) const {
  const uint64_t events = record.get(kEvents);
  const bool is_snooped = bit(events, spe_event::kDataSnooped);
  const bool is_load = record.operation() == Operation::kLoad;
  if (is_load && is_snooped) return LineTransfer::kFromPeer;

  const unsigned source = table_index(record);
  if (is_load && record.has(kDataSource) && levels_[source] != MemoryLevel::kUnknown) {
    return bit(peer_sources_, source) ? LineTransfer::kFromPeer : LineTransfer::kNone;
  }

  const MemoryLevel level = level_by_events(events);
  const bool is_probable = is_snooped || level == MemoryLevel::kL3 || level == MemoryLevel::kRemote;
  return is_probable ? LineTransfer::kProbable : LineTransfer::kNone;
}

/// Estimates the level from the Events packet, for a load whose data source is absent or not understood.
MemoryLevel DataSources::level_by_events(uint64_t events) {
  using namespace spe_event;
  if (bit(events, kRemote)) return MemoryLevel::kRemote;
  if (bit(events, kLastLevelMiss)) return MemoryLevel::kDram;
  if (bit(events, kL1Access) && !bit(events, kL1Refill)) return MemoryLevel::kL1;
  if (bit(events, kL2Access) && !bit(events, kL2Miss)) return MemoryLevel::kL2;
  if (bit(events, kLastLevelAccess)) return MemoryLevel::kL3;
  // An L1 miss with no sign of having gone any further is taken to have hit in L2.
  return bit(events, kL1Refill) && !bit(events, kL2Miss) ? MemoryLevel::kL2 : MemoryLevel::kUnknown;
}

}  // namespace sightline
