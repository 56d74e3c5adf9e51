#pragma once

#include <vector>

#include "core/base/clock.h"
#include "core/base/flat_map.h"

namespace sightline {

struct TimelineBin {
  int32_t cpu = -1, tid = -1;
  Time time = 0;  ///< where the bin starts
  double weight = 0;

  static void columns(auto&& column) {
    column("cpu", &TimelineBin::cpu);
    column("tid", &TimelineBin::tid);
    column("time", &TimelineBin::time);
    column("weight", &TimelineBin::weight);
  }
};

/// Activity over time for each thread on each CPU.
///
/// Bins are aligned powers of two that double until `kBins` of them span the data. So the span need not be
/// known before decoding, and timelines merge exactly, in any order.
class Timeline {
 public:
  static constexpr unsigned kBinBits = 10;
  static constexpr uint64_t kBins = uint64_t{1} << kBinBits;

  explicit Timeline(unsigned min_shift = 0) : shift_(min_shift) {}

  uint32_t lane(int32_t cpu, int32_t tid);

  void add(uint32_t lane, Time time, uint64_t weight) {
    if (lane != open_lane_ || time >> shift_ != open_bin_) open(lane, time);
    open_weight_ += weight;
  }

  /// Bins are 2^shift nanoseconds wide.
  unsigned shift() const { return shift_; }
  /// Sorted by CPU, thread and time.
  std::vector<TimelineBin> bins();

 private:
  static constexpr uint32_t kNoLane = ~uint32_t{0};

  void open(uint32_t lane, Time time);
  void close();
  void widen(unsigned shift);
  uint64_t bin_of(uint64_t key) const;

  std::vector<TimelineBin> lanes_;
  FlatMap<uint32_t> lane_numbers_;
  FlatMap<uint64_t> weights_;  ///< by lane and the low bits of the bin, which tell bins apart within the span
  Time first_ = kForever, last_ = 0;
  unsigned shift_ = 0;
  uint32_t open_lane_ = kNoLane;
  uint64_t open_bin_ = 0, open_weight_ = 0;
};

}  // namespace sightline
