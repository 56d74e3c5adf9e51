#include <emscripten/bind.h>

#include "core/analysis/tallies.h"
#include "core/analysis/timeline.h"
#include "wasm/columns.h"

namespace sightline::wasm {
namespace {

void add_bins(Timeline& timeline, const val& bins) {
  for (const TimelineBin& bin : from_table<TimelineBin>(bins)) {
    timeline.add(timeline.lane(bin.cpu, bin.tid), bin.time, static_cast<uint64_t>(bin.weight));
  }
}

void add_tallies(Tallies& tallies, const val& piece) {
  tallies.for_each([&](const char* name, auto& tally) {
    if (tally.enabled) tally.merge(from_array<uint8_t>(piece[name]));
  });
}

val tables_of(Tallies& tallies) {
  val tables = val::object();
  tallies.for_each([&](const char* name, const auto& tally) {
    if (!tally.enabled) return;
    val table = val::object();
    const auto& rows = tally.rows();
    table.set("length", rows.size());
    table.set("columns", to_table(rows));
    if (tally.approximate()) table.set("error", tally.error());
    tables.set(name, table);
  });
  return tables;
}

}  // namespace

EMSCRIPTEN_BINDINGS(merging) {
  emscripten::class_<Tallies>("Tallies")
      .constructor(+[](const val& names) {
        return std::make_unique<Tallies>(emscripten::vecFromJSArray<std::string>(names));
      })
      .function("add", &add_tallies)
      .function("tables", &tables_of);
  emscripten::class_<Timeline>("Timeline")
      .constructor<unsigned>()
      .function("add", &add_bins)
      .function(
          "bins", +[](Timeline& timeline) { return to_table(timeline.bins()); })
      .function("shift", &Timeline::shift);
}

}  // namespace sightline::wasm
