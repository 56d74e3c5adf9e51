// The interface of the two decoders of ETMv4 and ETE trace: the walker, which is our own and fast, and
// OpenCSD, which handles everything. Each turns one CPU's packets into calls of a Flow, which feeds the
// analyses. Etm4Stream gives it a period at a time: the packets from one A-Sync packet to the next.

#pragma once

#include <exception>

#include "core/base/bytes.h"

namespace sightline {

/// The walker throws this at trace that only OpenCSD decodes, such as that of AArch32. The caller must then
/// start again with `EtmOptions::force_opencsd`.
struct NeedsOpenCsd : std::exception {};

class PeriodDecoder {
 public:
  virtual ~PeriodDecoder() = default;

  /// Returns the end of `packets`, or else the first packet that cannot be used: an overflow, or one that is
  /// invalid or cut short.
  virtual const uint8_t* decode(ByteView packets) = 0;
  /// Forgets the address, the context and all else that earlier packets have said.
  virtual void reset() = 0;
};

}  // namespace sightline
