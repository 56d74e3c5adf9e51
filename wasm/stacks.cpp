#include <emscripten/bind.h>

#include "core/stacks/long_calls.h"
#include "core/stacks/stack_joiner.h"
#include "wasm/requests.h"

namespace sightline::wasm {
namespace {

void add_slices(StackJoiner& joiner, const val& slices, const val& records) {
  const Bytes bytes = from_array<uint8_t>(records);
  ByteView rest = bytes;
  for (const JoinedSlice& slice : from_table<JoinedSlice>(slices)) joiner.add(slice, rest);
}

val tree(const StackJoiner& joiner) { return to_table(joiner.tree()); }
void finish(StackJoiner& joiner) { joiner.segments().finish(); }
bool has_stamps(StackJoiner& joiner, uint8_t axis) {
  return joiner.segments().has_stamps(static_cast<Axis>(axis));
}

val lay_out(StackJoiner& joiner, uint8_t axis, Time origin) {
  const Scale scale = joiner.segments().scale(static_cast<Axis>(axis), origin);
  val layout = val::object();
  layout.set("axis", axis);
  layout.set("origin", scale.origin);
  layout.set("rate", scale.rate);
  layout.set("segments", to_table(joiner.segments().rows(scale)));
  return layout;
}

val entries(StackJoiner& joiner, const val& segments, uint8_t axis) {
  return to_array(joiner.segments().entries(from_array<uint32_t>(segments), static_cast<Axis>(axis)));
}

void add_replay(LongCalls& calls, const val& replay) {
  calls.add(from_table<CallRow>(replay["parts"]), from_table<CallRow>(replay["detail"]));
}

val all(const LongCalls& calls, const val& functions) {
  return to_table(calls.all(from_array<FunctionId>(functions)));
}

val within(const LongCalls& calls, int32_t tid, double from, double until) {
  return to_table(calls.within(tid, from, until));
}

val draw(const LongCalls& calls, int32_t tid, const val& view, const val& sketches) {
  if (sketches.isUndefined()) return to_table(calls.draw(tid, to_view(view), nullptr));
  std::vector<CallRow> others;
  for (const val& detail : emscripten::vecFromJSArray<val>(sketches))
    std::ranges::copy(from_table<CallRow>(detail), std::back_inserter(others));
  return to_table(calls.draw(tid, to_view(view), &others));
}

}  // namespace

EMSCRIPTEN_BINDINGS(stacks) {
  emscripten::class_<StackJoiner>("StackJoiner")
      .constructor<>()
      .function("add", &add_slices)
      .function("tree", &tree)
      .function("reachedMaxDepth", &StackJoiner::reached_max_depth)
      .function("finish", &finish)
      .function("hasStamps", &has_stamps)
      .function("layOut", &lay_out)
      .function("entries", &entries);
  emscripten::class_<LongCalls>("LongCalls")
      .constructor(+[](const val& segments) {
        return std::make_unique<LongCalls>(from_table<ReplaySegmentRow>(segments));
      })
      .function("add", &add_replay)
      .function("finish", &LongCalls::finish)
      .function("all", &all)
      .function("within", &within)
      .function("draw", &draw);
}

}  // namespace sightline::wasm
