#pragma once

#include "core/aggregates/sample_profile.h"
#include "core/aggregates/selection.h"
#include "core/aggregates/timeline.h"
#include "core/base/span.h"
#include "core/sources/spe/code_cache.h"
#include "core/sources/spe/sample_aggregator.h"
#include "core/sources/spe/site_counter.h"
#include "core/sources/spe/spe_output.h"
#include "core/sources/spe/spe_system.h"

namespace sightline {

struct SpeRequest {
  Selection selection;
  bool timeline = false;
  /// The timeline's bins are at least 2 to the power of this wide.
  unsigned min_shift = 0;
  bool samples = false;
  /// Whether the list has the operations that did not retire too.
  bool lists_speculative = false;
  /// Samples of less execution latency are counted, and not listed.
  uint32_t min_listed = 0;
  AggregateRequest aggregates;
};

/// Gives each record its thread, time and function, and feeds those that are selected to the analyses.
class SpeAnalyses {
 public:
  SpeAnalyses(const SpeSystem& system, const Clock& clock, AddressSpaces& spaces, AddressSpaces& data_spaces,
              Images& images, SpeRequest request);

  void begin_span(const Span& span);

  void add(std::span<const SpeRecord> records);

  SpeOutput& output() { return output_; }
  const std::vector<ThreadSamples>& threads() const { return output_.threads; }
  const SampleProfile& profile() const { return output_.profile; }
  Aggregates& aggregates();
  Timeline& timeline() { return output_.timeline; }
  const std::vector<Sample>& samples() const { return output_.samples; }

 private:
  /// A context packet holds the host's ID of a thread. In a PID namespace perf's records know it by another,
  /// and then they must say who ran.
  int32_t thread_of(const SpeRecord& record, Time time) {
    if (!record.has(kContextEl2) && !record.has(kContextEl1)) return scheduled_thread(record, time);
    const auto context =
        static_cast<int32_t>(record.fields[record.has(kContextEl2) ? kContextEl2 : kContextEl1]);
    if (context != context_) {
      context_ = context;
      knows_context_ = spaces_.knows(context);
    }
    if (knows_context_) return context;
    const int32_t scheduled = scheduled_thread(record, time);
    return scheduled >= 0 ? scheduled : context;
  }

  /// Who ran by the switch records, or else by the AUX record.
  int32_t scheduled_thread(const SpeRecord& record, Time time) {
    if (!record.has(kTicks) || !system_.shares_clock()) return span_.tid;
    if (!tenure_.during.contains(time)) tenure_ = system_.tenure(span_.cpu, time);
    return tenure_.tid >= 0 ? tenure_.tid : span_.tid;
  }

  /// The time on the clock of perf's records at which a sample's thread and mappings are looked up.
  Time lookup_time(Time time) const { return system_.shares_clock() ? time : span_.time; }

  void enter_thread(int32_t tid, Time time);
  void enter_code(CodeStretch& code, uint64_t pc, bool in_guest);
  /// All that a summary without filters does not need. Returns whether the record is selected.
  bool look_closer(const SpeRecord& record, Time time, CodeStretch& code, MemoryLevel level, bool is_counted);
  void count_site(CodeStretch& code, uint64_t pc);
  void keep(const SpeRecord& record, Time time, uint64_t offset, FunctionId function, MemoryLevel level);

  const SpeSystem& system_;
  Clock clock_;
  AddressSpaces& spaces_;
  Images& images_;
  SpeRequest request_;
  SpeOutput output_;
  SampleAggregator aggregator_;
  bool looks_closer_;
  bool counts_speculative_;

  Span span_;
  const DataSources* sources_ = nullptr;
  SpeSystem::Tenure tenure_;
  /// The ID in the last context packet, and whether perf's records name that thread.
  int32_t context_ = -1;
  bool knows_context_ = false;
  int32_t tid_ = -1;
  ThreadView view_;
  /// Even, so that a guest can have the next.
  uint32_t view_number_ = 0;
  bool thread_selected_ = false;
  size_t lane_ = 0;
  uint32_t timeline_lane_ = 0;

  std::map<std::tuple<int32_t, int32_t, int32_t>, size_t> lane_numbers_;
  std::map<std::pair<const MemoryMap*, const MemoryMap*>, uint32_t> view_numbers_;
  CodeCache code_;
  SiteCounter site_counter_;
};

}  // namespace sightline
