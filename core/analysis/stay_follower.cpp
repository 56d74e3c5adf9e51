#include "core/analysis/stay_follower.h"

#include <utility>

#include "core/base/records.h"

namespace sightline {

void StayFollower::end_stay(Transfer closing, bool is_cut, uint64_t position) {
  if (leg_ && leg_->end_stay(closing, position)) leg_.reset();
  stack_record::Header header = std::exchange(header_, {});
  if (!records_) return;

  const std::array knots{time_.finish(position, header.rates[0]), cycles_.finish(position, header.rates[1])};
  header.knots = {static_cast<uint32_t>(knots[0].size()), static_cast<uint32_t>(knots[1].size())};
  header.closing = closing;
  header.is_cut = is_cut;
  stack_.finish(header, position, out_);
  for (const std::vector<Knot>& own : knots) put_all(out_, own);
}

void StayFollower::forget_stay() {
  header_ = {};
  time_ = {};
  cycles_ = {};
}

}  // namespace sightline
