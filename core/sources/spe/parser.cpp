// Guesses where a record begins in the middle of the output of Arm's Statistical Profiling Extension (SPE),
// which has no sync packets. A record here is the packets of one sample. The guess lets several worker
// threads decode parts of one AUX record in parallel. The TypeScript side checks each guess later, against
// where the last record of the preceding part ended.

#include "core/sources/spe/parser.h"

namespace sightline {
namespace {

/// Whether the bytes from `at` on parse as up to three undamaged records that all begin with the same header.
/// A CPU begins all its records with the same packet, which tells a whole record from the tail of a record. A
/// record without a PC looks just like such a tail, so it does not count, and must not come first.
bool looks_like_record_start(const uint8_t* at, const uint8_t* end) {
  constexpr int kRecordsToCheck = 3;
  const uint8_t first_header = *at;
  SpeParser parser;
  int records = 0;
  while (records < kRecordsToCheck && at < end) {
    const uint8_t header = *at;
    // This advances `at` past the record.
    const SpeParser::Status status = parser.parse(at, end, /*end_position=*/0);
    const SpeRecord& record = parser.record();
    if (record.has(kPc) && header != first_header) return false;
    if (status == SpeParser::Status::kNeedsMore) break;
    if (status == SpeParser::Status::kCorrupt || record.has(kUnknownPacket)) return false;
    if (record.has(kPc)) ++records;
    if (records == 0) return false;
    at = skip_padding(at, end);
  }
  // A single record has no other to be compared with, so it must begin with the PC, as the records of most
  // CPUs do.
  return records > 1 || (records == 1 && kSpePackets[first_header].field == kPc);
}

}  // namespace

/// Returns the first offset at which a record seems to begin, if there is one.
std::optional<size_t> guess_record_start(ByteView bytes) {
  const uint8_t* const end = bytes.data() + bytes.size();
  for (size_t offset = 0; offset < bytes.size(); ++offset) {
    if (bytes[offset] != spe::kPaddingByte && looks_like_record_start(&bytes[offset], end)) return offset;
  }
  return std::nullopt;
}

}  // namespace sightline
