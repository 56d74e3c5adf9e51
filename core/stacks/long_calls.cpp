#include "core/stacks/long_calls.h"

#include <utility>

namespace sightline {
namespace {

void close(std::vector<CallRow>& open, double position, double time, uint8_t flags,
           std::vector<CallRow>& out) {
  CallRow call = open.back();
  open.pop_back();
  call.flags |= flags & (CallRow::kEndSeen | CallRow::kCloses);
  call.end_position = position;
  call.until = call.end = std::max(call.start, time);
  if (!open.empty() && !is_pause(call.function)) {
    open.back().instructions += call.instructions;
    open.back().work += call.work;
  }
  out.push_back(call);
}

}  // namespace

void LongCalls::add(const std::vector<CallRow>& parts, const std::vector<CallRow>& detail) {
  parts_.insert(parts_.end(), parts.begin(), parts.end());
  for (const CallRow& call : detail) threads_[segments_.at(call.segment).tid].detail.push_back(call);
}

void LongCalls::finish() {
  std::ranges::stable_sort(parts_, {}, &CallRow::segment);
  std::map<int32_t, std::vector<CallRow>> stacks;
  for (const CallRow& part : std::exchange(parts_, {})) {
    const int32_t tid = segments_.at(part.segment).tid;
    std::vector<CallRow>& open = stacks[tid];
    if (part.has(CallRow::kOpens)) {
      open.push_back(part);
      continue;
    }
    open.at(part.depth).instructions += part.instructions;
    open.at(part.depth).work += part.work;
    if (part.has(CallRow::kCloses)) close(open, part.end_position, part.end, part.flags, threads_[tid].calls);
  }
  for (auto segment = segments_.rbegin(); segment != segments_.rend(); ++segment) {
    for (auto& open = stacks[segment->tid]; !open.empty();)
      close(open, segment->position + segment->executed, segment->until, CallRow::kCloses,
            threads_[segment->tid].calls);
  }
  for (auto& [tid, thread] : threads_) {
    std::ranges::stable_sort(thread.calls, {}, &CallRow::from);
    std::ranges::stable_sort(thread.detail, {}, &CallRow::from);
  }
}

std::vector<CallRow> LongCalls::all(std::span<const FunctionId> functions) const {
  std::vector<CallRow> calls;
  for (const auto& [tid, thread] : threads_) {
    std::ranges::copy_if(thread.calls, std::back_inserter(calls), [&](const CallRow& call) {
      return functions.empty() || std::ranges::count(functions, call.function) != 0;
    });
  }
  return calls;
}

std::vector<CallRow> LongCalls::within(int32_t tid, double from, double until) const {
  std::vector<CallRow> calls;
  if (const auto thread = threads_.find(tid); thread != threads_.end()) {
    std::ranges::copy_if(thread->second.calls, std::back_inserter(calls), [&](const CallRow& call) {
      return call.position < until && call.end_position > from;
    });
  }
  return calls;
}

std::vector<CallRow> LongCalls::draw(int32_t tid, const View& view,
                                     const std::vector<CallRow>* others) const {
  const Thread none;
  const auto found = threads_.find(tid);
  const Thread& thread = found == threads_.end() ? none : found->second;
  std::vector<CallRow> fresh;
  if (others != nullptr) {
    std::ranges::copy_if(*others, std::back_inserter(fresh),
                         [&](const CallRow& call) { return segments_.at(call.segment).tid == tid; });
    std::ranges::stable_sort(fresh, {}, &CallRow::from);
  }

  std::vector<CallRow> rows;
  LevelOfDetail detail(view, rows);
  auto long_call = thread.calls.begin();
  for (const CallRow& call : others != nullptr ? fresh : thread.detail) {
    if (call.from > view.until) break;
    for (; long_call != thread.calls.end() && long_call->from <= call.from; ++long_call)
      detail.add(*long_call);
    detail.add(call);
  }
  for (; long_call != thread.calls.end(); ++long_call) detail.add(*long_call);
  return rows;
}

}  // namespace sightline
