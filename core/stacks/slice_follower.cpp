#include "core/stacks/slice_follower.h"

#include <utility>

#include "core/base/records.h"

namespace sightline {

void SliceFollower::end_slice(Transfer closing, bool is_cut, uint64_t position) {
  if (segment_ && segment_->end_slice(closing, position)) segment_.reset();
  stack_record::Header header = std::exchange(header_, {});
  if (!records_) return;

  const std::array anchors{time_.finish(position, header.rates[0]),
                           cycles_.finish(position, header.rates[1])};
  header.anchors = {static_cast<uint32_t>(anchors[0].size()), static_cast<uint32_t>(anchors[1].size())};
  header.closing = closing;
  header.is_cut = is_cut;
  stack_.finish(header, position, out_);
  for (const std::vector<ClockAnchor>& own : anchors) put_all(out_, own);
}

void SliceFollower::forget_slice() {
  header_ = {};
  time_ = {};
  cycles_ = {};
}

}  // namespace sightline
