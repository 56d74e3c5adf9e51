// The options that only a query of Arm SPE samples has, and the tables with which the SPE decoder answers a
// query. Both apply to one piece, the few megabytes of a capture that one worker decodes. Latencies are in
// cycles, and execution latency is the total latency minus the wait to issue. Each `columns` function names a
// struct's fields for TypeScript, and counts are doubles because JavaScript reads them.

#pragma once

#include "core/aggregates/sample_profile.h"
#include "core/arch/data_sources.h"
#include "core/sources/piece_decoder.h"

namespace sightline {

struct SpeOptions {
  /// The timeline's bins are at least 2 to the power of this many nanoseconds wide.
  unsigned min_shift = 0;
  /// Whether to list single samples in `SpeOutput::samples`.
  bool samples = false;
  /// Whether that list also has the operations that did not retire.
  bool lists_speculative = false;
  /// A sample whose execution latency is below this many cycles is counted, but not listed.
  uint32_t min_listed = 0;
};

/// One sampled operation, with its thread, time and function. A field that its record lacks is zero.
struct Sample {
  /// The address of the sampled instruction, and that of a branch's target.
  uint64_t pc = 0, target = 0;
  /// The virtual and physical address of the data, without their top bytes' tags.
  uint64_t data_va = 0, data_pa = 0;
  /// The payloads of the Events and Data Source packets.
  uint64_t events = 0, source = 0;
  /// The offset of the instruction in its binary.
  uint64_t offset = 0;
  /// The time in nanoseconds, or zero if the record has no timestamp.
  Time time = 0;
  /// The offset of the sample's record in the capture's file.
  double record = 0;
  int32_t cpu = -1, pid = -1, tid = -1;
  FunctionId function = 0;
  /// This has a bit for each SpeField that the record has.
  uint16_t present = 0;
  uint16_t latency = 0, issue_latency = 0, translation_latency = 0;
  Operation operation = Operation::kOther;
  /// The payload of the Operation Type packet.
  uint8_t subclass = 0;
  uint8_t exception_level = 0;
  /// The cache or memory that served a load.
  MemoryLevel level = MemoryLevel::kUnknown;
  /// The top bytes of the two data address packets, which hold the tags.
  uint8_t virtual_top = 0, physical_top = 0;

  static void columns(auto&& column) {
    column("pc", &Sample::pc);
    column("offset", &Sample::offset);
    column("target", &Sample::target);
    column("dataVa", &Sample::data_va);
    column("dataPa", &Sample::data_pa);
    column("events", &Sample::events);
    column("source", &Sample::source);
    column("time", &Sample::time);
    column("record", &Sample::record);
    column("cpu", &Sample::cpu);
    column("pid", &Sample::pid);
    column("tid", &Sample::tid);
    column("function", &Sample::function);
    column("present", &Sample::present);
    column("latency", &Sample::latency);
    column("issueLatency", &Sample::issue_latency);
    column("translationLatency", &Sample::translation_latency);
    column("operation", &Sample::operation);
    column("subclass", &Sample::subclass);
    column("el", &Sample::exception_level);
    column("level", &Sample::level);
    column("virtualTop", &Sample::virtual_top);
    column("physicalTop", &Sample::physical_top);
  }
};

/// The totals of one thread's selected samples on one CPU.
struct ThreadSamples {
  int32_t cpu = -1, pid = -1, tid = -1;
  /// The times of the first and last sample, from their timestamps or else from the AUX record.
  Time first = kForever, last = 0;
  /// The number of samples, and the sums of their total and execution latencies.
  double samples = 0, latency = 0, execution = 0;
  /// The number of operations that did not retire. Those operations are in none of the other sums. This stays
  /// zero if the query counts them in place of the retired ones.
  double speculative = 0;
  /// Whether any of the samples has a timestamp.
  uint8_t has_timestamps = 0;

  static void columns(auto&& column) {
    column("cpu", &ThreadSamples::cpu);
    column("pid", &ThreadSamples::pid);
    column("tid", &ThreadSamples::tid);
    column("first", &ThreadSamples::first);
    column("last", &ThreadSamples::last);
    column("samples", &ThreadSamples::samples);
    column("latency", &ThreadSamples::latency);
    column("execution", &ThreadSamples::execution);
    column("speculative", &ThreadSamples::speculative);
    column("hasTimestamps", &ThreadSamples::has_timestamps);
  }
};

/// Where the sample records of a span (a part of an AUX record) began and ended. A skip is the number of
/// bytes at the start of a span that belong to an earlier sample record. A worker may have to guess the skip,
/// and the TypeScript caller checks the guess against the `next_skip` of the span before.
struct SpanRecordBounds {
  /// Any skip from `min_skip` to `max_skip` gives the records that were decoded. The two differ when padding
  /// comes before the first record.
  double min_skip = 0, max_skip = 0;
  /// The true skip of the span that follows.
  double next_skip = 0;

  static void columns(auto&& column) {
    column("minSkip", &SpanRecordBounds::min_skip);
    column("maxSkip", &SpanRecordBounds::max_skip);
    column("nextSkip", &SpanRecordBounds::next_skip);
  }
};

struct SpeOutput : PieceOutput {
  using PieceOutput::PieceOutput;

  /// The sums of the samples in each function.
  SampleProfile profile;
  std::vector<ThreadSamples> threads;
  std::vector<Sample> samples;
  /// There is one row for each span of the piece.
  std::vector<SpanRecordBounds> edges;
};

}  // namespace sightline
