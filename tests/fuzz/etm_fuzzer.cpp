// Frames, both decoders and the call stacks. Two bytes of options, then trace.
#include "tests/fuzz/input.h"

using namespace sightline;
using namespace sightline::test;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static Machine machine = [] {
    Machine made;
    made.map_binary("usr/bin/orders", 0xaaaab7c40000);
    made.map_binary("usr/bin/shapes32");
    return made;
  }();
  ByteView trace(data, size);
  const TraceUnit unit = unit_of(take_byte(trace));
  const uint8_t way = take_byte(trace);
  const bool cuts = bit(way, 2) && !unit.is_etm3() && !unit.is_speculative() && !unit.has_return_stack();
  machine.units = {unit};
  const Decoded decoded =
      machine.decode(trace, {.opencsd = bit(way, 0),
                             .piece_bytes = cuts ? 256U : 1U << 30,
                             .chunk_bytes = bit(way, 3) ? 7U : 1U << 30,
                             .framed = bit(way, 1),
                             .ranges = bit(way, 4),
                             .cycles = bit(way, 5),
                             .axis = bit(way, 6) ? std::optional(Axis::kInstructions) : std::nullopt,
                             .gap_locations = bit(way, 7)});
  const ByteCounts& bytes = decoded.bytes;
  require(bytes.written <= static_cast<double>(trace.size()), "no byte is written twice");
  require(unit.is_etm3() || bytes.decoded + bytes.lost + bytes.padding <= bytes.written,
          "no byte is used twice");
  return 0;
}
