// The general decoder of ETMv4 and ETE trace, which is built on Linaro's OpenCSD library. It is slower than
// the walker, our own decoder, but it also handles AArch32, speculation, Q elements and transactions. A Q
// element says that instructions ran without saying which. The decoder reports the program's path to `flow`,
// as blocks (runs of instructions that end in a branch) of `graph`.

#pragma once

#include "core/sources/coresight/flow.h"
#include "core/sources/coresight/period_decoder.h"

namespace sightline {

std::unique_ptr<PeriodDecoder> make_opencsd_decoder(const PacketSyntax& syntax, BlockGraph& graph,
                                                    Flow& flow);

/// Returns the version of the OpenCSD library, such as "1.5.5".
const char* opencsd_version();

}  // namespace sightline
