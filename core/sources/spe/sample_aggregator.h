#pragma once

#include "core/aggregates/aggregates.h"
#include "core/aggregates/samples_by_site.h"
#include "core/aggregates/selection.h"
#include "core/arch/memory_access.h"
#include "core/sources/spe/traits.h"

namespace sightline {

/// A record, with what its thread's mappings say of it.
struct PlacedRecord {
  const SpeRecord& record;
  const DataSources& sources;
  const ThreadView& view;
  int32_t cpu, tid;
  /// When it was sampled, and the time on the clock of perf's records at which its mappings are looked up.
  Time time, lookup_time;
  ImageId image;
  uint64_t mapped_offset;
  FunctionId function;
  MemoryLevel level;
};

/// What one sample adds to SampleSums.
struct Amounts {
  uint32_t traits = 0;
  uint16_t events = 0;  ///< the low ones
  uint16_t level = 0;
  int32_t latency = 0, issue = 0, translation = 0;

  int32_t execution() const { return std::max(0, latency - issue); }
  bool is(uint32_t any_trait) const { return (traits & any_trait) != 0; }
  bool has(unsigned event) const { return bit(events, event); }
};

/// The part of decoding that a plain profile does without: filters on single samples, and the tallies.
class SampleAggregator {
 public:
  SampleAggregator(AddressSpaces& data_spaces, Images& images, AggregateRequest request)
      : data_spaces_(data_spaces),
        images_(images),
        request_(std::move(request)),
        aggregates_(request_.names) {}

  bool passes(const SampleFilter& filter, const PlacedRecord& sample);
  bool is_enabled() const { return !request_.names.empty(); }
  void add(const PlacedRecord& sample);
  /// Brings the tallies up to date.
  void add_held();
  Aggregates& aggregates() { return aggregates_; }

 private:
  bool is_watched(const SpeRecord& record) const;
  Access access_of(const PlacedRecord& sample);
  DataPlace place_of(const PlacedRecord& sample, const Access& access);
  void add_code(const PlacedRecord& sample, const Amounts& own);
  void add_address(const PlacedRecord& sample, const Amounts& own);
  void add_place(const PlacedRecord& sample, const Amounts& own);

  AddressSpaces& data_spaces_;
  Images& images_;
  AggregateRequest request_;
  Aggregates aggregates_;
  SamplesBySite<Amounts> held_;
  bool needs_code_ = aggregates_.sites.enabled || aggregates_.kinds.enabled ||
                     aggregates_.site_buckets.enabled || aggregates_.targets.enabled ||
                     aggregates_.jumps.enabled;
  bool needs_address_ = aggregates_.latencies.enabled || aggregates_.nodes.enabled ||
                        aggregates_.extents.enabled || aggregates_.heat.enabled;
  bool watches_ = aggregates_.accesses.enabled || aggregates_.line_sites.enabled;
  bool needs_place_ =
      aggregates_.lines.enabled || watches_ || aggregates_.pages.enabled || aggregates_.data.enabled;
  int32_t data_tid_ = -1;
  ThreadView data_view_;
};

}  // namespace sightline
