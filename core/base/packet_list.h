// The protocol-independent part of listing raw CoreSight and SPE packets, much as `perf report -D` does. It
// defines a row of the list, the filter on rows, and the base class of each protocol's lister.

#pragma once

#include <array>
#include <optional>
#include <string>

#include "core/base/bytes.h"

namespace sightline {

/// The class of a packet, by which the user can filter the list. The values cross to TypeScript.
enum class PacketClass : uint8_t {
  // These classes occur in both protocols.
  kPadding,
  /// Bytes that cannot be read because no synchronization point came before them.
  kUnsynced,
  kInvalid,
  kOther,
  kTimestamp,
  kContext,

  // These classes occur only in CoreSight trace.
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

  // These classes occur only in SPE records.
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

/// A run of padding, or of bytes that cannot be read, is listed with at most this many bytes in each row.
constexpr size_t kBytesPerFoldedRow = 16;

/// One packet in the list.
struct PacketRow {
  static constexpr size_t kMaxShownBytes = 24;

  /// The offset of the packet's first byte in the perf.data file. File offsets are doubles here so that they
  /// arrive in TypeScript as ordinary numbers.
  double offset = 0;
  PacketClass kind = PacketClass::kOther;
  /// The CPU and the CoreSight trace ID that the packet came from, or -1 for none.
  int32_t cpu = -1;
  int32_t trace_id = -1;
  uint8_t has_address = 0;
  uint64_t address = 0;
  /// The full size of the packet. `bytes` holds only the beginning of a long one.
  uint32_t size = 0;
  std::array<uint8_t, kMaxShownBytes> bytes{};
  /// The description that the user reads.
  std::string meaning;

  void append(ByteView more) {
    if (size < kMaxShownBytes) {
      const size_t shown = std::min(more.size(), kMaxShownBytes - size);
      std::ranges::copy(more.first(shown), &bytes[size]);
    }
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

/// Says which packets the user wants to see.
struct PacketFilter {
  /// Packets before this file offset are left out.
  double from = 0;
  /// A bit is set for each PacketClass that is wanted.
  uint32_t kinds = ~uint32_t{0};
  /// A packet must carry an address in one of these half-open ranges, unless there are none.
  std::vector<std::pair<uint64_t, uint64_t>> addresses;

  bool passes(const PacketRow& row) const {
    if (row.offset < from || !bit(kinds, static_cast<unsigned>(row.kind))) return false;
    if (addresses.empty()) return true;
    return row.has_address != 0 && std::ranges::any_of(addresses, [&](const auto& range) {
             return row.address >= range.first && row.address < range.second;
           });
  }
};

/// Lists the packets in the data of one AUX record, starting anywhere in it. A subclass parses its protocol,
/// and may add rows out of order, because the packets of several CPUs can be interleaved.
class PacketLister {
 public:
  explicit PacketLister(PacketFilter filter) : filter_(std::move(filter)) {}
  virtual ~PacketLister() = default;

  /// Takes the next bytes and returns rows in the order of their offsets. A row is held back for as long as
  /// later bytes could complete a packet that begins before it.
  std::vector<PacketRow> feed(ByteView bytes, bool is_last) {
    const double min_later_offset = list(bytes, is_last);
    std::ranges::stable_sort(rows_, {}, &PacketRow::offset);
    const auto end =
        is_last ? rows_.end() : std::ranges::lower_bound(rows_, min_later_offset, {}, &PacketRow::offset);
    std::vector<PacketRow> ready(std::make_move_iterator(rows_.begin()), std::make_move_iterator(end));
    rows_.erase(rows_.begin(), end);
    return ready;
  }

  /// Whether any bytes from the filter's offset on were unreadable for want of a synchronization point. A
  /// lister that starts earlier in the record may be able to read them.
  bool has_unsynced_bytes() const { return has_unsynced_bytes_; }

 protected:
  /// Parses the bytes and calls `add` for each packet. Returns the lowest offset that a later row can have.
  virtual double list(ByteView bytes, bool is_last) = 0;

  void note_unsynced(double offset) { has_unsynced_bytes_ |= offset >= filter_.from; }

  /// Keeps the row if it passes the filter. Only then is `describe` called for its text, so that a search is
  /// fast.
  void add(PacketRow& row, const auto& describe) {
    if (row.kind == PacketClass::kUnsynced) note_unsynced(row.offset + row.size - 1);
    if (!filter_.passes(row)) return;
    row.meaning = describe();
    rows_.push_back(std::move(row));
  }

 private:
  PacketFilter filter_;
  std::vector<PacketRow> rows_;
  bool has_unsynced_bytes_ = false;
};

/// Formats a number in hexadecimal, such as "0x002a" for 42 with at least four digits.
inline std::string hex(uint64_t value, size_t min_digits = 1) {
  std::string digits;
  while (value != 0 || digits.size() < min_digits) {
    digits.insert(digits.begin(), "0123456789abcdef"[value % 16]);
    value /= 16;
  }
  return "0x" + digits;
}

}  // namespace sightline
