#pragma once

#include <map>

#include "core/aggregates/selection.h"
#include "core/stacks/level_of_detail.h"
#include "core/stacks/replay_segment.h"
#include "core/stacks/timed_tree.h"

namespace sightline {

/// Which legs of a piece to replay, and what is wanted of them.
struct ReplayRequest {
  struct ReplaySegment {
    ReplayEntry entry;
    std::vector<std::vector<Frame>> stacks;
  };

  /// Takes what ReplayIndex::entries wrote.
  void enter(ByteView entries);

  std::map<SliceLocation, ReplaySegment> segments;
  Scale scale;
  /// The positions that matter. A call does if it overlaps them.
  Interval window;
  std::optional<View> detail;
  /// Functions whose every call is wanted.
  std::vector<FunctionId> watched;
  bool path = false;
  /// Instructions whose first and last execution are wanted: by their place in a file, or their address.
  std::vector<ImageRange> sought;
  std::optional<uint64_t> sought_address;

  bool needs_blocks() const { return path || !sought.empty() || sought_address; }
};

struct ReplayOutput {
  TimedTree tree;
  /// Of the calls that lie in one leg, and the pauses.
  std::vector<CallRow> detail, watched;
  /// Of the calls that do not, for LongCalls.
  std::vector<CallRow> parts;
  std::vector<Stretch> path;
  std::optional<Interval> found;
  size_t finished_segments = 0;
};

}  // namespace sightline
