#pragma once

#include <string>

#include "core/aggregates/code_rows.h"
#include "core/aggregates/memory_rows.h"
#include "core/aggregates/site_histograms.h"

namespace sightline {

struct AggregateRequest {
  std::vector<std::string> names;
  unsigned line_bits = 6, page_bits = 12, block_bits = 27;
  /// Sorted: the lines whose accesses are wanted, and where the heat map's rows and columns begin.
  std::vector<uint64_t> watched_lines, heat_rows, heat_columns;
};

/// The analyses that a query can ask for by name. web/engine/query/aggregates.ts has the types of their rows.
struct Aggregates {
  Aggregate<SiteRow> sites;
  Aggregate<SiteCountRow> site_counts;
  /// Of only the samples that were mispredicted, walked the TLB, or came from DRAM or another socket.
  Aggregate<SiteRow> mishaps;
  SiteHistograms site_buckets;
  Aggregate<BlockRow> blocks;
  Aggregate<TargetRow> targets;
  /// Of every sampled branch that was taken.
  Aggregate<TargetRow> jumps;
  Aggregate<KindRow> kinds;
  Aggregate<LatencyRow> latencies;
  Aggregate<LineRow> lines;
  Aggregate<AccessRow> accesses;
  /// The same for all threads and bytes of a line together.
  Aggregate<AccessRow> line_sites;
  Aggregate<PageRow> pages;
  Aggregate<DataRow> data;
  Aggregate<NodeRow> nodes;
  Aggregate<ExtentRow> extents;
  Aggregate<HeatRow> heat;

  explicit Aggregates(const std::vector<std::string>& names) {
    for_each(
        [&](const char* name, auto& aggregate) { aggregate.enabled = std::ranges::count(names, name) != 0; });
  }

  void for_each(auto&& visit) {
    visit("sites", sites);
    visit("siteCounts", site_counts);
    visit("mishaps", mishaps);
    visit("siteBuckets", site_buckets);
    visit("blocks", blocks);
    visit("targets", targets);
    visit("jumps", jumps);
    visit("kinds", kinds);
    visit("latencies", latencies);
    visit("lines", lines);
    visit("accesses", accesses);
    visit("lineSites", line_sites);
    visit("pages", pages);
    visit("data", data);
    visit("nodes", nodes);
    visit("extents", extents);
    visit("heat", heat);
  }
};

}  // namespace sightline
