#include <emscripten/bind.h>

#include "core/aggregates/aggregates.h"
#include "core/aggregates/timeline.h"
#include "wasm/columns.h"

namespace sightline::wasm {
namespace {

void add_bins(Timeline& timeline, const val& bins) {
  for (const TimelineBin& bin : from_table<TimelineBin>(bins)) {
    timeline.add(timeline.lane(bin.cpu, bin.tid), bin.time, static_cast<uint64_t>(bin.weight));
  }
}

void add_aggregates(Aggregates& aggregates, const val& piece) {
  aggregates.for_each([&](const char* name, auto& aggregate) {
    if (aggregate.enabled) aggregate.merge(from_array<uint8_t>(piece[name]));
  });
}

val tables_of(Aggregates& aggregates) {
  val tables = val::object();
  aggregates.for_each([&](const char* name, const auto& aggregate) {
    if (!aggregate.enabled) return;
    val table = val::object();
    const auto& rows = aggregate.rows();
    table.set("length", rows.size());
    table.set("columns", to_table(rows));
    if (aggregate.approximate()) table.set("error", aggregate.error());
    tables.set(name, table);
  });
  return tables;
}

}  // namespace

EMSCRIPTEN_BINDINGS(merging) {
  emscripten::class_<Aggregates>("Aggregates")
      .constructor(+[](const val& names) {
        return std::make_unique<Aggregates>(emscripten::vecFromJSArray<std::string>(names));
      })
      .function("add", &add_aggregates)
      .function("tables", &tables_of);
  emscripten::class_<Timeline>("Timeline")
      .constructor<unsigned>()
      .function("add", &add_bins)
      .function(
          "bins", +[](Timeline& timeline) { return to_table(timeline.bins()); })
      .function("shift", &Timeline::shift);
}

}  // namespace sightline::wasm
