// Decodes a piece, the few megabytes of Arm SPE data that one worker handles at a time, into sample records,
// and hands them to a RecordAnalyzer, which counts them. A piece consists of spans, each of which is a part
// of one AUX record. A sample record belongs to the span in which its first packet lies. A layout is a
// record's sequence of packet headers; records of a known layout are read whole.

#pragma once

#include "core/sources/piece_decoder.h"
#include "core/sources/spe/layouts.h"
#include "core/sources/spe/parser.h"
#include "core/sources/spe/record_analyzer.h"

namespace sightline {

class SpePieceDecoder final : public PieceDecoder {
 public:
  /// `spaces` has the threads' code mappings, and `data_spaces` their data mappings.
  SpePieceDecoder(const SpeSystem& system, const Clock& clock, AddressSpaces& spaces,
                  AddressSpaces& data_spaces, Images& images, PieceRequest request, SpeOptions options);

  void begin_span(const Span& span) override;
  /// Decodes the next bytes, and returns whether more are needed, which may lie beyond the end of the span.
  bool feed(ByteView bytes) override;
  void end_span() override;
  SpeOutput& finish() override;

 private:
  enum class Phase : uint8_t {
    /// The caller does not know where the span's first record begins, so the decoder has to guess.
    kGuessing,
    /// The bytes are the tail of a record that began before the span.
    kSkipping,
    kDecoding,
    kDone,
  };

  uint64_t span_size() const { return static_cast<uint64_t>(span_.size); }

  /// Uses as much of the buffer as it can. `is_last` says that no more bytes are going to come.
  void process_buffer(bool is_last);
  void guess_first_record(bool is_last);
  /// Drops bytes from the front of the buffer.
  void consume(size_t count);
  /// Decodes the bytes that follow the first `consumed_` bytes of the span, and returns how many it has used.
  size_t decode(ByteView bytes);
  /// This is the hot loop. It decodes the records that begin before `until` for as long as their layouts are
  /// known, and returns where it has stopped. `span_offset` is the offset of `at` in the span.
  const uint8_t* decode_known_layouts(const uint8_t* at, const uint8_t* until, uint64_t span_offset);
  /// These two methods account for the record that the parser has just completed. `size` is in bytes.
  void add_parsed_record(uint64_t size);
  void count_corrupt_record(uint64_t size);

  SpeOutput output_;
  RecordAnalyzer analyzer_;
  SpeParser parser_;
  SpeLayouts layouts_;
  /// The decoded records that are handed to the analyzer together.
  std::array<SpeRecord, 64> batch_;
  /// The number of bytes at the starts of AUX records that come before the first whole sample record.
  double unsynced_bytes_ = 0;

  Span span_;
  Phase phase_ = Phase::kDone;
  StreamBuffer buffer_;
  /// The number of the span's bytes that come before the buffer.
  uint64_t consumed_ = 0;
  /// The offset in the span of the record that the parser is reading.
  uint64_t record_start_ = 0;
};

}  // namespace sightline
