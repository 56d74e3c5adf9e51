// With `perf record -e '{cycles,instructions}:S'`, only the group's leader takes samples, and each sample
// holds the running totals of all the group's counters (PERF_SAMPLE_READ). This class turns those totals into
// periods: how much each counter has grown since the sample before. Samples must be added in the order of the
// file.

#pragma once

#include "core/aggregates/aggregate.h"
#include "core/base/byte_cursor.h"
#include "core/sources/samples/sample_record.h"

namespace sightline {

class CounterReads {
 public:
  explicit CounterReads(const EventTable& events) : events_(events) {}

  /// Whether the periods of an event's samples come from counters. Counters without IDs cannot be told apart.
  static bool applies_to(const EventAttribute& event) {
    return event.has(sample_field::kRead) && (event.read_format & read_field::kId) != 0;
  }

  /// Calls `count(attribute, period)` for each of the sample's counters that has grown.
  void add(const SampleRecord& sample, auto count) {
    const EventAttribute& leader = events_.attributes()[sample.attribute];
    const auto has = [&](uint32_t field) { return (leader.read_format & field) != 0; };
    ByteCursor fields(sample.counters);
    // A group begins with its size, and a single counter with its value.
    const auto first_word = fields.read<uint64_t>();
    Reading reading{.tid = leader.is_inherited != 0 ? sample.tid : -1, .value = first_word};
    if (has(read_field::kTimeEnabled)) reading.enabled = fields.read<uint64_t>();
    if (has(read_field::kTimeRunning)) reading.running = fields.read<uint64_t>();

    while (!fields.at_end()) {
      if (has(read_field::kGroup)) reading.value = fields.read<uint64_t>();
      reading.id = fields.read<uint64_t>();
      if (has(read_field::kLost)) fields.read<uint64_t>();
      const std::optional<uint32_t> attribute = events_.attribute_of(reading.id);
      const double period = attribute ? growth_up_to(reading) : 0;
      if (period > 0) count(*attribute, period);
    }
  }

 private:
  struct Reading {
    uint64_t id = 0;
    /// The thread, if each thread has a count of its own, and otherwise -1.
    int32_t tid = -1;
    uint64_t value = 0;
    /// The nanoseconds for which the counter was meant to count, and for which it did. They differ if the
    /// kernel multiplexes more events than the PMU has counters.
    uint64_t enabled = 0, running = 0;

    AggregateKey key() const { return {id, static_cast<uint32_t>(tid)}; }
  };

  /// Returns the growth since the previous reading, scaled up for the time in which the counter did not run.
  double growth_up_to(const Reading& now) {
    Reading& previous = previous_.row_of(now.key(), [&] { return Reading{now.id, now.tid}; });
    // A count can only fall if a new thread has been given the ID of one that has ended.
    if (now.value < previous.value) previous = {now.id, now.tid};
    const auto growth = static_cast<double>(now.value - previous.value);
    const double enabled = static_cast<double>(now.enabled) - static_cast<double>(previous.enabled);
    const double running = static_cast<double>(now.running) - static_cast<double>(previous.running);
    previous = now;
    return running > 0 && enabled > running ? growth * enabled / running : growth;
  }

  const EventTable& events_;
  Aggregate<Reading> previous_;
};

}  // namespace sightline
