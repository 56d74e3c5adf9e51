// Binds the classes that add up the results of the workers: `Aggregates`, the tables of sums that queries ask
// for by name, and `Timeline`, the activity over time. Each `add` receives the result of one piece, the few
// megabytes of trace that a worker decodes at a time.
//
// `Input<T>` and `Output<T>` are JavaScript values that stand for a `T`, and `object(property<"name">(value),
// ...)` builds a JavaScript object. A bin of the timeline counts the instructions or samples (its weight) of
// one thread on one CPU (its lane) during 2^`shift` nanoseconds.

#include "core/aggregates/aggregates.h"
#include "core/aggregates/timeline.h"
#include "wasm/objects.h"

namespace sightline::wasm {
namespace {

void add_bins(Timeline& timeline, const Input<std::vector<TimelineBin>>& bins) {
  for (const TimelineBin& bin : bins.read()) {
    timeline.add(timeline.lane(bin.cpu, bin.tid), bin.time, static_cast<uint64_t>(bin.weight));
  }
}

/// `piece` has the rows of each table as raw bytes, which another instance of this module has written.
void add_aggregates(Aggregates& aggregates, const Input<TypeScript<"Record<string, Uint8Array>">>& piece) {
  aggregates.for_each([&](const char* name, auto& aggregate) {
    if (aggregate.enabled) aggregate.merge(Conversion<Bytes>::read(piece[name]));
  });
}

/// A table that grows too large drops the rows with the lowest cost, which is mostly their latency. `error`
/// is present only then, and is an upper bound on the cost that any one key has lost.
auto aggregate_table(const auto& aggregate) {
  const auto& rows = aggregate.rows();
  const auto error = aggregate.approximate() ? std::optional(aggregate.error()) : std::nullopt;
  return object(property<"length">(rows.size()), property<"columns">(rows), property<"error">(error));
}

/// Spells out the TypeScript type of an object that has a table for each aggregate. At run time, the object
/// has only the tables that were asked for.
struct AggregateTables {
  [[clang::minsize]] static std::string typescript() {
    std::string tables = "{ ";
    Aggregates aggregates(std::vector<std::string>{});
    aggregates.for_each([&](const char* name, const auto& aggregate) {
      using Table = decltype(aggregate_table(aggregate));
      declare_property(tables, name, /*is_optional=*/false, Conversion<Table>::type(Direction::kOutput));
    });
    return tables + "}";
  }
};

Output<AggregateTables> aggregate_tables(Aggregates& aggregates) {
  val tables = val::object();
  aggregates.for_each([&](const char* name, const auto& aggregate) {
    if (aggregate.enabled) tables.set(name, aggregate_table(aggregate));
  });
  return Output<AggregateTables>(tables);
}

}  // namespace

EMSCRIPTEN_BINDINGS(merging) {
  emscripten::class_<Aggregates>("Aggregates")
      .constructor(+[](const Input<std::vector<std::string>>& names) {
        return std::make_unique<Aggregates>(names.read());
      })
      .function("add(aggregates)", &add_aggregates)
      .function("tables", &aggregate_tables);
  emscripten::class_<Timeline>("Timeline")
      .constructor<unsigned>()
      .function("add(bins)", &add_bins)
      .function(
          "bins", +[](Timeline& timeline) { return to_js(timeline.bins()); })
      .function("shift", &Timeline::shift);
}

}  // namespace sightline::wasm
