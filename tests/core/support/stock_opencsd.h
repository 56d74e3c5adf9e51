// Runs the OpenCSD library as its other users do, with none of our code between its parts. Tests use it as
// the oracle for our CoreSight decoder, and the benchmark as the speed to compare with.

#pragma once

#include "tests/core/support/machine.h"

namespace sightline::test {

/// What OpenCSD makes of one A64 instruction.
struct Instruction {
  /// A barrier, such as ISB, is traced like a branch but goes on to the next instruction.
  enum Kind : uint8_t { kPlain, kBarrier, kDirect, kIndirect };

  Kind kind = kPlain;
  /// An instruction `links` if it is a call, and `returns` if it is RET or ERET.
  bool conditional = false, links = false, returns = false;
  /// Where a direct branch goes.
  uint64_t target = 0;
};

Instruction decode_with_opencsd(uint32_t opcode, uint64_t address, bool waits_are_branches = false);

/// Returns the path of each of the machine's CPUs that has one. All steps have the thread 0.
std::map<int32_t, Path> paths_by_opencsd(const Machine& machine, ByteView trace, bool framed);

}  // namespace sightline::test
