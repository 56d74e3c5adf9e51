// Cuts the output of Arm's Statistical Profiling Extension (SPE) into a row for each packet, for people who
// want to see the raw data. packet_text.cpp provides the text of the rows. Padding and unreadable bytes are
// folded into rows of up to `kBytesPerFoldedRow` bytes.
//
// SPE has no sync packets. So a list that starts in the middle of an AUX record first guesses where a sample
// record begins, and shows the bytes before that guess as unsynced. `span_` says where in which AUX record
// the bytes begin, and `midr_` is the CPU's Main ID Register. The base class's `add` keeps a row if the row
// passes the user's filter, and only then calls the function that makes its text.

#include "core/sources/spe/spe_lister.h"

#include "core/sources/spe/packet_text.h"
#include "core/sources/spe/parser.h"

namespace sightline {
namespace {

PacketClass classify_field(SpeField field) {
  switch (field) {
    case kPc:
      return PacketClass::kPc;
    case kTarget:
    case kPreviousBranchTarget:
      return PacketClass::kTarget;
    case kDataVirtual:
      return PacketClass::kDataAddress;
    case kDataPhysical:
      return PacketClass::kPhysicalAddress;
    case kLatency:
    case kIssueLatency:
    case kTranslationLatency:
      return PacketClass::kLatency;
    case kContextEl1:
    case kContextEl2:
      return PacketClass::kContext;
    case kOperation:
      return PacketClass::kOperation;
    case kEvents:
      return PacketClass::kEvents;
    case kDataSource:
      return PacketClass::kDataSource;
    case kTimestampTicks:
      return PacketClass::kTimestamp;
    case kUnknownIndex:
      return PacketClass::kOther;
    default:
      return PacketClass::kInvalid;
  }
}

/// Returns the address in an Address packet, by which users can filter.
std::optional<uint64_t> read_address(SpeField field, uint64_t payload) {
  // The fields of Address packets come first in SpeField.
  if (field > kPreviousBranchTarget) return std::nullopt;
  SpeRecord record;
  record.fields[field] = payload;
  if (field == kDataVirtual) return record.data_address();
  if (field == kDataPhysical) return record.physical_address();
  return record.instruction_address(field);
}

class SpeLister final : public PacketLister {
 public:
  SpeLister(const Span& span, uint32_t midr, PacketFilter filter)
      : PacketLister(std::move(filter)), span_(span), midr_(midr), must_guess_(span.skip == Span::kGuess) {}

 private:
  /// PacketLister calls this with each chunk of the AUX record. This method returns the lowest file offset
  /// that a later row can have, as a double because JavaScript reads it.
  double list(ByteView bytes, bool is_last) override {
    buffer_.append(bytes);
    ByteView rest(buffer_.data(), buffer_.size());
    while (!rest.empty()) {
      // The rows must not depend on how the input is cut, so this waits for enough bytes for any row, or for
      // all `kGuessWindowBytes` that a guess looks at.
      const size_t min_bytes = must_guess_ ? kGuessWindowBytes : 2 * kBytesPerFoldedRow;
      if (!is_last && rest.size() < min_bytes) break;
      if (must_guess_ && rest[0] != spe::kPaddingByte) {
        must_guess_ = false;
        unsynced_bytes_ =
            guess_record_start(rest.first(std::min(rest.size(), kGuessWindowBytes))).value_or(0);
      }
      const size_t size = list_packet(rest);
      rest = rest.subspan(size);
      consumed_ += size;
    }
    buffer_.drop_front(buffer_.size() - rest.size());
    return file_offset();
  }

  double file_offset() const { return span_.offset + static_cast<double>(consumed_); }

  /// Adds a row for the start of `rest`, and returns the number of bytes that the row covers.
  size_t list_packet(ByteView rest) {
    const ByteView longest_row = rest.first(std::min(rest.size(), kBytesPerFoldedRow));
    if (unsynced_bytes_ != 0) {
      const size_t size = std::min(unsynced_bytes_, longest_row.size());
      unsynced_bytes_ -= size;
      return list_bytes(PacketClass::kUnsynced, rest.first(size), "Before the first whole record");
    }

    SpePacket packet = kSpePackets[rest[0]];
    if (packet.role == SpePacket::kPadding) {
      const uint8_t* padding_end = skip_padding(rest.data(), rest.data() + longest_row.size());
      return list_bytes(PacketClass::kPadding, {rest.data(), padding_end}, "PAD");
    }
    if (packet.role == SpePacket::kEnd) return list_bytes(PacketClass::kEnd, rest.first(1), "END");

    // An extended header has two bytes. It can be that of an Alignment packet, whose size depends on its
    // offset in the data of the AUX record.
    const bool is_extended = packet.role == SpePacket::kExtended;
    if (is_extended)
      packet =
          describe_extended_header(rest.data(), static_cast<uint64_t>(span_.offset_in_segment) + consumed_);
    if (packet.size > rest.size()) return list_bytes(PacketClass::kInvalid, rest, "Cut short");
    const ByteView bytes = rest.first(packet.size);
    if (is_extended && bytes[1] == spe::kAlignmentByte)
      return list_bytes(PacketClass::kPadding, bytes, "PAD");
    list_field(packet, bytes, is_extended);
    return packet.size;
  }

  /// Adds a row for bytes that have no payload to describe, and returns their number.
  size_t list_bytes(PacketClass kind, ByteView bytes, const char* meaning) {
    PacketRow row{.offset = file_offset(), .kind = kind, .cpu = span_.cpu};
    row.append(bytes);
    add(row, [&] { return meaning; });
    return bytes.size();
  }

  void list_field(const SpePacket& packet, ByteView bytes, bool is_extended) {
    const size_t header_size = is_extended ? 2 : 1;
    const uint64_t value = packet.read(bytes.data() + header_size);
    PacketRow row{.offset = file_offset(), .kind = classify_field(packet.field), .cpu = span_.cpu};
    row.append(bytes);
    if (const auto address = read_address(packet.field, value)) row.set_address(*address);
    add(row, [&] {
      if (packet.field != kUnknownIndex) return describe_spe_field(packet.field, value, midr_);
      const uint32_t high_index = is_extended ? bits(bytes[0], 1, 0) : 0;
      return describe_unknown_spe_index(bytes[header_size - 1], high_index, value);
    });
  }

  Span span_;
  uint32_t midr_;
  /// Whether the start of the first whole record has yet to be guessed.
  bool must_guess_;
  /// The number of bytes that are still to come before that record.
  size_t unsynced_bytes_ = 0;
  StreamBuffer buffer_;
  /// The number of bytes that have been listed.
  uint64_t consumed_ = 0;
};

}  // namespace

std::unique_ptr<PacketLister> make_spe_lister(const Span& span, uint32_t midr, PacketFilter filter) {
  return std::make_unique<SpeLister>(span, midr, std::move(filter));
}

}  // namespace sightline
