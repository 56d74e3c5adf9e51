// The protocol-independent part of listing raw CoreSight and SPE packets, much as `perf report -D` does. It
// defines a row of the list, the filter on rows, and the base class of each protocol's lister.
//
// A synchronization point is a place from which a parser can tell where packets begin. `columns` lists the
// fields that TypeScript receives.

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
  kFrame,          ///< A formatter frame: 16 bytes in which the trace of several CPUs is interleaved.
  kBarrier,        ///< The kernel's mark for trace that was lost when the buffer wrapped around.
  kUnknownSource,  ///< Bytes with a trace ID that the perf.data does not describe.
  kSync,
  kTraceInfo,
  kTraceOn,
  kAtoms,  ///< The outcomes of branches, taken or not taken.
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
  /// This is 1 if the packet carries an address, which is then in `address`.
  uint8_t has_address = 0;
  uint64_t address = 0;
  /// The full size of the packet in bytes. `bytes` holds only the first `kMaxShownBytes` of them.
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
  /// Bit n is set if the PacketClass with the value n is wanted.
  uint32_t kinds = ~uint32_t{0};
  /// Unless this list is empty, a packet must carry an address in one of these half-open ranges.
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

  /// Parses the next bytes, and returns rows in the order of their offsets. A row is saved for a later call
  /// if further bytes could still complete a packet that begins before it. With `is_last`, no bytes follow,
  /// and all remaining rows are returned.
  std::vector<PacketRow> feed(ByteView bytes, bool is_last) {
    const double min_later_offset = list(bytes, is_last);
    std::ranges::stable_sort(rows_, {}, &PacketRow::offset);
    const auto end =
        is_last ? rows_.end() : std::ranges::lower_bound(rows_, min_later_offset, {}, &PacketRow::offset);
    std::vector<PacketRow> ready(std::make_move_iterator(rows_.begin()), std::make_move_iterator(end));
    rows_.erase(rows_.begin(), end);
    return ready;
  }

  /// Whether any bytes at or after the filter's `from` were unreadable because no synchronization point came
  /// before them. A lister that starts earlier in the AUX record may be able to read those bytes.
  bool has_unsynced_bytes() const { return has_unsynced_bytes_; }

 protected:
  /// Parses the bytes and calls `add` for each packet. Returns the lowest file offset that a row added by a
  /// later call can have.
  virtual double list(ByteView bytes, bool is_last) = 0;

  void note_unsynced(double offset) { has_unsynced_bytes_ |= offset >= filter_.from; }

  /// Keeps the row if it passes the filter. Only then is `describe` called for the row's text, so that
  /// skipping packets is fast.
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
