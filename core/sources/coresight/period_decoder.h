// The interface of the two decoders of ETMv4 and ETE trace: the walker, which is our own and fast, and the
// more general OpenCSD library. Each follows the program's path through one CPU's packets, and reports the
// path to the Flow with which it was created. Etm4Stream normally gives a decoder one period at a time. That
// is the packets from one A-Sync packet to the next, and has nothing to do with perf's sampling period.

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

  /// Decodes the packets, going on from those of the previous call. Returns the end of `packets`, or else the
  /// first packet that cannot be used: an Overflow, a Discard, or a packet that is invalid or cut short.
  virtual const uint8_t* decode(ByteView packets) = 0;
  /// Forgets the current address and context, because the next packets do not continue the earlier ones.
  virtual void reset() = 0;
};

}  // namespace sightline
