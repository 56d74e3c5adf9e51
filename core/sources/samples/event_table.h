// What the decoder of ordinary samples (PERF_RECORD_SAMPLE) needs to know about the events of a capture: the
// fields that each event's samples have, and the IDs by which samples name their event. The TypeScript side
// reads these from the perf.data. The constants are those of include/uapi/linux/perf_event.h, and each
// `columns` function names a struct's fields for TypeScript.

#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

namespace sightline {

/// The PERF_SAMPLE_* bits of `sample_type`.
namespace sample_field {
constexpr uint32_t kIp = 1U << 0, kTid = 1U << 1, kTime = 1U << 2, kAddr = 1U << 3, kRead = 1U << 4,
                   kCallchain = 1U << 5, kId = 1U << 6, kCpu = 1U << 7, kPeriod = 1U << 8,
                   kStreamId = 1U << 9, kRaw = 1U << 10, kBranchStack = 1U << 11, kRegsUser = 1U << 12,
                   kStackUser = 1U << 13, kWeight = 1U << 14, kDataSrc = 1U << 15, kIdentifier = 1U << 16,
                   kTransaction = 1U << 17, kRegsIntr = 1U << 18, kPhysAddr = 1U << 19,
                   kWeightStruct = 1U << 24;
}  // namespace sample_field

/// The PERF_FORMAT_* bits of `read_format`.
namespace read_field {
constexpr uint32_t kTimeEnabled = 1U << 0, kTimeRunning = 1U << 1, kId = 1U << 2, kGroup = 1U << 3,
                   kLost = 1U << 4;
}  // namespace read_field

/// The fields of one `struct perf_event_attr` that decide how its samples are read.
struct EventAttribute {
  uint32_t sample_type = 0;
  uint32_t read_format = 0;
  uint32_t branch_sample_type = 0;
  /// The most frames that the kernel puts into a call chain.
  uint32_t max_stack = 0;
  /// These have a bit for each register that a sample saves, of user space and of the interrupted code.
  uint64_t user_registers = 0;
  uint64_t interrupt_registers = 0;
  /// The period of a sample that does not state its own.
  double period = 1;
  /// Whether threads inherit the event. Each thread then has a count of its own.
  uint8_t is_inherited = 0;
  /// Whether this is `offcpu-time`, whose samples `perf record --off-cpu` makes with a BPF program.
  uint8_t is_bpf_off_cpu = 0;

  bool has(uint32_t field) const { return (sample_type & field) != 0; }

  static void columns(auto&& column) {
    column("sampleType", &EventAttribute::sample_type);
    column("readFormat", &EventAttribute::read_format);
    column("branchSampleType", &EventAttribute::branch_sample_type);
    column("maxStack", &EventAttribute::max_stack);
    column("sampleRegsUser", &EventAttribute::user_registers);
    column("sampleRegsIntr", &EventAttribute::interrupt_registers);
    column("period", &EventAttribute::period);
    column("isInherited", &EventAttribute::is_inherited);
    column("isBpfOffCpu", &EventAttribute::is_bpf_off_cpu);
  }
};

/// perf opens an event once for each CPU or thread, and the kernel gives each of those an ID.
struct EventId {
  uint64_t id = 0;
  /// An index into the list of attributes.
  uint32_t attribute = 0;

  static void columns(auto&& column) {
    column("id", &EventId::id);
    column("attribute", &EventId::attribute);
  }
};

class EventTable {
 public:
  EventTable(std::vector<EventAttribute> attributes, const std::vector<EventId>& ids)
      : attributes_(std::move(attributes)) {
    for (const EventId& each : ids) {
      if (each.attribute < attributes_.size()) attribute_by_id_[each.id] = each.attribute;
    }
  }

  const std::vector<EventAttribute>& attributes() const { return attributes_; }

  /// Returns the index of the attribute that has this ID.
  std::optional<uint32_t> attribute_of(uint64_t id) const {
    const auto found = attribute_by_id_.find(id);
    return found == attribute_by_id_.end() ? std::nullopt : std::optional(found->second);
  }

 private:
  std::vector<EventAttribute> attributes_;
  std::unordered_map<uint64_t, uint32_t> attribute_by_id_;
};

}  // namespace sightline
