// What is tallied by place in the code. An `offset` is in the image's file.
#pragma once

#include "core/aggregates/sample_sums.h"
#include "core/arch/a64.h"
#include "core/base/flat_map.h"
#include "core/symbols/images.h"

namespace sightline {

/// The samples of one instruction.
struct SiteRow {
  ImageId image = 0;
  FunctionId function = 0;
  uint64_t offset = 0;
  uint32_t traits = 0;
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

/// The same, without the sums. A program's rows then fit in a CPU's cache.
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

/// One bucket of an instruction's histograms: of its total latency, issue, translation, the rest, and
/// execution.
struct SiteBucketRow {
  ImageId image = 0;
  uint32_t bucket = 0;
  uint64_t offset = 0;
  std::array<double, 5> counts{};

  static void columns(auto&& column) {
    column("image", &SiteBucketRow::image);
    column("bucket", &SiteBucketRow::bucket);
    column("offset", &SiteBucketRow::offset);
    column("counts", &SiteBucketRow::counts);
  }
};

/// How often traced instructions ran in a row. Blocks overlap where they are entered at different places.
struct BlockRow {
  ImageId image = 0;
  uint32_t size = 0, instructions = 0;
  Exit exit = Exit::kNone;
  uint64_t offset = 0;
  double runs = 0, taken = 0;
  /// Its share of the cycle counts, and how many of its runs those cover.
  double cycles = 0, timed_runs = 0;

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

/// Where a branch went.
struct TargetRow {
  ImageId image = 0, target_image = 0;
  uint64_t offset = 0, target_offset = 0;
  double count = 0, mispredicts = 0;

  AggregateKey key() const { return {pair_key(image, target_image), offset, target_offset}; }
  void merge(const TargetRow& other) {
    count += other.count;
    mispredicts += other.mispredicts;
  }

  static void columns(auto&& column) {
    column("image", &TargetRow::image);
    column("targetImage", &TargetRow::target_image);
    column("offset", &TargetRow::offset);
    column("targetOffset", &TargetRow::target_offset);
    column("count", &TargetRow::count);
    column("mispredicts", &TargetRow::mispredicts);
  }
};

/// The samples of one kind of operation that had one set of events.
struct KindRow {
  uint32_t traits = 0;
  uint64_t events = 0;
  double count = 0, latency = 0, execution = 0;

  AggregateKey key() const { return {traits, events}; }
  void merge(const KindRow& other) {
    count += other.count;
    latency += other.latency;
    execution += other.execution;
  }

  static void columns(auto&& column) {
    column("traits", &KindRow::traits);
    column("events", &KindRow::events);
    column("count", &KindRow::count);
    column("latency", &KindRow::latency);
    column("execution", &KindRow::execution);
  }
};

}  // namespace sightline
