// OpenCSD as its other users run it, with none of our code between its parts.
#pragma once

#include "tests/core/support/machine.h"

namespace sightline::test {

struct Instruction {
  enum Kind : uint8_t { kPlain, kBarrier, kDirect, kIndirect };

  Kind kind = kPlain;
  bool conditional = false, links = false, returns = false;
  uint64_t target = 0;
};

Instruction decode_with_opencsd(uint32_t opcode, uint64_t address, bool waits_are_branches = false);

/// The path of each of the machine's CPUs. All steps have the thread 0.
std::map<int32_t, std::vector<Step>> paths_by_opencsd(const Machine& machine, ByteView trace, bool framed);

}  // namespace sightline::test
