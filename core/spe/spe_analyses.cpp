#include "core/spe/spe_analyses.h"

namespace sightline {

SpeAnalyses::SpeAnalyses(const SpeSystem& system, const Clock& clock, AddressSpaces& spaces,
                         AddressSpaces& data_spaces, Images& images, SpeRequest request)
    : system_(system),
      clock_(clock),
      spaces_(spaces),
      images_(images),
      request_(std::move(request)),
      tallier_(data_spaces, images, request_.tallies) {
  images.begin_piece();
  spaces.trim();
  data_spaces.trim();
}

void SpeAnalyses::begin_span(const Span& span) {
  span_ = span;
  sources_ = &system_.data_sources(span.cpu);
  tenure_ = {};
  view_ = {};
}

void SpeAnalyses::enter_thread(int32_t tid, Time time) {
  tid_ = tid;
  view_ = spaces_.view(tid, time);
  thread_selected_ = request_.selection.has_thread(span_.cpu, view_.pid, tid);
  if (!thread_selected_) return;
  const auto [number, is_new] = lane_numbers_.try_emplace({span_.cpu, view_.pid, tid}, lanes_.size());
  if (is_new) lanes_.push_back({span_.cpu, view_.pid, tid});
  lane_ = number->second;
  if (request_.timeline) timeline_lane_ = timeline_.lane(span_.cpu, tid);
}

void SpeAnalyses::keep(const SpeRecord& record, Time time, uint64_t offset, FunctionId function,
                       MemoryLevel level) {
  samples_.push_back({.pc = record.instruction_address(kPc),
                      .target = record.instruction_address(kTarget),
                      .previous_target = record.instruction_address(kPreviousTarget),
                      .data_va = record.data_address(),
                      .data_pa = record.physical_address(),
                      .events = record.get(kEvents),
                      .source = record.get(kDataSource),
                      .offset = offset,
                      .time = time,
                      .cpu = span_.cpu,
                      .pid = view_.pid,
                      .tid = tid_,
                      .function = function,
                      .present = static_cast<uint16_t>(record.present),
                      .latency = static_cast<uint16_t>(record.get(kLatency)),
                      .issue_latency = static_cast<uint16_t>(record.get(kIssueLatency)),
                      .translation_latency = static_cast<uint16_t>(record.get(kTranslationLatency)),
                      .operation = record.operation(),
                      .subclass = static_cast<uint8_t>(record.get(kOperation)),
                      .exception_level = record.exception_level(),
                      .level = level,
                      .virtual_top = static_cast<uint8_t>(record.get(kDataVirtual) >> 56),
                      .physical_top = static_cast<uint8_t>(record.get(kDataPhysical) >> 56)});
}

}  // namespace sightline
