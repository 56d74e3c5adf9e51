// A byte that chooses the format, then its stream.
#include "core/base/decompressor.h"
#include "tests/fuzz/input.h"

using namespace sightline;
using namespace sightline::test;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  constexpr size_t kMaxSteps = 256;
  ByteView input(data, size);
  const auto decompressor =
      std::array{Decompressor::zstd, Decompressor::bzip2, Decompressor::xz}[take_byte(input) % 3]();
  std::array<uint8_t, 4096> output{};
  for (size_t steps = 0; steps < kMaxSteps; ++steps) {
    const Decompressor::Step step = decompressor->run(input, output);
    require(step.consumed <= input.size() && step.produced <= output.size(), "it keeps to its buffers");
    input = input.subspan(step.consumed);
    if (step.failed || (input.empty() && step.produced < output.size())) break;
    require(step.consumed + step.produced > 0, "it moves on");
  }
  return 0;
}
