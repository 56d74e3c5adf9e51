#include <emscripten/bind.h>

#include "core/base/clock.h"
#include "core/sources/coresight/etm_lister.h"
#include "core/sources/spe/spe_lister.h"
#include "wasm/columns.h"

namespace sightline::wasm {
namespace {

PacketFilter to_filter(const val& given) {
  PacketFilter filter{given["from"].as<double>(), given["kinds"].as<uint32_t>()};
  for (const Interval& range : from_table<Interval>(given["addresses"]))
    filter.addresses.emplace_back(range.from, range.until);
  return filter;
}

std::unique_ptr<PacketLister> list_etm(const val& span, const val& units, const val& filter) {
  return make_etm_lister(from_table<Span>(span).at(0), from_table<TraceUnit>(units), to_filter(filter));
}

std::unique_ptr<PacketLister> list_spe(const val& span, uint32_t midr, const val& filter) {
  return make_spe_lister(from_table<Span>(span).at(0), midr, to_filter(filter));
}

val feed(PacketLister& lister, const val& bytes, bool is_last) {
  const std::vector<PacketRow> rows = lister.feed(from_array<uint8_t>(bytes), is_last);
  std::string meanings;
  for (const PacketRow& row : rows) (meanings += row.meaning) += '\t';
  val table = to_table(rows);
  table.set("meanings", meanings);
  return table;
}

}  // namespace

EMSCRIPTEN_BINDINGS(packets) {
  emscripten::class_<PacketLister>("PacketLister")
      .function("feed", &feed)
      .function("metUnsynced", &PacketLister::met_unsynced);
  emscripten::function("listEtm", &list_etm);
  emscripten::function("listSpe", &list_spe);
}

}  // namespace sightline::wasm
