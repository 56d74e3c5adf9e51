// An encoder of ETMv4 and ETE packets that shares nothing with the decoder.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <random>
#include <string>

#include "core/base/bytes.h"

namespace sightline::test {

struct Context {
  uint32_t thread = 0;
  uint8_t level = 0;
  bool in_vmid = false;
  bool aarch64 = true;
};

/// Where several packets can say the same, it picks one at random.
class TraceWriter {
 public:
  explicit TraceWriter(uint32_t seed = 0) : random_(seed) {}

  /// A-sync and Trace Info.
  TraceWriter& sync(std::optional<uint32_t> cycle_threshold = {});
  TraceWriter& trace_on() { return raw({0x04}); }
  TraceWriter& overflow() { return raw({0x00, 0x05}); }
  TraceWriter& address(uint64_t address);
  TraceWriter& address(uint64_t address, Context context);
  TraceWriter& context(Context context);
  /// "E" is a branch taken, "N" one that is not. They are packed when another packet follows.
  TraceWriter& atoms(const std::string& atoms);
  TraceWriter& exception(uint64_t return_address, bool at_branch_target = false);
  TraceWriter& system_call(uint64_t return_address) { return raw({0x06, 0x05}).address(return_address); }
  TraceWriter& timestamp(uint64_t ticks);
  TraceWriter& cycles(uint32_t above_threshold);
  TraceWriter& raw(const Bytes& packet);

  const Bytes& bytes();
  /// Every first byte of a packet so far.
  const std::array<bool, 256>& headers() const { return headers_; }

 private:
  size_t pick(size_t count) { return random_() % count; }
  void flush_atoms();
  Bytes long_address(uint64_t address, uint8_t narrow_header, uint8_t wide_header);
  static void append_context(Bytes& packet, Context context);
  static void append_field(Bytes& packet, uint64_t value);

  std::mt19937 random_;
  Bytes bytes_;
  std::string atoms_;
  std::array<uint64_t, 3> history_{};
  std::optional<uint64_t> ticks_;
  std::array<bool, 256> headers_{};
};

/// Interleaves the trace of several IDs at random, as a sink's formatter would.
Bytes frames_of(const std::map<uint8_t, Bytes>& sources, uint32_t seed);

}  // namespace sightline::test
