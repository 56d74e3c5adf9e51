// Looks up what SPE samples do not say themselves: the model of the CPU that wrote them, and which thread ran
// on that CPU at a given time, according to perf's context switch records. The SPE decoder needs the model,
// which `midr` (the Main ID Register) gives, to interpret a sample's Data Source packet. It needs the
// switches for samples that do not name their thread.

#include "core/sources/spe/spe_system.h"

namespace sightline {

SpeSystem::SpeSystem(const std::vector<CpuModel>& models, std::vector<ContextSwitch> switches,
                     bool shares_clock)
    : switches_(std::move(switches)), shares_clock_(shares_clock) {
  for (const CpuModel& model : models) data_sources_by_cpu_.try_emplace(model.cpu, model.midr);
  // Unless the capture says otherwise, any other CPU is of an unknown model.
  data_sources_by_cpu_.try_emplace(CpuModel::kAnyCpu, /*midr=*/0);
  std::ranges::stable_sort(switches_, {},
                           [](const ContextSwitch& each) { return std::pair(each.cpu, each.time); });
}

const DataSources& SpeSystem::data_sources(int32_t cpu) const {
  const auto found = data_sources_by_cpu_.find(cpu);
  return found != data_sources_by_cpu_.end() ? found->second : data_sources_by_cpu_.at(CpuModel::kAnyCpu);
}

/// Returns the thread, or -1 before the CPU's first switch, and the interval between the switches around
/// `time`.
SpeSystem::ScheduledThread SpeSystem::scheduled_thread(int32_t cpu, Time time) const {
  const auto switches = std::ranges::equal_range(switches_, cpu, {}, &ContextSwitch::cpu);
  const auto next = std::ranges::upper_bound(switches, time, {}, &ContextSwitch::time);
  const Time until = next == switches.end() ? kForever : next->time;
  if (next == switches.begin()) return {.tid = -1, .during = {0, until}};
  const ContextSwitch& last = *std::prev(next);
  return {.tid = last.tid, .during = {last.time, until}};
}

}  // namespace sightline
