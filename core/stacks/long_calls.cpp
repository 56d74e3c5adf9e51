// Joins the parts of long calls into whole calls, for the chart and the lists of calls. Worker threads decode
// a traced thread in separate stretches, the replay segments. A short call lies within one segment. A long
// call reaches across several segments, and is reported in parts: a part with the flag `kOpens` where it
// begins, a part for each later segment in which it ran instructions itself or finished a callee, and a part
// with `kCloses` where it ends. A part's `instructions` and `work` include those of its short callees, but
// not those of its long callees, which are added here.
//
// A position is the number of instructions that a thread has run. A call's `start` and `end` are on the
// chart's axis (time, cycles or instructions). So are `from` and `until`, the extent that is drawn, which
// is wider only if one row is drawn for several calls that are each too short to see. A call's `work` is its
// time without pauses, the times in which the thread's own code did not run.

#include "core/stacks/long_calls.h"

#include <algorithm>
#include <iterator>
#include <ranges>
#include <utility>

namespace sightline {
namespace {

/// Pops the top call of `stack`, ends it as `last_part` says, and returns it.
CallRow close_top_call(std::vector<CallRow>& stack, const CallRow& last_part) {
  CallRow call = stack.back();
  stack.pop_back();
  // `kEndSeen` says that the trace shows the return, and did not merely end.
  call.flags |= last_part.flags & (CallRow::kEndSeen | CallRow::kCloses);
  call.end_position = last_part.end_position;
  call.end = std::max(call.start, last_part.end);
  call.until = call.end;
  // What runs during a pause, such as an interrupt handler, counts in neither sum of the paused call.
  if (!stack.empty() && !is_pause(call.function)) {
    stack.back().instructions += call.instructions;
    stack.back().work += call.work;
  }
  return call;
}

void sort_by_start(std::vector<CallRow>& calls) { std::ranges::stable_sort(calls, {}, &CallRow::from); }

/// Merges two lists that are sorted by their start, and keeps only as many calls as the view can draw.
std::vector<CallRow> thin_for_view(const DetailWindow& view, std::span<const CallRow> long_calls,
                                   std::span<const CallRow> short_calls) {
  std::vector<CallRow> rows;
  LevelOfDetail detail(view, rows);
  auto long_call = long_calls.begin();
  for (const CallRow& short_call : short_calls) {
    if (short_call.from > view.until) break;
    for (; long_call != long_calls.end() && long_call->from <= short_call.from; ++long_call) {
      detail.add(*long_call);
    }
    detail.add(short_call);
  }
  for (; long_call != long_calls.end(); ++long_call) detail.add(*long_call);
  return rows;
}

}  // namespace

/// `short_calls` are only those that a chart of the whole trace can show.
void LongCalls::add(const std::vector<CallRow>& parts, const std::vector<CallRow>& short_calls) {
  parts_.insert(parts_.end(), parts.begin(), parts.end());
  for (const CallRow& call : short_calls) threads_[tid_of(call)].short_calls.push_back(call);
}

void LongCalls::finish() {
  // A thread's segments are numbered in the order in which they ran. Within a segment, the closing parts come
  // first, innermost first, and then the others, outermost first. So a closing part is always that of the top
  // call, and an opening part goes onto the stack at its own depth.
  std::vector<CallRow> parts = std::exchange(parts_, {});
  std::ranges::stable_sort(parts, {}, &CallRow::segment);

  std::map<int32_t, std::vector<CallRow>> stack_by_tid;
  for (const CallRow& part : parts) {
    const int32_t tid = tid_of(part);
    std::vector<CallRow>& stack = stack_by_tid[tid];
    if (part.has(CallRow::kOpens)) {
      stack.push_back(part);
      continue;
    }
    // This part continues a call that an earlier segment opened, which is the call at the same depth.
    stack.at(part.depth).instructions += part.instructions;
    stack.at(part.depth).work += part.work;
    if (part.has(CallRow::kCloses)) threads_[tid].long_calls.push_back(close_top_call(stack, part));
  }

  // Going backwards reaches each thread's last segment first, and all calls that are still running end with
  // that segment.
  for (const ReplaySegmentRow& segment : std::views::reverse(segments_)) {
    const CallRow end_of_trace{
        .flags = CallRow::kCloses, .end_position = segment.position + segment.executed, .end = segment.until};
    std::vector<CallRow>& stack = stack_by_tid[segment.tid];
    while (!stack.empty()) threads_[segment.tid].long_calls.push_back(close_top_call(stack, end_of_trace));
  }

  for (auto& [tid, thread] : threads_) {
    sort_by_start(thread.long_calls);
    sort_by_start(thread.short_calls);
  }
}

const LongCalls::Thread& LongCalls::find_thread(int32_t tid) const {
  static const Thread kWithoutCalls;
  const auto found = threads_.find(tid);
  return found == threads_.end() ? kWithoutCalls : found->second;
}

std::vector<CallRow> LongCalls::all(std::span<const FunctionId> functions) const {
  std::vector<CallRow> calls;
  for (const auto& [tid, thread] : threads_) {
    std::ranges::copy_if(thread.long_calls, std::back_inserter(calls), [&](const CallRow& call) {
      return functions.empty() || std::ranges::count(functions, call.function) != 0;
    });
  }
  return calls;
}

std::vector<CallRow> LongCalls::within(int32_t tid, double from_position, double until_position) const {
  std::vector<CallRow> calls;
  std::ranges::copy_if(find_thread(tid).long_calls, std::back_inserter(calls), [&](const CallRow& call) {
    return call.position < until_position && call.end_position > from_position;
  });
  return calls;
}

std::vector<CallRow> LongCalls::draw(int32_t tid, const DetailWindow& view) const {
  const Thread& thread = find_thread(tid);
  return thin_for_view(view, thread.long_calls, thread.short_calls);
}

/// Uses the given short calls, which were decoded at a finer resolution, instead of the stored ones.
std::vector<CallRow> LongCalls::draw(int32_t tid, const DetailWindow& view,
                                     std::vector<CallRow> short_calls) const {
  std::erase_if(short_calls, [&](const CallRow& call) { return tid_of(call) != tid; });
  sort_by_start(short_calls);
  return thin_for_view(view, find_thread(tid).long_calls, short_calls);
}

}  // namespace sightline
