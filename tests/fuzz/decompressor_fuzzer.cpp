// A libFuzzer target for the zstd, bzip2 and xz decompressors. The first byte of the input chooses the
// format, and the rest is the stream. A decompressor must stay within its buffers and make progress, whatever
// the stream.

#include "core/base/decompressor.h"
#include "tests/fuzz/input.h"

using namespace sightline;
using namespace sightline::test;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  // A small stream can decompress to gigabytes.
  constexpr size_t kMaxSteps = 256;
  ByteView input(data, size);
  constexpr std::array kFactories{Decompressor::zstd, Decompressor::bzip2, Decompressor::xz};
  const auto make_decompressor = kFactories[take_byte(input) % kFactories.size()];
  const auto decompressor = make_decompressor();
  std::array<uint8_t, 4096> output{};
  for (size_t steps = 0; steps < kMaxSteps; ++steps) {
    const Decompressor::Step step = decompressor->run(input, output);
    require(step.consumed <= input.size() && step.produced <= output.size(),
            "the decompressor stays within its buffers");
    input = input.subspan(step.consumed);
    const bool is_finished = input.empty() && step.produced < output.size();
    if (step.failed || is_finished) break;
    require(step.consumed + step.produced > 0, "the decompressor makes progress");
  }
  return 0;
}
