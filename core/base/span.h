#pragma once

#include "core/base/clock.h"

namespace sightline {

/// The part of one AUX record that a piece owns. The host feeds its bytes, and then those that follow in the
/// record for as long as the decoder asks for more.
struct Span {
  static constexpr int32_t kRaw = -1;
  static constexpr int32_t kGuess = -1;

  double size = 0;
  double origin = 0;  ///< where it starts in the record
  int32_t cpu = -1;
  int32_t tid = -1;  ///< the thread, unless the trace names one
  Time time = 0;     ///< when the record was closed
  /// CoreSight: the sink that framed the bytes.
  int32_t sink = kRaw;
  /// SPE: how many bytes belong to a record that began before.
  int32_t skip = 0;
  double offset = 0;  ///< in the file

  static void columns(auto&& column) {
    column("size", &Span::size);
    column("origin", &Span::origin);
    column("cpu", &Span::cpu);
    column("tid", &Span::tid);
    column("time", &Span::time);
    column("sink", &Span::sink);
    column("skip", &Span::skip);
    column("offset", &Span::offset);
  }
};

}  // namespace sightline
