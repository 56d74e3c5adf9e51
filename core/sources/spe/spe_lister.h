// Lists the packets of Arm's Statistical Profiling Extension (SPE) with their file offsets, for people who
// want to see the raw data. Packets are named as `perf report -D` names them.

#pragma once

#include "core/base/packet_list.h"
#include "core/base/span.h"

namespace sightline {

/// `span` says where in which AUX record the bytes begin. `midr`, the CPU's Main ID Register, tells what the
/// model's own event bits mean. `filter` says which packets the user wants to see.
std::unique_ptr<PacketLister> make_spe_lister(const Span& span, uint32_t midr, PacketFilter filter);

}  // namespace sightline
