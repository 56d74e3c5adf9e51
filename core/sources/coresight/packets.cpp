#include "core/sources/coresight/packets.h"

#include <utility>

namespace sightline {
namespace {

constexpr unsigned kHasVmid = 6, kHasContextId = 7;
constexpr unsigned kTraceInfoSections = 5, kThresholdSection = 3;

/// Reads fields of seven bits a byte, in which bit 7 says that another byte follows.
class Fields {
 public:
  Fields(const uint8_t* at, const uint8_t* end) : at_(at), end_(end) {}

  uint32_t next() {
    uint32_t value = 0;
    for (unsigned shift = 0; at_ < end_; shift += 7) {
      const uint8_t byte = *at_++;
      if (shift < 32) value |= (byte & 0x7fU) << shift;
      if (!bit(byte, 7)) return value;
    }
    at_ = end_ + 1;
    return value;
  }

  void skip(unsigned count) {
    for (; count != 0; --count) next();
  }

  size_t distance_from(const uint8_t* packet) const { return static_cast<size_t>(at_ - packet); }

 private:
  const uint8_t* at_;
  const uint8_t* end_;
};

size_t size_with_fields(const uint8_t* packet, const uint8_t* end, size_t prefix, unsigned count) {
  Fields fields(packet + prefix, end);
  fields.skip(count);
  return fields.distance_from(packet);
}

size_t sync_size(const uint8_t* packet) {
  return load<uint64_t>(packet) == 0 && load<uint32_t>(packet + 8) == 0x80000000 ? kSyncSize : 0;
}

size_t q_size(const uint8_t* packet, const uint8_t* end) {
  switch (bits(packet[0], 3, 0)) {
    case 0x5:
    case 0x6:
      return size_with_fields(packet, end, bit(packet[1], 7) ? 3 : 2, 1);
    case 0xa:
    case 0xb:
      return size_with_fields(packet, end, 5, 1);
    case 0xf:
      return 1;
    default:
      return size_with_fields(packet, end, 1, 1);
  }
}

}  // namespace

PacketSyntax::PacketSyntax(const TraceUnit& unit) : unit_(unit) {
  using enum PacketKind;
  define(0x00, 0x00, kExtension, 0);
  define(0x01, 0x01, kTraceInfo, 0);
  define(0x02, 0x03, kTimestamp, 0);
  define(0x04, 0x04, kTraceOn, 1);
  define(0x06, 0x06, kException, 0);
  define(0x0c, 0x0d, kCycleCount, 2);
  define(0x0e, 0x0f, kCycleCount, 0);
  define(0x10, 0x1f, kCycleCount, 1);
  define(0x71, 0x7f, kInert, 1);  // events
  define(0x80, 0x80, kContext, 1);
  define(0x81, 0x81, kContext, 0);
  define_addresses(kAddressWithContext, AddressForm::kLong32, 0x82, 0x83, 0);
  define_addresses(kAddressWithContext, AddressForm::kLong64, 0x85, 0x86, 0);
  define_addresses(kAddress, AddressForm::kMatch, 0x90, 0x92, 1);
  define_addresses(kAddress, AddressForm::kShort, 0x95, 0x96, 0);
  define_addresses(kAddress, AddressForm::kLong32, 0x9a, 0x9b, 5);
  define_addresses(kAddress, AddressForm::kLong64, 0x9d, 0x9e, 9);
  define_atoms();
  if (unit.version() >= 0x43) define(0x70, 0x70, kInert, 1);   // ignore
  if (unit.version() >= 0x46) define(0x88, 0x88, kInert, 1);   // timestamp marker
  if (unit.version() >= 0x53) define(0x09, 0x09, kInert, 10);  // instrumentation
  if (unit.is_ete()) {
    define(0x0a, 0x0b, kTransaction, 1);
    define_addresses(kSourceAddress, AddressForm::kMatch, 0xb0, 0xb2, 1);
    define_addresses(kSourceAddress, AddressForm::kShort, 0xb4, 0xb5, 0);
    define_addresses(kSourceAddress, AddressForm::kLong32, 0xb6, 0xb7, 5);
    define_addresses(kSourceAddress, AddressForm::kLong64, 0xb8, 0xb9, 9);
  } else {
    define(0x07, 0x07, kInert, 1);  // exception return
  }
  if (unit.is_speculative()) {
    define(0x2d, 0x2f, kSpeculation, 0);
    define(0x30, 0x3f, kSpeculation, 1);
  }
  if (unit.has_q_elements()) {
    for (const unsigned byte : {0xa0, 0xa1, 0xa2, 0xa5, 0xa6, 0xaa, 0xab, 0xac, 0xaf})
      define(byte, byte, kQ, 0);
  }
}

void PacketSyntax::define(unsigned first, unsigned last, PacketKind kind, uint8_t size) {
  for (unsigned byte = first; byte <= last; ++byte) headers_[byte] = {.kind = kind, .size = size};
}

void PacketSyntax::define_addresses(PacketKind kind, AddressForm form, unsigned first, unsigned last,
                                    uint8_t size) {
  for (unsigned byte = first; byte <= last; ++byte) {
    headers_[byte] = {
        .kind = kind, .address = form, .thumb = form != AddressForm::kMatch && byte == last, .size = size};
  }
}

void PacketSyntax::define_atoms() {
  const auto define_atom = [&](unsigned byte, unsigned count, uint32_t pattern) {
    headers_[byte] = {.atoms = 1U << count | pattern, .kind = PacketKind::kAtoms, .size = 1};
  };
  for (unsigned pattern = 0; pattern < 2; ++pattern) define_atom(0xf6 + pattern, 1, pattern);
  for (unsigned pattern = 0; pattern < 4; ++pattern) define_atom(0xd8 + pattern, 2, pattern);
  for (unsigned pattern = 0; pattern < 8; ++pattern) define_atom(0xf8 + pattern, 3, pattern);
  define_atom(0xdc, 4, 0b1110);
  define_atom(0xdd, 4, 0b0000);
  define_atom(0xde, 4, 0b1010);
  define_atom(0xdf, 4, 0b0101);
  define_atom(0xd5, 5, 0b00000);
  define_atom(0xd6, 5, 0b01010);
  define_atom(0xd7, 5, 0b10101);
  define_atom(0xf5, 5, 0b11110);
  for (unsigned run = 3; run <= 23; ++run) {  // a run of E, then one more atom
    define_atom(0xc0 + run - 3, run + 1, (2U << run) - 1);
    define_atom(0xe0 + run - 3, run + 1, (1U << run) - 1);
  }
}

size_t PacketSyntax::variable_size(const uint8_t* packet, const uint8_t* end) const {
  switch (headers_[*packet].kind) {
    case PacketKind::kExtension:
      return sync_size(packet);
    case PacketKind::kTraceInfo:  // a field of flags, then a field for each one that is set
      return size_with_fields(
          packet, end, 1,
          1 + static_cast<unsigned>(std::popcount(bits(packet[1], kTraceInfoSections - 1, 0))));
    case PacketKind::kTimestamp:  // with a cycle count
      return size_with_fields(packet, end, 1 + timestamp_size(packet + 1), 1);
    case PacketKind::kException:
      return bit(packet[1], 7) || !exception(packet).has_address ? 3 : 2;
    case PacketKind::kCycleCount:
      return size_with_fields(packet, end, 1,
                              (unit_.cycle_counts_commit() ? 1 : 0) + (bit(*packet, 0) ? 0 : 1));
    case PacketKind::kContext:
    case PacketKind::kAddressWithContext:
      return context_offset(*packet) + context_size(packet[context_offset(*packet)]);
    case PacketKind::kSourceAddress:
      return bit(packet[1], 7) ? 3 : 2;
    case PacketKind::kSpeculation:
      return size_with_fields(packet, end, 1, 1);
    case PacketKind::kQ:
      return q_size(packet, end);
    default:
      return 0;
  }
}

size_t PacketSyntax::context_offset(uint8_t header) const {
  const AddressForm form = headers_[header].address;
  return form == AddressForm::kNone ? 1 : form == AddressForm::kLong32 ? 5 : 9;
}

size_t PacketSyntax::context_size(uint8_t info) const {
  return 1 + (bit(info, kHasVmid) ? unit_.vmid_bytes() : 0) +
         (bit(info, kHasContextId) ? unit_.context_id_bytes() : 0);
}

std::optional<ContextPayload> PacketSyntax::context(const uint8_t* packet) const {
  if (headers_[*packet].size == 1) return std::nullopt;
  const uint8_t* at = packet + context_offset(*packet);
  const uint8_t info = *at++;
  const auto read = [&](unsigned flag, size_t size) -> std::optional<uint32_t> {
    if (!bit(info, flag) || size == 0) return std::nullopt;
    return bits(load<uint32_t>(std::exchange(at, at + size)), 8 * static_cast<unsigned>(size) - 1, 0);
  };
  return ContextPayload{.exception_level = static_cast<uint8_t>(bits(info, 1, 0)),
                        .aarch64 = bit(info, 4),
                        .vmid = read(kHasVmid, unit_.vmid_bytes()),
                        .context_id = read(kHasContextId, unit_.context_id_bytes())};
}

ExceptionPayload PacketSyntax::exception(const uint8_t* packet) const {
  constexpr uint32_t kReset = 0x00;
  constexpr uint32_t kTransactionFailure = 0x18;
  const uint32_t type = bits(packet[1], 5, 1);
  return {.at_branch_target = bit(packet[1], 6) && !bit(packet[1], 0),
          .has_address = !unit_.is_ete() || (type != kReset && type != kTransactionFailure),
          .type = type};
}

std::optional<uint32_t> PacketSyntax::cycles_above_threshold(const uint8_t* packet,
                                                             const uint8_t* end) const {
  const uint8_t size = headers_[*packet].size;
  if (size == 1) return bits(packet[0], 1, 0);
  if (size == 2) return bits(packet[1], 3, 0);
  if (bit(packet[0], 0)) return std::nullopt;
  Fields fields(packet + 1, end);
  if (unit_.cycle_counts_commit()) fields.skip(1);
  return bits(fields.next(), 20, 0);
}

uint32_t PacketSyntax::cycle_threshold(const uint8_t* trace_info, const uint8_t* end) {
  Fields fields(trace_info + 1, end);
  const uint32_t sections = fields.next();
  fields.skip(static_cast<unsigned>(std::popcount(bits(sections, kThresholdSection - 1, 0))));
  return bit(sections, kThresholdSection) ? fields.next() : 0;
}

}  // namespace sightline
