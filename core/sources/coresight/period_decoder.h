#pragma once

#include <exception>

#include "core/sources/coresight/flow.h"

namespace sightline {

/// The walker has met trace that only OpenCSD decodes. The piece starts again with that.
struct NeedsOpenCsd : std::exception {};

/// Turns one source's packets into calls of a Flow. It is given a period at a time: from a sync to the next.
class PeriodDecoder {
 public:
  virtual ~PeriodDecoder() = default;

  /// Returns the end of `packets`, or the first one that cannot be used: an overflow, or one that is invalid
  /// or cut short.
  virtual const uint8_t* decode(ByteView packets) = 0;
  /// Forgets all that it knows.
  virtual void reset() = 0;
};

std::unique_ptr<PeriodDecoder> make_walker(const PacketSyntax& syntax, BlockGraph& graph, Flow& flow);
std::unique_ptr<PeriodDecoder> make_opencsd_decoder(const PacketSyntax& syntax, BlockGraph& graph,
                                                    Flow& flow);

const char* opencsd_version();

}  // namespace sightline
