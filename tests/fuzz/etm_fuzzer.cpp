// Fuzzes the decoding of CoreSight trace: formatter frames, our own decoder, OpenCSD, and the call stacks.
// The input is a byte that describes the trace unit, a byte of options, and then trace of two real programs.

#include "tests/fuzz/input.h"

using namespace sightline;
using namespace sightline::test;

namespace {

Machine make_machine() {
  Machine machine;
  machine.map_binary("usr/bin/orders", 0xaaaab7c40000);
  machine.map_binary("usr/bin/shapes32");
  return machine;
}

DecodeOptions take_options(ByteView& input, const TraceUnit& unit) {
  const uint8_t flags = take_byte(input);
  DecodeOptions options{.opencsd = bit(flags, 0),
                        .framed = bit(flags, 1),
                        .ranges = bit(flags, 4),
                        .cycles = bit(flags, 5),
                        .gap_locations = bit(flags, 7)};
  // The engine never cuts the other kinds of trace into pieces.
  const bool can_be_cut = !unit.is_etm3() && !unit.is_speculative() && !unit.has_return_stack();
  if (bit(flags, 2) && can_be_cut) options.piece_bytes = 256;
  if (bit(flags, 3)) options.chunk_bytes = 7;
  if (bit(flags, 6)) options.axis = Axis::kInstructions;
  return options;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static Machine machine = make_machine();
  ByteView input(data, size);
  const TraceUnit unit = take_trace_unit(input);
  const DecodeOptions options = take_options(input, unit);
  machine.units = {unit};

  const ByteCounts bytes = machine.decode(input, options).bytes;
  require(bytes.written <= static_cast<double>(input.size()), "no byte is written twice");
  require(unit.is_etm3() || bytes.decoded + bytes.lost + bytes.padding <= bytes.written,
          "no byte is used twice");
  return 0;
}
