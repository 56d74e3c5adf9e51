#pragma once

#include <array>
#include <optional>
#include <string>

#include "core/base/bytes.h"

namespace sightline {

/// What a packet is, whatever its protocol. The order is that of PACKET_KINDS in web/engine.
enum class PacketClass : uint8_t {
  kPadding,
  kUnsynced,
  kInvalid,
  kOther,
  kTimestamp,
  kContext,
  // CoreSight
  kFrame,
  kBarrier,
  kUnknownSource,
  kSync,
  kTraceInfo,
  kTraceOn,
  kAtoms,
  kAddress,
  kException,
  kCycles,
  kOverflow,
  // SPE
  kPc,
  kTarget,
  kDataAddress,
  kPhysicalAddress,
  kLatency,
  kOperation,
  kEvents,
  kDataSource,
  kEnd,
};

/// Runs of padding, and of bytes that cannot be read, are folded to so many a row.
constexpr size_t kFoldedBytes = 16;

struct PacketRow {
  static constexpr size_t kShownBytes = 24;

  double offset = 0;  ///< of its first byte, in the file
  PacketClass kind = PacketClass::kOther;
  int32_t cpu = -1, trace_id = -1;
  uint8_t has_address = 0;
  uint64_t address = 0;
  uint32_t size = 0;
  std::array<uint8_t, kShownBytes> bytes{};
  std::string meaning;

  void append(ByteView more) {
    if (size < kShownBytes)
      std::ranges::copy(more.first(std::min(more.size(), kShownBytes - size)), &bytes[size]);
    size += static_cast<uint32_t>(more.size());
  }

  void set_address(uint64_t value) {
    has_address = 1;
    address = value;
  }

  static void columns(auto&& column) {
    column("offset", &PacketRow::offset);
    column("kind", &PacketRow::kind);
    column("cpu", &PacketRow::cpu);
    column("traceId", &PacketRow::trace_id);
    column("hasAddress", &PacketRow::has_address);
    column("address", &PacketRow::address);
    column("size", &PacketRow::size);
    column("bytes", &PacketRow::bytes);
  }
};

struct PacketFilter {
  double from = 0;
  uint32_t kinds = ~uint32_t{0};
  /// Each from an address up to another. Without any, all packets pass.
  std::vector<std::pair<uint64_t, uint64_t>> addresses;

  bool passes(const PacketRow& row) const {
    const auto holds = [&](const auto& range) {
      return row.has_address != 0 && row.address >= range.first && row.address < range.second;
    };
    return row.offset >= from && bit(kinds, static_cast<unsigned>(row.kind)) &&
           (addresses.empty() || std::ranges::any_of(addresses, holds));
  }
};

/// Names the packets of one AUX record, from anywhere in it on.
class PacketLister {
 public:
  explicit PacketLister(PacketFilter filter) : filter_(std::move(filter)) {}
  virtual ~PacketLister() = default;

  /// Returns the rows that no later byte can come before, in order.
  std::vector<PacketRow> feed(ByteView bytes, bool is_last) {
    const double horizon = list(bytes, is_last);
    std::ranges::stable_sort(rows_, {}, &PacketRow::offset);
    const auto end = is_last ? rows_.end() : std::ranges::lower_bound(rows_, horizon, {}, &PacketRow::offset);
    std::vector<PacketRow> ready(std::make_move_iterator(rows_.begin()), std::make_move_iterator(end));
    rows_.erase(rows_.begin(), end);
    return ready;
  }

  /// Whether bytes from the filter's offset on came before a sync. An earlier start may then read them.
  bool met_unsynced() const { return met_unsynced_; }

 protected:
  /// Returns the least offset that a later row can have.
  virtual double list(ByteView bytes, bool is_last) = 0;

  void note_unsynced(double offset) { met_unsynced_ |= offset >= filter_.from; }

  /// `describe` is called only for a row that passes, which makes a search fast.
  void add(PacketRow& row, const auto& describe) {
    if (row.kind == PacketClass::kUnsynced) note_unsynced(row.offset + row.size - 1);
    if (!filter_.passes(row)) return;
    row.meaning = describe();
    rows_.push_back(std::move(row));
  }

 private:
  PacketFilter filter_;
  std::vector<PacketRow> rows_;
  bool met_unsynced_ = false;
};

/// Such as "0x002a".
inline std::string hex(uint64_t value, size_t min_digits = 1) {
  std::string digits;
  for (; value != 0 || digits.size() < min_digits; value >>= 4)
    digits.insert(digits.begin(), "0123456789abcdef"[value & 15]);
  return "0x" + digits;
}

}  // namespace sightline
