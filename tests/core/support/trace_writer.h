// Writes ETMv4 and ETE trace for tests, so that a test reads like its case:
// `TraceWriter().sync().address(main, context).atoms("EEN").overflow()`. It shares no code or constants with
// the decoder, so that the two cannot have the same mistake.

#pragma once

#include <array>
#include <optional>
#include <random>
#include <string>

#include "core/base/bytes.h"

namespace sightline::test {

struct Context {
  uint32_t thread = 0;
  /// The exception level.
  uint8_t level = 0;
  /// Whether the thread is traced as VMID, and not as the context ID.
  bool in_vmid = false;
  bool aarch64 = true;
};

/// Where several packets can say the same, the writer picks one at random.
class TraceWriter {
 public:
  explicit TraceWriter(uint32_t seed = 0) : random_(seed) {}

  /// Writes an A-Sync and a Trace Info packet.
  TraceWriter& sync(std::optional<uint32_t> cycle_threshold = {});
  TraceWriter& trace_on();
  TraceWriter& overflow();
  /// Writes an Event packet, which says nothing about the path.
  TraceWriter& event();
  TraceWriter& address(uint64_t address);
  TraceWriter& address(uint64_t address, Context context);
  TraceWriter& context(Context context);
  /// "E" is a branch that was taken, and "N" one that was not. They are packed when another packet follows.
  TraceWriter& atoms(const std::string& atoms);
  /// Writes an IRQ. `at_branch_target` says that it came right after a branch to `return_address`.
  TraceWriter& exception(uint64_t return_address, bool at_branch_target = false);
  TraceWriter& system_call(uint64_t return_address);
  TraceWriter& timestamp(uint64_t ticks);
  TraceWriter& cycles(uint32_t above_threshold);
  /// Writes these bytes as one packet.
  TraceWriter& raw(const Bytes& packet);

  const Bytes& bytes();
  /// Whether any packet so far has begun with this byte.
  bool has_written_header(uint8_t header) const { return written_headers_[header]; }

 private:
  size_t pick(size_t count) { return random_() % count; }
  void flush_atoms();
  /// Returns a packet with one of the two headers, and an address of 32 or 64 bits.
  Bytes long_address(uint64_t address, uint8_t header_32, uint8_t header_64);
  void remember_address(uint64_t address) { history_ = {address, history_[0], history_[1]}; }

  std::mt19937 random_;
  Bytes bytes_;
  std::string pending_atoms_;
  /// The last addresses, newest first, and the last timestamp. Packets are compressed against them.
  std::array<uint64_t, 3> history_{};
  std::optional<uint64_t> last_ticks_;
  std::array<bool, 256> written_headers_{};
};

}  // namespace sightline::test
