#include "core/sources/spe/packets.h"

namespace sightline {
namespace {

/// A CPU begins all its records with the same packet, which tells a whole record from the tail of one. A
/// record without a PC is passed over, since it looks just like such a tail.
bool starts_records(const uint8_t* at, const uint8_t* end) {
  constexpr int kRecordsToCheck = 3;
  const uint8_t first_header = *at;
  SpeParser parser;
  int records = 0;
  for (; records < kRecordsToCheck && at < end; at = SpeParser::skip_padding(at, end)) {
    const uint8_t header = *at;
    const SpeParser::Status status = parser.parse(at, end, 0);
    const SpeRecord& record = parser.record();
    if (record.has(kPc) && header != first_header) return false;
    if (status == SpeParser::Status::kNeedsMore) break;
    if (status == SpeParser::Status::kCorrupt || record.has(kUnknownPacket)) return false;
    if (record.has(kPc)) ++records;
    if (records == 0) return false;
  }
  return records > 1 || (records == 1 && kSpePackets[first_header].field == kPc);
}

}  // namespace

std::optional<size_t> guess_record_start(ByteView bytes) {
  for (size_t at = 0; at < bytes.size(); ++at) {
    if (bytes[at] != 0 && starts_records(bytes.data() + at, bytes.data() + bytes.size())) return at;
  }
  return std::nullopt;
}

}  // namespace sightline
