#pragma once

#include <map>

#include "core/arch/data_sources.h"
#include "core/symbols/address_spaces.h"

namespace sightline {

struct CpuModel {
  int32_t cpu = -1;  ///< -1 for every CPU that has no row of its own
  uint32_t midr = 0;

  static void columns(auto&& column) {
    column("cpu", &CpuModel::cpu);
    column("midr", &CpuModel::midr);
  }
};

/// From `time` on, `tid` runs on `cpu`.
struct Switch {
  int32_t cpu = -1;
  Time time = 0;
  int32_t tid = -1;

  static void columns(auto&& column) {
    column("cpu", &Switch::cpu);
    column("time", &Switch::time);
    column("tid", &Switch::tid);
  }
};

/// What SPE records do not say themselves: the models of the CPUs, and who ran on them when.
class SpeSystem {
 public:
  struct Tenure {
    int32_t tid = -1;
    Interval during{0, 0};
  };

  SpeSystem(const std::vector<CpuModel>& models, std::vector<Switch> switches, bool shares_clock = true);

  /// Whether SPE's timestamps are on the clock of perf's other records. `perf record -k` gives those another.
  bool shares_clock() const { return shares_clock_; }
  const DataSources& data_sources(int32_t cpu) const;
  Tenure tenure(int32_t cpu, Time time) const;

 private:
  std::map<int32_t, DataSources> sources_;
  std::vector<Switch> switches_;
  bool shares_clock_;
};

}  // namespace sightline
