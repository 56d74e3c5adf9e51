// Binds the packet listers, which describe raw CoreSight or SPE data packet by packet for the `packets`
// command and tab. They belong to the second WebAssembly module, `inspector`, which is loaded on first use.
// JavaScript makes a lister with `listEtm` or `listSpe`, and calls `feed` with each chunk of an AUX record's
// data.
//
// `Input<T>` is a JavaScript value that stands for a `T`, and `kMembers` gives a struct's members their
// JavaScript names. A table is an object with one typed array for each column.

#include "core/base/clock.h"
#include "core/sources/coresight/etm_lister.h"
#include "core/sources/spe/spe_lister.h"
#include "wasm/objects.h"

namespace sightline::wasm {
namespace {

/// A `PacketFilter` as JavaScript writes it. Packets before the file offset `from` are left out, `kinds` has
/// a bit for each wanted PacketClass, and a packet must carry an address in one of `addresses`, unless that
/// table is empty.
struct PacketFilterArguments {
  double from = 0;
  uint32_t kinds = 0;
  std::vector<Interval> addresses;
};

}  // namespace

template <>
inline constexpr std::tuple kMembers<PacketFilterArguments>{
    Member{"from", &PacketFilterArguments::from},
    Member{"kinds", &PacketFilterArguments::kinds},
    Member{"addresses", &PacketFilterArguments::addresses},
};

namespace {

/// A table whose only row says which part of an AUX record is to be listed.
using SpanInput = Input<std::vector<Span>>;
using FilterInput = Input<PacketFilterArguments>;

PacketFilter read_filter(const FilterInput& input) {
  const PacketFilterArguments arguments = input.read();
  PacketFilter filter{arguments.from, arguments.kinds};
  for (const Interval& range : arguments.addresses) filter.addresses.emplace_back(range.from, range.until);
  return filter;
}

std::unique_ptr<PacketLister> list_etm(const SpanInput& span, const Input<std::vector<TraceUnit>>& units,
                                       const FilterInput& filter) {
  return make_etm_lister(span.read().at(0), units.read(), read_filter(filter));
}

/// `midr`, the CPU's Main ID Register, tells what the model's own event bits mean.
std::unique_ptr<PacketLister> list_spe(const SpanInput& span, uint32_t midr, const FilterInput& filter) {
  return make_spe_lister(span.read().at(0), midr, read_filter(filter));
}

/// Returns a table of packets. Their descriptions are joined in `meanings`, each followed by a tab.
auto feed(PacketLister& lister, const Input<Bytes>& bytes, bool is_last) {
  const std::vector<PacketRow> rows = lister.feed(bytes.read(), is_last);
  std::string meanings;
  for (const PacketRow& row : rows) meanings.append(row.meaning).push_back('\t');
  return merge(to_js(rows), object(property<"meanings">(meanings)));
}

}  // namespace

EMSCRIPTEN_BINDINGS(packets) {
  emscripten::class_<PacketLister>("PacketLister")
      .function("feed(bytes, isLast)", &feed)
      // Whether any bytes were unreadable because no synchronization point came before them.
      .function("metUnsynced", &PacketLister::has_unsynced_bytes);
  emscripten::function("listEtm(span, units, filter)", &list_etm);
  emscripten::function("listSpe(span, midr, filter)", &list_spe);
}

}  // namespace sightline::wasm
