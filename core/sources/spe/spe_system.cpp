#include "core/sources/spe/spe_system.h"

namespace sightline {

SpeSystem::SpeSystem(const std::vector<CpuModel>& models, std::vector<Switch> switches, bool shares_clock)
    : switches_(std::move(switches)), shares_clock_(shares_clock) {
  for (const CpuModel& model : models) sources_.try_emplace(model.cpu, model.midr);
  sources_.try_emplace(-1, 0);
  std::ranges::stable_sort(switches_, {}, [](const Switch& at) { return std::pair(at.cpu, at.time); });
}

const DataSources& SpeSystem::data_sources(int32_t cpu) const {
  const auto found = sources_.find(cpu);
  return found != sources_.end() ? found->second : sources_.at(-1);
}

SpeSystem::Tenure SpeSystem::tenure(int32_t cpu, Time time) const {
  const auto own = std::ranges::equal_range(switches_, cpu, {}, &Switch::cpu);
  const auto next = std::ranges::upper_bound(own, time, {}, &Switch::time);
  const Time until = next == own.end() ? kForever : next->time;
  return next == own.begin() ? Tenure{-1, {0, until}} : Tenure{next[-1].tid, {next[-1].time, until}};
}

}  // namespace sightline
