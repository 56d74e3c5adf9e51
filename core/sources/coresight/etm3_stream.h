// Decodes one CPU's trace in ETMv3 or PTM, the CoreSight protocols of 32-bit Arm cores, with the OpenCSD
// library. EtmPieceDecoder makes one stream for each such CPU, and appends the CPU's bytes to it.

#pragma once

#include "core/sources/coresight/flow.h"
#include "core/sources/coresight/trace_stream.h"

namespace sightline {

/// The stream reports the program's path to `flow`, which turns it into threads, call stacks and counts. The
/// path consists of basic blocks, which `graph` holds. The stream must be given whole AUX records, because it
/// cannot share one with another decoder.
std::unique_ptr<TraceStream> make_etm3_stream(const TraceUnit& unit, BlockGraph& graph, Flow& flow);

}  // namespace sightline
