#pragma once

#include "core/base/packet_list.h"
#include "core/base/span.h"

namespace sightline {

/// Packets are named as `perf report -D` names them. `midr` tells what the model's own event bits are.
std::unique_ptr<PacketLister> make_spe_lister(const Span& span, uint32_t midr, PacketFilter filter);

}  // namespace sightline
