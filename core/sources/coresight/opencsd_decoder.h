// The general decoder of ETMv4 and ETE trace, which is built on Linaro's OpenCSD library. EtmPieceDecoder
// uses it for trace that our own faster decoder does not handle: AArch32 code, speculative trace,
// transactions, and Q elements, which say that instructions ran without saying which.

#pragma once

#include "core/sources/coresight/flow.h"
#include "core/sources/coresight/period_decoder.h"

namespace sightline {

/// `syntax` describes the CPU's trace hardware. The decoder reports the program's path, as basic blocks of
/// `graph`, to `flow`, which turns the path into threads, times, call stacks and counts.
std::unique_ptr<PeriodDecoder> make_opencsd_decoder(const PacketSyntax& syntax, BlockGraph& graph,
                                                    Flow& flow);

/// Returns the version of the OpenCSD library, such as "1.5.5".
const char* opencsd_version();

}  // namespace sightline
