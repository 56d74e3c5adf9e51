// The row types of the aggregates (tables of sums by key) that group samples or instruction trace by
// instruction. An instruction, or site, is identified by its `image`, the mapped binary that it lies in, and
// its `offset` in that image's file. Rows with the same `key()` are added up by `merge`, and `columns` lists
// the fields that TypeScript receives. Counts are doubles so that they arrive there as ordinary numbers.
//
// Latencies are sums in cycles. SPE measures an operation's total latency, the part of it until the operation
// is issued, and the part spent on address translation. The execution latency is the total less the issue
// latency. `traits` are bits that describe an operation, such as load or indirect branch (see
// core/arch/traits.h).

#pragma once

#include "core/aggregates/sample_sums.h"
#include "core/arch/a64.h"
#include "core/base/flat_map.h"
#include "core/symbols/images.h"

namespace sightline {

/// The sums over the SPE samples of one instruction.
struct SiteRow {
  ImageId image = 0;
  FunctionId function = 0;
  uint64_t offset = 0;
  /// The union of the samples' traits.
  uint32_t traits = 0;
  /// An array with the number of samples, their latencies and the counts of their events.
  SampleSums sums{};

  AggregateKey key() const { return {image, offset}; }
  void merge(const SiteRow& other) {
    traits |= other.traits;
    add_each(sums, other.sums);
  }

  static void columns(auto&& column) {
    column("image", &SiteRow::image);
    column("function", &SiteRow::function);
    column("offset", &SiteRow::offset);
    column("traits", &SiteRow::traits);
    column("sums", &SiteRow::sums);
  }
};

/// The number of samples of one instruction. This row is much smaller than a SiteRow, so that the table for a
/// whole program fits in a CPU's cache.
struct SiteCountRow {
  ImageId image = 0;
  uint64_t offset = 0;
  double count = 0;

  AggregateKey key() const { return {image, offset}; }
  void merge(const SiteCountRow& other) { count += other.count; }

  static void columns(auto&& column) {
    column("image", &SiteCountRow::image);
    column("offset", &SiteCountRow::offset);
    column("count", &SiteCountRow::count);
  }
};

/// The sums over one event's ordinary samples (PERF_RECORD_SAMPLE) at one instruction.
struct SitePeriodRow {
  ImageId image = 0;
  /// Zero is the event that the query counts. Higher numbers are the events that it shows beside that one.
  int32_t event = 0;
  uint64_t offset = 0;
  double samples = 0;
  /// The number of events that the samples stand for, and the sum of the squares of those periods.
  double period = 0, squares = 0;

  AggregateKey key() const { return {pair_key(image, static_cast<uint32_t>(event)), offset}; }
  void merge(const SitePeriodRow& other) {
    samples += other.samples;
    period += other.period;
    squares += other.squares;
  }

  static void columns(auto&& column) {
    column("image", &SitePeriodRow::image);
    column("event", &SitePeriodRow::event);
    column("offset", &SitePeriodRow::offset);
    column("samples", &SitePeriodRow::samples);
    column("period", &SitePeriodRow::period);
    column("squares", &SitePeriodRow::squares);
  }
};

/// One bucket of an instruction's five latency histograms. `SiteHistograms` makes these rows already added
/// up, so they need no `key` or `merge`.
struct SiteBucketRow {
  ImageId image = 0;
  /// The lowest number of cycles in the bucket.
  uint32_t bucket = 0;
  uint64_t offset = 0;
  /// The number of samples that fall into the bucket by each of: total latency, issue latency, translation
  /// latency, the total less issue and translation, and execution latency.
  std::array<double, 5> counts{};

  static void columns(auto&& column) {
    column("image", &SiteBucketRow::image);
    column("bucket", &SiteBucketRow::bucket);
    column("offset", &SiteBucketRow::offset);
    column("counts", &SiteBucketRow::counts);
  }
};

/// How often a block, a run of traced instructions up to a branch, was executed. Blocks overlap when the same
/// code is entered at different instructions.
struct BlockRow {
  ImageId image = 0;
  /// The size in bytes.
  uint32_t size = 0;
  uint32_t instructions = 0;
  /// The kind of instruction that ends the block.
  BlockExit exit = BlockExit::kNone;
  uint64_t offset = 0;
  double runs = 0;
  /// The number of runs that ended with the branch taken.
  double taken = 0;
  /// The cycles spent in the block. One cycle count in the trace covers several blocks, so this is an
  /// estimated share.
  double cycles = 0;
  /// The number of runs that `cycles` covers, which leaves out the runs that had no usable cycle count.
  double timed_runs = 0;

  AggregateKey key() const { return {pair_key(image, size), offset, static_cast<uint64_t>(exit)}; }
  void merge(const BlockRow& other) {
    runs += other.runs;
    taken += other.taken;
    cycles += other.cycles;
    timed_runs += other.timed_runs;
  }

  static void columns(auto&& column) {
    column("image", &BlockRow::image);
    column("size", &BlockRow::size);
    column("instructions", &BlockRow::instructions);
    column("exit", &BlockRow::exit);
    column("offset", &BlockRow::offset);
    column("runs", &BlockRow::runs);
    column("taken", &BlockRow::taken);
    column("cycles", &BlockRow::cycles);
    column("timedRuns", &BlockRow::timed_runs);
  }
};

/// How often the branch at `offset` went to one target, and how often that was mispredicted.
struct BranchTargetRow {
  ImageId image = 0;
  ImageId target_image = 0;
  uint64_t offset = 0;
  uint64_t target_offset = 0;
  double count = 0;
  double mispredicts = 0;

  AggregateKey key() const { return {pair_key(image, target_image), offset, target_offset}; }
  void merge(const BranchTargetRow& other) {
    count += other.count;
    mispredicts += other.mispredicts;
  }

  static void columns(auto&& column) {
    column("image", &BranchTargetRow::image);
    column("targetImage", &BranchTargetRow::target_image);
    column("offset", &BranchTargetRow::offset);
    column("targetOffset", &BranchTargetRow::target_offset);
    column("count", &BranchTargetRow::count);
    column("mispredicts", &BranchTargetRow::mispredicts);
  }
};

/// The SPE samples that have the same traits and the same events.
struct OperationKindRow {
  uint32_t traits = 0;
  /// The bits of SPE's Events packet.
  uint64_t events = 0;
  double count = 0;
  /// The total latency and the execution latency.
  double latency = 0;
  double execution = 0;

  AggregateKey key() const { return {traits, events}; }
  void merge(const OperationKindRow& other) {
    count += other.count;
    latency += other.latency;
    execution += other.execution;
  }

  static void columns(auto&& column) {
    column("traits", &OperationKindRow::traits);
    column("events", &OperationKindRow::events);
    column("count", &OperationKindRow::count);
    column("latency", &OperationKindRow::latency);
    column("execution", &OperationKindRow::execution);
  }
};

}  // namespace sightline
