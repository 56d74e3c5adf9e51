#include "core/sources/spe/spe_analyses.h"

namespace sightline {

SpeAnalyses::SpeAnalyses(const SpeSystem& system, const Clock& clock, AddressSpaces& spaces,
                         AddressSpaces& data_spaces, Images& images, SpeRequest request)
    : system_(system),
      clock_(clock),
      spaces_(spaces),
      images_(images),
      request_(std::move(request)),
      output_({.aggregates = request_.aggregates}, {.sought = LocationRequest::Sought::kGaps},
              request_.min_shift),
      aggregator_(data_spaces, images, request_.aggregates),
      looks_closer_(aggregator_.is_enabled() || request_.samples || request_.selection.samples ||
                    !request_.selection.times.empty() || !request_.selection.functions.empty() ||
                    request_.selection.exception_levels != 0),
      counts_speculative_(request_.selection.samples && request_.selection.samples->speculative) {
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

void SpeAnalyses::add(std::span<const SpeRecord> records) {
  for (const SpeRecord& record : records) {
    const bool is_counted = record.is_speculative() == counts_speculative_;
    if (!is_counted && counts_speculative_) continue;
    const bool dated = record.get(kTicks) != 0;
    const Time time = dated ? clock_.to_time(record.get(kTicks)) : span_.time;
    const int32_t tid = thread_of(record, time);
    if (tid != tid_ || !view_.valid.contains(lookup_time(time))) enter_thread(tid, lookup_time(time));
    if (!thread_selected_ || (looks_closer_ && !request_.selection.has_time(time))) continue;

    const uint64_t pc = record.instruction_address(kPc);
    // Only a kernel at EL2 writes CONTEXTIDR_EL2, and then EL1 belongs to a guest.
    const uint32_t in_guest =
        bits(record.present, kContextEl2, kContextEl2) & (record.exception_level() == 1 ? 1 : 0);
    CodeStretch& code = code_.slot_of(pc, view_number_);
    if (!CodeCache::holds(code, pc, view_number_ + in_guest)) enter_code(code, pc, in_guest != 0);
    const MemoryLevel level = sources_->level_of(record);
    if (looks_closer_ && !look_closer(record, time, code, level, is_counted)) continue;

    ThreadSamples& lane = output_.threads[lane_];
    lane.first = std::min(lane.first, time);
    lane.last = std::max(lane.last, time);
    lane.dated |= dated ? 1 : 0;
    if (code.profile_row == 0) code.profile_row = output_.profile.number_of(code.function);
    if (!is_counted) {
      lane.speculative += 1;
      output_.profile.add_speculative(code.profile_row);
      continue;
    }
    lane.samples += 1;
    lane.latency += static_cast<int32_t>(record.get(kLatency));
    lane.execution += record.execution_latency();
    output_.profile.add(code.profile_row, record, level);
    if (request_.timeline) output_.timeline.add(timeline_lane_, time, 1);
  }
}

[[gnu::noinline]] void SpeAnalyses::enter_code(CodeStretch& code, uint64_t pc, bool in_guest) {
  code = CodeCache::look_up(images_, in_guest ? spaces_.guest() : view_.mapping_at(pc), pc,
                            view_number_ + (in_guest ? 1 : 0));
}

[[gnu::noinline]] bool SpeAnalyses::look_closer(const SpeRecord& record, Time time, CodeStretch& code,
                                                MemoryLevel level, bool is_counted) {
  const Selection& selection = request_.selection;
  if (!selection.has_function(code.function) || !selection.has_exception_level(record.exception_level()))
    return false;
  const uint64_t offset = record.instruction_address(kPc) + code.to_offset;
  const PlacedRecord placed{record,     *sources_, view_,         span_.cpu, tid_, time, lookup_time(time),
                            code.image, offset,    code.function, level};
  if (selection.samples && !aggregator_.passes(*selection.samples, placed)) return false;
  if (is_counted && aggregator_.is_enabled()) aggregator_.add(placed);
  if (is_counted && aggregator_.aggregates().site_counts.enabled)
    count_site(code, record.instruction_address(kPc));
  const bool is_listed = request_.samples && (is_counted || request_.lists_speculative);
  if (is_listed && static_cast<uint32_t>(record.execution_latency()) >= request_.min_listed)
    keep(record, record.get(kTicks) != 0 ? time : 0, images_.file_offset(code.image, offset), code.function,
         level);
  return true;
}

void SpeAnalyses::count_site(CodeStretch& code, uint64_t pc) {
  static_assert(SiteCounter::kRunBytes == CodeCache::kGrain);
  const auto byte = static_cast<uint32_t>(pc % CodeCache::kGrain);
  const auto offset = [&] { return images_.file_offset(code.image, pc + code.to_offset); };
  if (byte % SiteCounter::kInstructionBytes != 0) [[unlikely]]
    return aggregator_.aggregates().site_counts.add({code.image, offset(), 1});
  if (code.run == 0) code.run = site_counter_.number_of(code.image, offset() - byte);
  site_counter_.count(code.run, byte);
}

Aggregates& SpeAnalyses::aggregates() {
  aggregator_.add_held();
  site_counter_.move_into(aggregator_.aggregates().site_counts);
  return aggregator_.aggregates();
}

[[gnu::noinline]] void SpeAnalyses::enter_thread(int32_t tid, Time time) {
  tid_ = tid;
  view_ = spaces_.view(tid, time);
  thread_selected_ = request_.selection.has_thread(span_.cpu, view_.pid, tid);
  if (!thread_selected_) return;
  view_number_ =
      view_numbers_.try_emplace({view_.user, view_.kernel}, 2 * view_numbers_.size() + 2).first->second;
  const auto [number, is_new] =
      lane_numbers_.try_emplace({span_.cpu, view_.pid, tid}, output_.threads.size());
  if (is_new) output_.threads.push_back({span_.cpu, view_.pid, tid});
  lane_ = number->second;
  if (request_.timeline) timeline_lane_ = output_.timeline.lane(span_.cpu, tid);
}

void SpeAnalyses::keep(const SpeRecord& record, Time time, uint64_t offset, FunctionId function,
                       MemoryLevel level) {
  output_.samples.push_back({.pc = record.instruction_address(kPc),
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
  output_.samples.back().record = span_.offset + static_cast<double>(record.at);
}

}  // namespace sightline
