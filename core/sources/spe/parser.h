// Assembles the packets of Arm's Statistical Profiling Extension (SPE) into records, one for each sampled
// operation, and tells sound (undamaged) records from damaged ones. This is the general and slower way to
// read a record; layouts.h is the fast one.

#pragma once

#include <optional>

#include "core/sources/spe/packets.h"

namespace sightline {

/// The parser can stop after any packet, and go on with later bytes.
class SpeParser {
 public:
  /// The parser has completed a sound record, has completed a damaged one, or has run out of bytes inside a
  /// record.
  enum class Status : uint8_t { kRecord, kCorrupt, kNeedsMore };

  const SpeRecord& record() const { return record_; }
  bool is_inside_record() const { return is_inside_record_; }
  void reset() { is_inside_record_ = false; }

  /// Reads up to the end of one record, and moves `cursor` past the packets that it has used. `end_position`
  /// is the offset of `end` in the data of the AUX record, from which Alignment packets count. This reads a
  /// few bytes past `end`, so the caller must make those bytes readable.
  Status parse(const uint8_t*& cursor, const uint8_t* end, uint64_t end_position) {
    if (!is_inside_record_) {
      record_ = {};
      repeated_fields_ = 0;
    }
    // Local copies stay in registers.
    uint32_t present = record_.present;
    uint32_t repeated = repeated_fields_;
    const uint8_t* at = cursor;
    bool has_ended = false;
    while (at < end && !has_ended) {
      const SpePacket* packet = &kSpePackets[*at];
      const uint8_t* payload = at + 1;
      SpePacket extended;
      // The roles from kEnd on are those of an End packet, of padding, and of an extended (two-byte) header.
      if (packet->role >= SpePacket::kEnd) [[unlikely]] {
        if (packet->role == SpePacket::kPadding) {
          at = skip_padding(at, end);
          continue;
        }
        if (packet->role == SpePacket::kEnd) {
          has_ended = true;
          ++at;
          continue;
        }
        extended = describe_extended_header(at, end_position - static_cast<uint64_t>(end - at));
        packet = &extended;
        ++payload;
      }
      if (packet->size > end - at) break;
      const uint32_t field_bit = 1U << packet->field;
      repeated |= present & field_bit;
      present |= field_bit;
      record_.fields[packet->field] = packet->read(payload);
      at += packet->size;
      // A Timestamp packet fills a field and also ends the record, in place of an End packet.
      has_ended = packet->role == SpePacket::kLastField;
    }
    cursor = at;
    record_.present = present;
    repeated_fields_ = repeated;
    is_inside_record_ = !has_ended;
    if (!has_ended) return Status::kNeedsMore;
    return is_sound() ? Status::kRecord : Status::kCorrupt;
  }

 private:
  /// SPE has no checksum. Damage shows as fields that come twice, or as unknown packets in a record that
  /// lacks its PC or its Operation Type packet. Only an operation that did not retire may lack its PC.
  bool is_sound() const {
    // Each of these fields stands for many different packets: those of a known kind with an unknown INDEX,
    // and those of an unknown kind.
    constexpr uint32_t kMayRepeat = 1U << kUnknownIndex | 1U << kUnknownPacket;
    if ((repeated_fields_ & ~kMayRepeat) != 0) return false;
    if (!record_.has(kPc)) return record_.is_speculative() && !record_.has(kUnknownPacket);
    return !record_.has(kUnknownPacket) || record_.has(kOperation);
  }

  SpeRecord record_;
  /// This has a bit for each SpeField that has come more than once in the record.
  uint32_t repeated_fields_ = 0;
  bool is_inside_record_ = false;
};

/// Callers give `guess_record_start` this many bytes if they have them, so that the guess does not depend on
/// how the input was cut into chunks.
constexpr size_t kGuessWindowBytes = 4096;

/// SPE has no sync packet, so a reader that starts in the middle of the data must guess where a record
/// begins. This returns the first offset from which sound records follow, if there is one.
std::optional<size_t> guess_record_start(ByteView bytes);

}  // namespace sightline
