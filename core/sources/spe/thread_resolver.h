// Works out which thread an SPE sample belongs to. It tries the record's Context packet, then perf's context
// switch records, and last the thread that the AUX record names. RecordAnalyzer calls `resolve` for every
// sample. `system` has the context switches, and `spaces` knows which threads perf's records name.

#pragma once

#include "core/base/span.h"
#include "core/sources/spe/spe_system.h"

namespace sightline {

class ThreadResolver {
 public:
  ThreadResolver(const SpeSystem& system, const AddressSpaces& spaces) : system_(system), spaces_(spaces) {}

  /// Starts on a span, the part of one CPU's AUX record that is being decoded.
  void begin_span(const Span& span) {
    cpu_ = span.cpu;
    aux_record_tid_ = span.tid;
    scheduled_ = {};
  }

  /// Returns the thread ID, or -1 if it is unknown. `time` is when the record was sampled.
  int32_t resolve(const SpeRecord& record, Time time) {
    if (!record.has(kContextEl2) && !record.has(kContextEl1)) return scheduled_thread(record, time);
    const auto context =
        static_cast<int32_t>(record.get(record.has(kContextEl2) ? kContextEl2 : kContextEl1));
    if (context != last_context_) {
      last_context_ = context;
      is_last_context_known_ = spaces_.knows(context);
    }
    if (is_last_context_known_) return context;
    // A Context packet holds a thread's ID in the root PID namespace. If perf ran in another namespace,
    // perf's records know the thread by another ID, so the context switch records must say which thread ran.
    const int32_t scheduled = scheduled_thread(record, time);
    return scheduled >= 0 ? scheduled : context;
  }

 private:
  int32_t scheduled_thread(const SpeRecord& record, Time time) {
    if (!record.has(kTimestampTicks) || !system_.shares_clock()) return aux_record_tid_;
    if (!scheduled_.during.contains(time)) scheduled_ = system_.scheduled_thread(cpu_, time);
    return scheduled_.tid >= 0 ? scheduled_.tid : aux_record_tid_;
  }

  const SpeSystem& system_;
  const AddressSpaces& spaces_;
  int32_t cpu_ = -1;
  int32_t aux_record_tid_ = -1;
  /// The result of the last look-up among the context switches, with the interval in which it holds.
  SpeSystem::ScheduledThread scheduled_;
  /// The ID in the last Context packet, and whether any of perf's records names that thread.
  int32_t last_context_ = -1;
  bool is_last_context_known_ = false;
};

}  // namespace sightline
