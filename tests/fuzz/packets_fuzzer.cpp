// Fuzzes the lists of raw packets, of both CoreSight trace and SPE. The input is a byte that describes the
// trace unit, a byte of options, and then the trace.

#include "core/sources/coresight/etm_lister.h"
#include "core/sources/spe/spe_lister.h"
#include "tests/fuzz/input.h"

using namespace sightline;
using namespace sightline::test;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  ByteView input(data, size);
  const TraceUnit unit = take_trace_unit(input);
  const uint8_t options = take_byte(input);
  const bool is_spe = bit(options, 0);
  const bool is_framed = bit(options, 1);
  const bool guesses_start = bit(options, 2);
  const size_t chunk_bytes = bit(options, 3) ? 7 : input.size();

  const Span span{
      .cpu = 0, .sink = is_framed ? 0 : Span::kUnframed, .skip = guesses_start ? Span::kGuess : 0};
  const auto lister = is_spe ? make_spe_lister(span, 0, {}) : make_etm_lister(span, {unit}, {});
  size_t listed_bytes = 0;
  for (size_t at = 0; at < input.size(); at += chunk_bytes) {
    const size_t count = std::min(chunk_bytes, input.size() - at);
    const bool is_last = at + count == input.size();
    for (const PacketRow& row : lister->feed(input.subspan(at, count), is_last)) {
      require(row.offset < static_cast<double>(input.size()), "a packet lies in the trace");
      // A packet with a trace ID lies inside frames, which have rows of their own.
      if (row.trace_id < 0) listed_bytes += row.size;
    }
  }
  require(listed_bytes == input.size(), "every byte is listed once");
  return 0;
}
