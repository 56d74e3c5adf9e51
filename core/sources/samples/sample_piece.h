// Decodes the ordinary samples (PERF_RECORD_SAMPLE) of one piece, the few megabytes of a perf.data that one
// worker handles at a time. A piece consists of spans, each of which is a run of whole records. The decoder
// finds each sample's periods, and hands it to a SampleCounter.
//
// A sample can depend on a record in another piece: on the previous reading of its counters, or on its
// deferred call chain. Such records come in spans of their own, marked `is_context`, before the span that
// needs them. They are read, and not counted.

#pragma once

#include "core/sources/samples/counter_reads.h"
#include "core/sources/samples/sample_counter.h"

namespace sightline {

class SamplePieceDecoder final : public PieceDecoder {
 public:
  /// `spaces` has the threads' code mappings, and `data_spaces` their data mappings.
  SamplePieceDecoder(const EventTable& events, Architecture architecture, AddressSpaces& spaces,
                     AddressSpaces& data_spaces, Images& images, PieceRequest request, SampleOptions options);

  void begin_span(const Span& span) override;
  bool feed(ByteView bytes) override;
  void end_span() override;
  SampleOutput& finish() override { return output_; }

 private:
  /// `records` is the whole span.
  void decode(ByteView records);
  /// `offset` is the record's offset in the file.
  void add_sample(ByteView record, double offset);
  /// Gives the sample to `counter_` for the event `attribute`, which is its own or a counter read with it.
  void count(const SampleRecord& sample, uint32_t attribute, double period, double offset);
  /// Does the same for a sample of `perf record --off-cpu`. `use` says how the query counts that event.
  void count_bpf_off_cpu(SampleRecord sample, const EventUse& use, double offset);
  /// Appends the record to the output without its copy of the user stack, so that it can be shared.
  void rewrite(ByteView record, const std::optional<SampleRecord>& sample);

  const EventTable& events_;
  AddressSpaces& spaces_;
  SampleOptions options_;
  SampleOutput output_;
  CodeLocator code_;
  StackReader stacks_;
  CounterReads counter_reads_;
  SampleCounter counter_;

  Span span_;
  /// The start of the span, if it has come in several parts.
  Bytes buffer_;
  /// Samples without a time are numbered through the file, and this is the number of the next.
  Time sample_number_ = 0;
  /// A wait is the time that a thread spends off the CPU after a sample. These are the index in
  /// `options_.waits` of the next wait, and the length of the current sample's wait or zero.
  size_t next_wait_ = 0;
  double wait_nanoseconds_ = 0;
};

}  // namespace sightline
