// Adds sampled loads and stores to the aggregates (tables of sums) that are about memory: by memory level,
// NUMA node, address, variable, page and cache line. It fills only the aggregates that the query has enabled.
// The decoders call `add` for each sample that passes the query's filters. A line is a cache line.

#pragma once

#include "core/aggregates/access_resolver.h"
#include "core/aggregates/aggregates.h"

namespace sightline {

class MemoryAggregator {
 public:
  MemoryAggregator(const AggregateRequest& request, Images& images, AccessResolver& accesses,
                   Aggregates& aggregates);

  /// Whether `add` has anything to do.
  bool is_enabled() const { return needs_address_ || needs_access_; }
  void add(const ResolvedSample& sample);

 private:
  /// What a load or store touched.
  struct DataAccess {
    uint64_t address;
    /// The address of the cache line, and how far into it the access begins.
    uint64_t line;
    uint32_t offset_in_line;
    /// The size and kind of the access.
    MemoryAccess instruction;
    /// The binary or mapping, and the variable, at the address.
    DataLocation data;
    bool writes;
    /// The process that the address belongs to, or -1 for the kernel, and its address space.
    int32_t pid;
    SpaceId space;
  };

  uint64_t line_address(uint64_t address) const {
    return address >> request_.line_bits << request_.line_bits;
  }
  /// Whether the sample touched a watched line, one for which the query wants each address and instruction
  /// counted separately.
  bool is_watched(const SpeRecord& record) const;
  DataAccess resolve_access(const ResolvedSample& sample, const SampleMeasures& measures);

  /// Fills the latency histograms and the traffic between NUMA nodes.
  void add_load(const ResolvedSample& sample, const SampleMeasures& measures);
  /// Fills the heat map of accesses by address and time.
  void add_address(const ResolvedSample& sample, const SampleMeasures& measures);
  /// Fills the sums by variable, page and cache line.
  void add_access(const ResolvedSample& sample, const SampleMeasures& measures);
  void add_watched_access(const ResolvedSample& sample, const SampleMeasures& measures,
                          const DataAccess& access);
  CacheLineRow make_line_row(const ResolvedSample& sample, const SampleMeasures& measures,
                             const DataAccess& access) const;

  const AggregateRequest& request_;
  Images& images_;
  AccessResolver& accesses_;
  Aggregates& aggregates_;
  /// Whether an aggregate about watched lines is enabled.
  bool watches_lines_;
  /// Whether an aggregate is enabled that needs only what the record says.
  bool needs_address_;
  /// Whether an aggregate is enabled that needs a DataAccess, which is slower to find.
  bool needs_access_;
};

}  // namespace sightline
