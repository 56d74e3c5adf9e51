#include "core/arch/data_sources.h"

#include <initializer_list>

namespace sightline {
namespace {

constexpr uint32_t model(uint32_t implementer, uint32_t part) { return implementer << 12 | part; }

constexpr uint32_t kArm = 0x41, kHiSilicon = 0x48, kNvidia = 0x4e, kAmpere = 0xc0;

constexpr std::array kCommonEncoding{
    model(kArm, 0xd0c),    model(kArm, 0xd49),                      // Neoverse N1, N2
    model(kArm, 0xd8e),                                             // Neoverse N3
    model(kArm, 0xd40),    model(kArm, 0xd4f), model(kArm, 0xd84),  // Neoverse V1, V2, V3
    model(kArm, 0xd83),                                             // Neoverse V3AE
    model(kArm, 0xd4b),    model(kArm, 0xd4d),                      // Cortex-A78C, A715
    model(kArm, 0xd81),    model(kArm, 0xd89), model(kArm, 0xd87),  // Cortex-A720, A720AE, A725
    model(kArm, 0xd44),    model(kArm, 0xd4c), model(kArm, 0xd4e),  // Cortex-X1, X1C, X3
    model(kArm, 0xd82),    model(kArm, 0xd85),                      // Cortex-X4, X925
    model(kNvidia, 0x010),                                          // Olympus
};

}  // namespace

DataSources::DataSources(uint32_t midr) {
  using enum MemoryLevel;
  using Values = std::initializer_list<uint8_t>;
  const auto define = [&](Values l1, Values l2, Values l3, Values peer, Values dram, Values remote,
                          Values io) {
    for (const auto& [level, values] : {std::pair{kL1, l1},
                                        {kL2, l2},
                                        {kL3, l3},
                                        {kPeer, peer},
                                        {kDram, dram},
                                        {kRemote, remote},
                                        {kIo, io}}) {
      for (const uint8_t value : values) levels_[value] = level;
    }
  };
  // These are the values that perf's util/arm-spe.c marks as a snoop of a peer or a hit on a modified line.
  const auto define_peers = [&](Values values) {
    for (const uint8_t value : values) peer_sources_ |= uint64_t{1} << value;
  };
  const uint32_t cpu = model(bits(midr, 31, 24), bits(midr, 15, 4));
  if (std::ranges::count(kCommonEncoding, cpu) != 0) {
    define({0}, {8}, {11}, {9, 10, 12}, {14}, {13}, {});
    define_peers({9, 10, 12, 13});
  } else if (cpu == model(kAmpere, 0xac4)) {
    define({8}, {9}, {3}, {0}, {7}, {5}, {});
    define_peers({0, 5});
  } else if (cpu == model(kHiSilicon, 0xd06)) {  // HIP12
    define({18}, {16, 17}, {2, 3}, {0, 1, 4, 5}, {8}, {6, 7, 9}, {13});
    define_peers({0, 1, 3, 4, 5, 6, 7, 17});
  } else {
    is_known_ = false;
  }
}

LineTransfer DataSources::transfer_of(const SpeRecord& record) const {
  const uint64_t events = record.get(kEvents);
  const bool is_snooped = bit(events, spe_event::kDataSnooped);
  const bool is_load = record.operation() == Operation::kLoad;
  if (is_load && is_snooped) return LineTransfer::kFromPeer;
  const auto source = static_cast<unsigned>(std::min<uint64_t>(record.get(kDataSource), levels_.size() - 1));
  if (is_load && record.has(kDataSource) && levels_[source] != MemoryLevel::kUnknown)
    return bit(peer_sources_, source) ? LineTransfer::kFromPeer : LineTransfer::kNone;
  const MemoryLevel level = level_by_events(events);
  const bool is_probable = is_snooped || level == MemoryLevel::kL3 || level == MemoryLevel::kRemote;
  return is_probable ? LineTransfer::kProbable : LineTransfer::kNone;
}

MemoryLevel DataSources::level_by_events(uint64_t events) {
  using namespace spe_event;
  if (bit(events, kRemote)) return MemoryLevel::kRemote;
  if (bit(events, kLastLevelMiss)) return MemoryLevel::kDram;
  if (bit(events, kL1Access) && !bit(events, kL1Refill)) return MemoryLevel::kL1;
  if (bit(events, kL2Access) && !bit(events, kL2Miss)) return MemoryLevel::kL2;
  if (bit(events, kLastLevelAccess)) return MemoryLevel::kL3;
  return bit(events, kL1Refill) && !bit(events, kL2Miss) ? MemoryLevel::kL2 : MemoryLevel::kUnknown;
}

}  // namespace sightline
