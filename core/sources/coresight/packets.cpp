// Builds the table that says what each header (first) byte of an ETMv4 or ETE packet means for one trace
// unit, the hardware that traces one CPU. It also reads the packets whose size or payload needs more than a
// look-up. The decoders use both. The formats are those of Arm IHI 0064, "Descriptions of Trace Protocols".
//
// An atom is the trace's record of whether one branch was taken. It is written E if so, and N if not. In a
// field of variable length, each byte has seven bits of the value, lowest first, and its top bit (the
// continuation bit) says that another byte follows. Sizes are in bytes and include the header. A packet that
// is defined without a size has a variable size. `end` is the end of the input, after which at least 16
// more bytes can be read, so a packet's fixed fields are read before its size is checked.
//
// A unit that traces speculatively reports instructions before it is sure of them. It later commits
// (confirms) or cancels them, with packets of their own or with a field of its Cycle Count packets.

#include "core/sources/coresight/packets.h"

namespace sightline {
namespace {

/// The bits of a context's information byte: SF (AArch64), V (a VMID follows) and C (a context ID follows).
constexpr unsigned kContextSfBit = 4, kContextVBit = 6, kContextCBit = 7;
/// A Trace Info packet begins with the field PLCTL, which has a bit for each field (section) that follows.
/// The section CYCT has the cycle count threshold, the lowest count that the hardware reports.
constexpr unsigned kTraceInfoSectionCount = 5, kCyctSection = 3;
/// The U bit in the header of a Cycle Count Format 1 packet says that the count is unknown and left out.
constexpr unsigned kCountUnknownBit = 0;

/// Reads consecutive fields of variable length.
class FieldReader {
 public:
  FieldReader(const uint8_t* at, const uint8_t* end) : at_(at), end_(end) {}

  /// If the field is cut short, `position()` is afterwards past the end of the input.
  uint32_t read() {
    uint32_t value = 0;
    for (unsigned shift = 0; at_ < end_; shift += 7) {
      const uint8_t byte = *at_++;
      if (shift < 32) value |= (byte & kValueBits) << shift;
      if (!bit(byte, kContinuationBit)) return value;
    }
    at_ = end_ + 1;
    return value;
  }

  void skip(unsigned count) {
    for (unsigned field = 0; field < count; ++field) read();
  }

  const uint8_t* position() const { return at_; }

 private:
  const uint8_t* at_;
  const uint8_t* end_;
};

/// Returns the size of a packet that has `prefix_size` bytes and then some fields of variable length.
size_t size_with_fields(const uint8_t* packet, const uint8_t* end, size_t prefix_size, unsigned field_count) {
  FieldReader fields(packet + prefix_size, end);
  fields.skip(field_count);
  return static_cast<size_t>(fields.position() - packet);
}

/// Returns how many of the Trace Info sections with numbers below `limit` are present.
unsigned count_sections(uint32_t plctl, unsigned limit) {
  return static_cast<unsigned>(std::popcount(bits(plctl, limit - 1, 0)));
}

/// A Q packet says that instructions ran without saying which. It may have an address, and then their number.
size_t q_packet_size(const uint8_t* packet, const uint8_t* end) {
  if (etm::kQWithoutCount.matches(*packet)) return 1;
  size_t prefix_size = 1;
  if (etm::kQWithShortAddress.matches(*packet)) prefix_size = PacketSyntax::short_address_size(packet);
  if (etm::kQWithLongAddress32.matches(*packet)) prefix_size = PacketSyntax::kLongAddress32Size;
  return size_with_fields(packet, end, prefix_size, /*field_count=*/1);
}

}  // namespace

PacketSyntax::PacketSyntax(const TraceUnit& unit) : unit_(unit) {
  using enum PacketKind;
  using enum AddressForm;
  // The second byte of an Extension packet makes it an A-Sync (a point at which decoding can begin), an
  // Overflow (trace was lost) or a Discard (uncommitted instructions are dropped).
  define(etm::kExtension, kExtension);
  define(etm::kTraceInfo, kTraceInfo);
  define(etm::kTimestamp, kTimestamp);
  define(etm::kTimestampWithCycleCount, kTimestamp);
  define(etm::kTraceOn, kTraceOn, /*size=*/1);
  define(etm::kException, kException);
  define(etm::kCycleCountFormat1, kCycleCount);
  define(etm::kCycleCountFormat2, kCycleCount, /*size=*/2);
  define(etm::kCycleCountFormat3, kCycleCount, /*size=*/1);
  define(etm::kEvent, kIgnored, /*size=*/1);
  define(etm::kContextUnchanged, kContext, /*size=*/1);
  define(etm::kContext, kContext);
  define_address(etm::kAddressWithContext32, kAddressWithContext, kLong32);
  define_address(etm::kAddressWithContext64, kAddressWithContext, kLong64);
  // An exact match has no payload. It repeats one of the last three addresses.
  define_address(etm::kExactMatchAddress, kAddress, kExactMatch, /*size=*/1);
  define_address(etm::kShortAddress, kAddress, kShort);
  define_address(etm::kLongAddress32, kAddress, kLong32, kLongAddress32Size);
  define_address(etm::kLongAddress64, kAddress, kLong64, kLongAddress64Size);
  define_atoms();
  define_optional_packets();
}

/// Defines the packets that only some versions or configurations have. For other units they stay invalid.
void PacketSyntax::define_optional_packets() {
  using enum PacketKind;
  using enum AddressForm;
  if (unit_.version() >= TraceUnit::kEtmV4p3) define(etm::kIgnore, kIgnored, /*size=*/1);
  if (unit_.version() >= TraceUnit::kEtmV4p6) define(etm::kTimestampMarker, kIgnored, /*size=*/1);
  if (unit_.version() >= TraceUnit::kEteV1p3) define(etm::kInstrumentation, kIgnored, /*size=*/10);
  if (unit_.is_ete()) {
    define(etm::kTransactionStartOrCommit, kTransaction, /*size=*/1);
    define_address(etm::kExactMatchSourceAddress, kSourceAddress, kExactMatch, /*size=*/1);
    define_address(etm::kShortSourceAddress, kSourceAddress, kShort);
    define_address(etm::kLongSourceAddress32, kSourceAddress, kLong32, kLongAddress32Size);
    define_address(etm::kLongSourceAddress64, kSourceAddress, kLong64, kLongAddress64Size);
  } else {
    define(etm::kExceptionReturn, kIgnored, /*size=*/1);
  }
  if (unit_.is_speculative()) {
    define(etm::kCommitOrCancelFormat1, kSpeculation);
    define(etm::kMispredictOrCancelFormat2Or3, kSpeculation, /*size=*/1);
  }
  if (unit_.has_q_elements()) {
    define(etm::kQWithExactMatchAddress, kQ);
    define(etm::kQWithShortAddress, kQ);
    define(etm::kQWithLongAddress32, kQ);
    define(etm::kQWithCountOnly, kQ);
    define(etm::kQWithoutCount, kQ);
  }
}

void PacketSyntax::define(etm::Headers headers, PacketKind kind, uint8_t size) {
  for (unsigned byte = headers.first; byte <= headers.last; ++byte)
    headers_[byte] = {.kind = kind, .size = size};
}

void PacketSyntax::define_address(etm::Headers headers, PacketKind kind, AddressForm form, uint8_t size) {
  for (unsigned byte = headers.first; byte <= headers.last; ++byte) {
    // An address packet has two headers. The first is for A64 or A32 code (IS0), and the second for Thumb
    // (IS1).
    const bool is_thumb = form != AddressForm::kExactMatch && byte == headers.last;
    headers_[byte] = {.kind = kind, .address_form = form, .is_thumb = is_thumb, .size = size};
  }
}

void PacketSyntax::define_atoms() {
  // In a pattern, the oldest atom is bit 0 and E is 1. One more set bit above the newest marks the end.
  const auto define_packet = [&](unsigned byte, unsigned count, uint32_t pattern) {
    const uint32_t end_mark = 1U << count;
    headers_[byte] = {.atoms = end_mark | pattern, .kind = PacketKind::kAtoms, .size = 1};
  };
  // `count` is the number of atoms, and `patterns` has one pattern for each header byte, in ascending order.
  const auto define_format = [&](etm::Headers headers, unsigned count,
                                 std::initializer_list<uint32_t> patterns) {
    unsigned byte = headers.first;
    for (const uint32_t pattern : patterns) define_packet(byte++, count, pattern);
  };
  define_format(etm::kAtomFormat1, /*count=*/1, {0b0, 0b1});
  define_format(etm::kAtomFormat2, /*count=*/2, {0b00, 0b01, 0b10, 0b11});
  define_format(etm::kAtomFormat3, /*count=*/3, {0b000, 0b001, 0b010, 0b011, 0b100, 0b101, 0b110, 0b111});
  define_format(etm::kAtomFormat4, /*count=*/4, {0b1110, 0b0000, 0b1010, 0b0101});
  define_format(etm::kAtomFormat5, /*count=*/5, {0b00000, 0b01010, 0b10101});
  // The pattern N, E, E, E, E of format 5 has a header apart from the others.
  define_format(etm::kAtomFormat5Neeee, /*count=*/5, {0b11110});

  // Format 6 is a run of E atoms, whose length is in the header, and then one more atom.
  constexpr unsigned kMinRun = 3, kMaxRun = 23;
  for (unsigned run = kMinRun; run <= kMaxRun; ++run) {
    const uint32_t run_of_e = (1U << run) - 1;
    define_packet(etm::kAtomFormat6EndingInE.first + run - kMinRun, run + 1, run_of_e | 1U << run);
    define_packet(etm::kAtomFormat6EndingInN.first + run - kMinRun, run + 1, run_of_e);
  }
}

/// `size` in packets.h handles fixed sizes, short addresses and plain timestamps, and calls this for the
/// rest. Returns zero for an invalid packet, an Overflow or a Discard, after which the trace is useless until
/// the next A-Sync packet.
size_t PacketSyntax::variable_size(const uint8_t* packet, const uint8_t* end) const {
  switch (headers_[*packet].kind) {
    case PacketKind::kExtension:
      return is_sync(packet) ? etm::kSyncSize : 0;
    case PacketKind::kTraceInfo:
      // The fields are PLCTL and the sections that it names.
      return size_with_fields(packet, end, /*prefix_size=*/1,
                              1 + count_sections(packet[1], kTraceInfoSectionCount));
    case PacketKind::kTimestamp:
      // Only a timestamp with a cycle count comes here.
      return size_with_fields(packet, end, timestamp_size(packet), /*field_count=*/1);
    case PacketKind::kException:
      // The return address follows as a packet of its own. A third byte has more bits of the exception's
      // type. An exception without an address always has a third byte, which says nothing and is skipped.
      return bit(packet[1], kContinuationBit) || !exception(packet).has_address ? 3 : 2;
    case PacketKind::kCycleCount: {
      const unsigned commit_fields = unit_.cycle_counts_commit() ? 1 : 0;
      const unsigned count_fields = bit(*packet, kCountUnknownBit) ? 0 : 1;
      return size_with_fields(packet, end, /*prefix_size=*/1, commit_fields + count_fields);
    }
    case PacketKind::kContext:
    case PacketKind::kAddressWithContext: {
      const size_t offset = context_offset(*packet);
      return offset + context_size(packet[offset]);
    }
    case PacketKind::kSourceAddress:
      return short_address_size(packet);
    case PacketKind::kSpeculation:
      return size_with_fields(packet, end, /*prefix_size=*/1, /*field_count=*/1);
    case PacketKind::kQ:
      return q_packet_size(packet, end);
    default:
      return 0;
  }
}

/// Returns the offset of the context's information byte in a packet with this header.
size_t PacketSyntax::context_offset(uint8_t header) const {
  const AddressForm form = headers_[header].address_form;
  if (form == AddressForm::kNone) return 1;
  return form == AddressForm::kLong32 ? kLongAddress32Size : kLongAddress64Size;
}

size_t PacketSyntax::context_size(uint8_t info) const {
  const size_t vmid_bytes = bit(info, kContextVBit) ? unit_.vmid_bytes() : 0;
  const size_t context_id_bytes = bit(info, kContextCBit) ? unit_.context_id_bytes() : 0;
  return 1 + vmid_bytes + context_id_bytes;
}

/// Returns nothing for the packet that says that the context is unchanged.
std::optional<ContextPayload> PacketSyntax::context(const uint8_t* packet) const {
  if (etm::kContextUnchanged.matches(*packet)) return std::nullopt;
  const uint8_t* at = packet + context_offset(*packet);
  const uint8_t info = *at++;
  const auto read_id = [&](unsigned presence_bit, size_t size) -> std::optional<uint32_t> {
    if (!bit(info, presence_bit) || size == 0) return std::nullopt;
    const auto word = load<uint32_t>(at);
    at += size;
    return bits(word, 8 * static_cast<unsigned>(size) - 1, 0);
  };
  ContextPayload context{.exception_level = static_cast<uint8_t>(bits(info, 1, 0)),
                         .aarch64 = bit(info, kContextSfBit)};
  context.vmid = read_id(kContextVBit, unit_.vmid_bytes());
  context.context_id = read_id(kContextCBit, unit_.context_id_bytes());
  return context;
}

ExceptionPayload PacketSyntax::exception(const uint8_t* packet) const {
  const uint8_t info = packet[1];
  // The bits E1:E0 are 0b10 if the exception's return address is also the target of the last branch.
  const bool e0 = bit(info, 0);
  const bool e1 = bit(info, 6);
  const uint32_t type = bits(info, 5, 1);
  const bool lacks_address =
      unit_.is_ete() && (type == etm::kPeResetException || type == etm::kTransactionFailureException);
  return {.at_branch_target = e1 && !e0, .has_address = !lacks_address, .type = type};
}

/// Returns a Cycle Count packet's cycles less the threshold, or nothing if the hardware did not know them.
std::optional<uint32_t> PacketSyntax::cycles_above_threshold(const uint8_t* packet,
                                                             const uint8_t* end) const {
  if (etm::kCycleCountFormat3.matches(*packet)) return bits(packet[0], 1, 0);
  if (etm::kCycleCountFormat2.matches(*packet)) return bits(packet[1], 3, 0);
  if (bit(*packet, kCountUnknownBit)) return std::nullopt;
  FieldReader fields(packet + 1, end);
  if (unit_.cycle_counts_commit()) fields.skip(1);
  // The count has at most three bytes of seven bits.
  return bits(fields.read(), 20, 0);
}

uint32_t PacketSyntax::cycle_threshold(const uint8_t* trace_info, const uint8_t* end) {
  FieldReader fields(trace_info + 1, end);
  const uint32_t plctl = fields.read();
  fields.skip(count_sections(plctl, kCyctSection));
  return bit(plctl, kCyctSection) ? fields.read() : 0;
}

}  // namespace sightline
