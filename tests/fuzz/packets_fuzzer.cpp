// The packet lists. Two bytes of options, then trace.
#include "core/sources/coresight/etm_lister.h"
#include "core/sources/spe/spe_lister.h"
#include "tests/fuzz/input.h"

using namespace sightline;
using namespace sightline::test;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  ByteView trace(data, size);
  const TraceUnit unit = unit_of(take_byte(trace));
  const uint8_t way = take_byte(trace);
  const Span span{.cpu = 0, .sink = bit(way, 1) ? 0 : Span::kRaw, .skip = bit(way, 2) ? Span::kGuess : 0};
  const auto lister = bit(way, 0) ? make_spe_lister(span, 0, {}) : make_etm_lister(span, {unit}, {});
  const size_t step = bit(way, 3) ? 7 : trace.size();
  size_t listed = 0;
  for (size_t at = 0; at < trace.size(); at += step) {
    const size_t count = std::min(step, trace.size() - at);
    for (const PacketRow& row : lister->feed(trace.subspan(at, count), at + count == trace.size())) {
      require(row.offset < static_cast<double>(trace.size()), "a packet lies in the trace");
      if (row.trace_id < 0) listed += row.size;
    }
  }
  require(listed == trace.size(), "every byte is listed once");
  return 0;
}
