#pragma once

#include <string>

#include "core/analysis/code_rows.h"
#include "core/analysis/memory_rows.h"
#include "core/analysis/site_histograms.h"

namespace sightline {

struct TallyRequest {
  std::vector<std::string> names;
  unsigned line_bits = 6, page_bits = 12, block_bits = 27;
  /// Sorted: the lines whose accesses are wanted, and where the heat map's rows and columns begin.
  std::vector<uint64_t> watched_lines, heat_rows, heat_columns;
};

/// The analyses that a query can ask for by name. web/engine/queries/tallies.ts has the types of their rows.
struct Tallies {
  Tally<SiteRow> sites;
  Tally<SiteCountRow> site_counts;
  /// Of only the samples that were mispredicted, walked the TLB, or came from DRAM or another socket.
  Tally<SiteRow> mishaps;
  SiteHistograms site_buckets;
  Tally<BlockRow> blocks;
  Tally<TargetRow> targets;
  /// Of every sampled branch that was taken.
  Tally<TargetRow> jumps;
  Tally<KindRow> kinds;
  Tally<LatencyRow> latencies;
  Tally<LineRow> lines;
  Tally<AccessRow> accesses;
  /// The same for all threads and bytes of a line together.
  Tally<AccessRow> line_sites;
  Tally<PageRow> pages;
  Tally<DataRow> data;
  Tally<NodeRow> nodes;
  Tally<ExtentRow> extents;
  Tally<HeatRow> heat;

  explicit Tallies(const std::vector<std::string>& names) {
    for_each([&](const char* name, auto& tally) { tally.enabled = std::ranges::count(names, name) != 0; });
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
