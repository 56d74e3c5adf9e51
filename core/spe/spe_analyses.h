#pragma once

#include "core/analysis/sample_profile.h"
#include "core/analysis/selection.h"
#include "core/analysis/timeline.h"
#include "core/base/span.h"
#include "core/spe/sample.h"
#include "core/spe/sample_tallier.h"
#include "core/spe/spe_system.h"

namespace sightline {

struct SpeRequest {
  Selection selection;
  bool timeline = false;
  bool samples = false;
  TallyRequest tallies;
};

/// One thread's selected samples on one CPU, within a piece.
struct SampleLane {
  int32_t cpu = -1, pid = -1, tid = -1;
  Time first = kForever, last = 0;  ///< by timestamp, or else by the AUX record
  double samples = 0, latency = 0;
  uint8_t dated = 0;

  static void columns(auto&& column) {
    column("cpu", &SampleLane::cpu);
    column("pid", &SampleLane::pid);
    column("tid", &SampleLane::tid);
    column("first", &SampleLane::first);
    column("last", &SampleLane::last);
    column("samples", &SampleLane::samples);
    column("latency", &SampleLane::latency);
    column("dated", &SampleLane::dated);
  }
};

/// Gives each record its thread, time and function, and feeds those that are selected to the analyses.
class SpeAnalyses {
 public:
  SpeAnalyses(const SpeSystem& system, const Clock& clock, AddressSpaces& spaces, AddressSpaces& data_spaces,
              Images& images, SpeRequest request);

  void begin_span(const Span& span);

  /// `at` is where the record begins in its span.
  void add(const SpeRecord& record, uint64_t at) {
    const bool dated = record.get(kTicks) != 0;
    const Time time = dated ? clock_.to_time(record.fields[kTicks]) : span_.time;
    const int32_t tid = thread_of(record, time);
    if (tid != tid_ || !view_.valid.contains(time)) enter_thread(tid, time);
    const Selection& selection = request_.selection;
    if (!thread_selected_ || !selection.has_time(time)) return;

    const uint64_t pc = record.instruction_address(kPc);
    // Only a kernel at EL2 writes CONTEXTIDR_EL2, and then EL1 belongs to a guest.
    const bool in_guest = record.has(kContextEl2) && record.exception_level() == 1;
    const Mapping& mapping = in_guest ? spaces_.guest() : view_.mapping_at(pc);
    const uint64_t offset = pc - mapping.start + mapping.offset;
    const FunctionId function = images_.function_at(mapping.image, offset);
    if (!selection.has_function(function) || !selection.has_exception_level(record.exception_level())) return;
    const MemoryLevel level = sources_->level_of(record);
    if (selection.samples || tallier_.is_enabled()) {
      const PlacedRecord placed{record, view_, span_.cpu, tid, time, mapping.image, offset, function, level};
      if (selection.samples && !tallier_.passes(*selection.samples, placed)) return;
      if (tallier_.is_enabled()) tallier_.add(placed);
    }

    SampleLane& lane = lanes_[lane_];
    lane.first = std::min(lane.first, time);
    lane.last = std::max(lane.last, time);
    lane.samples += 1;
    lane.latency += static_cast<uint32_t>(record.get(kLatency));
    lane.dated |= dated ? 1 : 0;
    profile_.add(function, record, level);
    if (request_.timeline) timeline_.add(timeline_lane_, time, 1);
    if (!request_.samples) return;
    keep(record, dated ? time : 0, images_.file_offset(mapping.image, offset), function, level);
    samples_.back().record = span_.offset + static_cast<double>(at);
  }

  const std::vector<SampleLane>& lanes() const { return lanes_; }
  const SampleProfile& profile() const { return profile_; }
  Tallies& tallies() { return tallier_.tallies(); }
  Timeline& timeline() { return timeline_; }
  const std::vector<Sample>& samples() const { return samples_; }

 private:
  int32_t thread_of(const SpeRecord& record, Time time) {
    if (record.has(kContextEl2)) return static_cast<int32_t>(record.fields[kContextEl2]);
    if (record.has(kContextEl1)) return static_cast<int32_t>(record.fields[kContextEl1]);
    if (!record.has(kTicks)) return span_.tid;
    if (!tenure_.during.contains(time)) tenure_ = system_.tenure(span_.cpu, time);
    return tenure_.tid >= 0 ? tenure_.tid : span_.tid;
  }

  void enter_thread(int32_t tid, Time time);
  void keep(const SpeRecord& record, Time time, uint64_t offset, FunctionId function, MemoryLevel level);

  const SpeSystem& system_;
  Clock clock_;
  AddressSpaces& spaces_;
  Images& images_;
  SpeRequest request_;
  SampleTallier tallier_;

  Span span_;
  const DataSources* sources_ = nullptr;
  SpeSystem::Tenure tenure_;
  int32_t tid_ = -1;
  ThreadView view_;
  bool thread_selected_ = false;
  size_t lane_ = 0;
  uint32_t timeline_lane_ = 0;

  std::map<std::tuple<int32_t, int32_t, int32_t>, size_t> lane_numbers_;
  std::vector<SampleLane> lanes_;
  SampleProfile profile_;
  Timeline timeline_;
  std::vector<Sample> samples_;
};

}  // namespace sightline
