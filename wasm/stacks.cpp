// Exposes to JavaScript the classes of core/stacks that combine the workers' results for instruction trace.
// Each worker decodes one piece, a few megabytes of trace, at a time. `SliceOrder` sorts thread slices (one
// thread's run on one CPU) by time. `StackJoiner`, which is `OrderedJoiner` in C++, makes whole call stacks
// and a call tree from the slices. `LongCalls` puts together the calls that no single worker sees whole.
//
// A replay is a second pass over the trace that lists and times calls. It works in segments, which are
// stretches of one thread's trace on one CPU. A long call reaches across segments, and a short call does not.
// An axis is time, cycles or instructions, and a position is the number of instructions that a thread has
// run. The plan says which parts of which AUX records each piece holds. `Input<T>` is a JavaScript value that
// stands for a `T`, and `to_js` and `object` make JavaScript values.

#include "core/stacks/long_calls.h"
#include "core/stacks/ordered_joiner.h"
#include "wasm/call_trees.h"
#include "wasm/replay.h"

namespace sightline::wasm {
namespace {

/// The output of a replay that `LongCalls` needs: the parts of long calls, and the short calls (`detail`).
struct ReplayedCalls {
  std::vector<CallRow> parts, detail;
};

}  // namespace

template <>
inline constexpr std::tuple kMembers<ReplayedCalls>{
    Member{"parts", &ReplayedCalls::parts},
    Member{"detail", &ReplayedCalls::detail},
};

namespace {

using PlanInput = Input<std::vector<PlannedSpan>>;
using SlicesInput = Input<std::vector<PieceSlice>>;

/// Returns the slices, of this piece or of earlier ones, whose place in the order is now certain.
auto order_piece(SliceOrder& order, uint32_t piece, const SlicesInput& slices) {
  return to_js(order.add(piece, slices.read()));
}

auto order_remaining(SliceOrder& order) { return to_js(order.finish()); }

/// `records` describes the calls of the slices. A piece that is not `is_counted` lies outside the query's
/// selection, and only moves the stacks.
void join_piece(OrderedJoiner& joiner, uint32_t piece, const SlicesInput& slices, const Input<Bytes>& records,
                bool is_counted) {
  joiner.add(piece, slices.read(), records.read(), is_counted);
}

auto call_tree(OrderedJoiner& joiner, const RankFunctions& rank_functions) {
  return object(property<"nodes">(sorted_call_tree(joiner.stacks().tree(), rank_functions)),
                property<"reachedMaxDepth">(joiner.stacks().reached_max_depth()));
}

ReplayIndex& replay_index(OrderedJoiner& joiner) { return joiner.stacks().segments(); }

void finish_replay_index(OrderedJoiner& joiner) { replay_index(joiner).finish(); }

bool has_timestamps(OrderedJoiner& joiner, uint8_t axis) {
  return replay_index(joiner).has_timestamps(static_cast<Axis>(axis));
}

/// Returns where each segment lies on an axis. Times count from `origin`, and `rate` is the usual number of
/// the axis's ticks for one instruction.
auto lay_out(OrderedJoiner& joiner, uint8_t axis, Time origin) {
  const ReplayIndex& index = replay_index(joiner);
  const Scale scale = index.scale(static_cast<Axis>(axis), origin);
  return object(property<"axis">(axis), property<"origin">(scale.origin), property<"rate">(scale.rate),
                property<"segments">(index.rows(scale)));
}

/// Returns the bytes that tell a worker the stacks and clocks with which these segments begin.
auto replay_entries(OrderedJoiner& joiner, const Input<std::vector<uint32_t>>& segments, uint8_t axis) {
  return to_js(replay_index(joiner).entries(segments.read(), static_cast<Axis>(axis)));
}

void add_replayed_calls(LongCalls& calls, const Input<ReplayedCalls>& input) {
  const ReplayedCalls replayed = input.read();
  calls.add(replayed.parts, replayed.detail);
}

auto all_calls(const LongCalls& calls, const Input<std::vector<FunctionId>>& functions) {
  return to_js(calls.all(functions.read()));
}

/// Returns a thread's long calls that overlap a half-open range of positions.
auto calls_within(const LongCalls& calls, int32_t tid, double from, double until) {
  return to_js(calls.within(tid, from, until));
}

/// Returns the calls to draw for a thread in the range and at the resolution of `view`. `details` has one
/// table of short calls for each piece that was replayed for this view. Without `details`, the short calls
/// that `add` was given are drawn.
auto draw_calls(const LongCalls& calls, int32_t tid, const Input<DetailWindow>& view,
                const Input<std::optional<std::vector<std::vector<CallRow>>>>& details) {
  const auto tables = details.read();
  if (!tables) return to_js(calls.draw(tid, view.read()));
  std::vector<CallRow> short_calls;
  for (const std::vector<CallRow>& table : *tables) {
    short_calls.insert(short_calls.end(), table.begin(), table.end());
  }
  return to_js(calls.draw(tid, view.read(), std::move(short_calls)));
}

}  // namespace

EMSCRIPTEN_BINDINGS(stacks) {
  emscripten::class_<SliceOrder>("SliceOrder")
      .constructor(+[](const PlanInput& plan) { return std::make_unique<SliceOrder>(plan.read()); })
      .function("add(piece, slices)", &order_piece)
      .function("finish", &order_remaining);
  emscripten::class_<OrderedJoiner>("StackJoiner")
      .constructor(+[](const PlanInput& plan) { return std::make_unique<OrderedJoiner>(plan.read()); })
      .function("add(piece, slices, records, isCounted)", &join_piece)
      .function("joinRemaining", &OrderedJoiner::join_remaining)
      .function("callTree(rankFunctions)", &call_tree)
      // The three methods listed below `finish` may be called only once `finish` has been called.
      .function("finish", &finish_replay_index)
      .function("hasTimestamps(axis)", &has_timestamps)
      .function("layOut(axis, origin)", &lay_out)
      .function("entries(segments, axis)", &replay_entries);
  emscripten::class_<LongCalls>("LongCalls")
      .constructor(+[](const Input<std::vector<ReplaySegmentRow>>& segments) {
        return std::make_unique<LongCalls>(segments.read());
      })
      .function("add(replayed)", &add_replayed_calls)
      .function("finish", &LongCalls::finish)
      .function("all(functions)", &all_calls)
      .function("within(tid, from, until)", &calls_within)
      .function("draw(tid, view, details)", &draw_calls);
}

}  // namespace sightline::wasm
