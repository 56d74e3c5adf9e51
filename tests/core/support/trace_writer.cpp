// Encodes the packets of ETMv4 and ETE trace for tests, after Arm IHI 0064, "Descriptions of Trace
// Protocols". It repeats the header values on purpose: it shares nothing with the decoder that it is used to
// test.

#include "tests/core/support/trace_writer.h"

#include <utility>

namespace sightline::test {
namespace {

constexpr uint8_t kExtension = 0x00, kOverflowPayload = 0x05, kSyncLastByte = 0x80;
constexpr uint8_t kTraceInfo = 0x01, kTimestamp = 0x02, kTraceOn = 0x04, kException = 0x06, kEvent = 0x71;
constexpr uint8_t kCycleCountFormat1 = 0x0e, kCycleCountFormat2 = 0x0c, kCycleCountFormat3 = 0x10;
constexpr uint8_t kContext = 0x81, kAddressWithContext32 = 0x82, kAddressWithContext64 = 0x85;
constexpr uint8_t kExactMatchAddress = 0x90, kShortAddress = 0x95, kLongAddress32 = 0x9a,
                  kLongAddress64 = 0x9d;
constexpr uint8_t kAtomFormat1 = 0xf6, kAtomFormat2 = 0xd8, kAtomFormat3 = 0xf8;
constexpr uint8_t kAtomFormat6EndingInE = 0xc0, kAtomFormat6EndingInN = 0xe0;

/// In a field of variable length, this bit says that another byte follows.
constexpr uint8_t kContinuation = 0x80;

// An Exception packet's second byte has a TYPE and one of the bits E0 and E1. E1 says that the return address
// is also the target of the last branch.
constexpr uint8_t kCallType = 0x02 << 1, kIrqType = 0x0e << 1, kE0 = 0x01, kE1 = 0x40;

struct AtomPacket {
  uint8_t header;
  /// The oldest atom comes first.
  std::string atoms;
};

std::vector<AtomPacket> all_atom_packets() {
  // Formats 4 and 5 have fixed patterns.
  std::vector<AtomPacket> packets{{0xdc, "NEEE"},  {0xdd, "NNNN"},  {0xde, "NENE"},  {0xdf, "ENEN"},
                                  {0xd5, "NNNNN"}, {0xd6, "NENEN"}, {0xd7, "ENENE"}, {0xf5, "NEEEE"}};
  const auto add = [&](unsigned header, const std::string& atoms) {
    packets.push_back({static_cast<uint8_t>(header), atoms});
  };
  const auto add_every_pattern = [&](uint8_t first_header, unsigned count) {
    for (unsigned pattern = 0; pattern < 1U << count; ++pattern) {
      std::string atoms;
      for (unsigned index = 0; index < count; ++index) atoms += bit(pattern, index) ? 'E' : 'N';
      add(first_header + pattern, atoms);
    }
  };
  add_every_pattern(kAtomFormat1, 1);
  add_every_pattern(kAtomFormat2, 2);
  add_every_pattern(kAtomFormat3, 3);
  for (unsigned count = 0; count <= 20; ++count) {
    const std::string run(count + 3, 'E');
    add(kAtomFormat6EndingInE + count, run + 'E');
    add(kAtomFormat6EndingInN + count, run + 'N');
  }
  return packets;
}

void append_little_endian(Bytes& packet, uint64_t value, unsigned size) {
  for (unsigned index = 0; index < size; ++index) packet.push_back(static_cast<uint8_t>(value >> 8 * index));
}

void append_variable_field(Bytes& packet, uint64_t value) {
  for (; value >= kContinuation; value >>= 7) packet.push_back(static_cast<uint8_t>(value | kContinuation));
  packet.push_back(static_cast<uint8_t>(value));
}

void append_context(Bytes& packet, Context context) {
  constexpr unsigned kAarch64 = 0x10, kNonSecure = 0x20, kHasVmid = 0x40, kHasContextId = 0x80;
  unsigned info = context.level | kNonSecure;
  info |= context.aarch64 ? kAarch64 : 0;
  info |= context.in_vmid ? kHasVmid : kHasContextId;
  packet.push_back(static_cast<uint8_t>(info));
  append_little_endian(packet, context.thread, 4);
}

uint8_t byte_of(uint64_t value, unsigned high, unsigned low) {
  return static_cast<uint8_t>(bits(value, high, low));
}

}  // namespace

TraceWriter& TraceWriter::raw(const Bytes& packet) {
  flush_atoms();
  written_headers_[packet[0]] = true;
  bytes_.insert(bytes_.end(), packet.begin(), packet.end());
  return *this;
}

const Bytes& TraceWriter::bytes() {
  flush_atoms();
  return bytes_;
}

TraceWriter& TraceWriter::sync(std::optional<uint32_t> cycle_threshold) {
  raw({kExtension, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, kSyncLastByte});
  history_ = {};
  last_ticks_.reset();
  // The second byte says which sections follow. INFO says whether cycle counts are on, and CYCT is the
  // threshold.
  constexpr uint8_t kInfoSection = 0x01, kCyctSection = 0x08, kCycleCountsOn = 0x01;
  if (!cycle_threshold) return raw({kTraceInfo, kInfoSection, 0});
  Bytes packet{kTraceInfo, kInfoSection | kCyctSection, kCycleCountsOn};
  append_variable_field(packet, *cycle_threshold);
  return raw(packet);
}

TraceWriter& TraceWriter::trace_on() { return raw({kTraceOn}); }

TraceWriter& TraceWriter::overflow() { return raw({kExtension, kOverflowPayload}); }

TraceWriter& TraceWriter::event() { return raw({kEvent}); }

TraceWriter& TraceWriter::atoms(const std::string& atoms) {
  pending_atoms_ += atoms;
  return *this;
}

void TraceWriter::flush_atoms() {
  static const std::vector<AtomPacket> kPackets = all_atom_packets();
  std::string_view rest = pending_atoms_;
  while (!rest.empty()) {
    std::vector<const AtomPacket*> fitting;
    for (const AtomPacket& packet : kPackets) {
      if (rest.starts_with(packet.atoms)) fitting.push_back(&packet);
    }
    const AtomPacket& chosen = *fitting[pick(fitting.size())];
    bytes_.push_back(chosen.header);
    written_headers_[chosen.header] = true;
    rest.remove_prefix(chosen.atoms.size());
  }
  pending_atoms_.clear();
}

Bytes TraceWriter::long_address(uint64_t address, uint8_t header_32, uint8_t header_64) {
  const bool has_same_high_half = (address ^ history_[0]) >> 32 == 0;
  const bool uses_32_bits = has_same_high_half && pick(4) != 0;
  Bytes packet{uses_32_bits ? header_32 : header_64, byte_of(address, 8, 2), byte_of(address, 15, 9)};
  append_little_endian(packet, address >> 16, uses_32_bits ? 2 : 6);
  return packet;
}

TraceWriter& TraceWriter::address(uint64_t address) {
  const uint64_t changed_bits = address ^ history_[0];
  const uint8_t low = byte_of(address, 8, 2);
  std::vector<Bytes> packets{long_address(address, kLongAddress32, kLongAddress64)};
  if (changed_bits >> 17 == 0) {
    packets.push_back({kShortAddress, static_cast<uint8_t>(low | kContinuation), byte_of(address, 16, 9)});
  }
  if (changed_bits >> 9 == 0) packets.push_back({kShortAddress, low});
  for (size_t age = 0; age < history_.size(); ++age) {
    if (history_[age] == address) packets.push_back({static_cast<uint8_t>(kExactMatchAddress + age)});
  }
  remember_address(address);
  return raw(packets[pick(packets.size())]);
}

TraceWriter& TraceWriter::address(uint64_t address, Context context) {
  const bool uses_two_packets = pick(3) == 0;
  if (uses_two_packets) return this->context(context).address(address);
  Bytes packet = long_address(address, kAddressWithContext32, kAddressWithContext64);
  append_context(packet, context);
  remember_address(address);
  return raw(packet);
}

TraceWriter& TraceWriter::context(Context context) {
  Bytes packet{kContext};
  append_context(packet, context);
  return raw(packet);
}

TraceWriter& TraceWriter::exception(uint64_t return_address, bool at_branch_target) {
  const auto info = static_cast<uint8_t>(kIrqType | (at_branch_target ? kE1 : kE0));
  return raw({kException, info}).address(return_address);
}

TraceWriter& TraceWriter::system_call(uint64_t return_address) {
  return raw({kException, kCallType | kE0}).address(return_address);
}

TraceWriter& TraceWriter::timestamp(uint64_t ticks) {
  Bytes packet{kTimestamp};
  const uint64_t changed_bits = last_ticks_.value_or(0) ^ ticks;
  bool has_more = true;
  for (unsigned shift = 0; has_more; shift += 7) {
    has_more = changed_bits >> (shift + 7) != 0;
    packet.push_back(byte_of(ticks, shift + 6, shift) | (has_more ? kContinuation : 0));
  }
  last_ticks_ = ticks;
  return raw(packet);
}

TraceWriter& TraceWriter::cycles(uint32_t above_threshold) {
  if (above_threshold < 4) return raw({static_cast<uint8_t>(kCycleCountFormat3 | above_threshold)});
  if (above_threshold < 16) return raw({kCycleCountFormat2, static_cast<uint8_t>(above_threshold)});
  Bytes packet{kCycleCountFormat1};
  append_variable_field(packet, above_threshold);
  return raw(packet);
}

}  // namespace sightline::test
