// Lists CoreSight trace for people who want to see the raw packets, in the `packets` command and tab. Most
// trace comes in 16-byte frames, in which a sink (the device that stores trace) interleaves the bytes of
// several CPUs by trace ID. The list has a row for each frame, and a row for each packet of each CPU. Raw
// trace has no frames and only one CPU. A trace unit is the hardware that traces one CPU.
//
// Unsynced bytes come before a CPU's first synchronization packet, and so cannot be read. A barrier is the
// frame that Linux writes where the sink's buffer has wrapped and trace was lost. The base class,
// PacketLister, filters the rows that `add` is given and sorts them by file offset. Offsets in rows are
// doubles, because JavaScript reads them.

#include "core/sources/coresight/etm_lister.h"

#include <map>
#include <utility>

#include "core/sources/coresight/deframer.h"
#include "core/sources/coresight/packet_splitter.h"
#include "core/sources/coresight/stream_offsets.h"

namespace sightline {
namespace {

/// The trace ID of raw trace, and of the data that comes before any frame has given an ID.
constexpr int32_t kNoId = -1;

/// One CPU's bytes, on their way to becoming rows.
struct CpuStream {
  int32_t cpu = -1, trace_id = kNoId;
  /// Finds the packets in the bytes. It is null if the capture does not describe the trace unit.
  std::unique_ptr<PacketSplitter> splitter;
  /// The CPU's bytes, without the first `dropped` bytes, which have been listed and removed.
  Bytes bytes;
  uint64_t dropped = 0;
  /// How many of `bytes` the splitter has been given, and how many are in rows.
  size_t fed = 0, listed = 0;
  /// The file offset of each of the CPU's bytes.
  StreamOffsets offsets;
  /// A row of padding or of unsynced bytes, which further bytes of the same kind may join.
  std::optional<PacketRow> open_row;

  void append(ByteView more, uint64_t file_offset) {
    bytes.insert(bytes.end(), more.begin(), more.end());
    offsets.append(file_offset, more.size());
  }

  void drop_listed() {
    bytes.erase(bytes.begin(), bytes.begin() + static_cast<ptrdiff_t>(listed));
    dropped += listed;
    listed = 0;
    offsets.forget_before(dropped);
  }

  /// Returns the file offset of the first byte that is in no row.
  double next_offset() const { return static_cast<double>(offsets.at(dropped + listed)); }
  PacketRow next_row(PacketClass kind) const { return {next_offset(), kind, cpu, trace_id}; }
};

/// Consecutive bytes of a frame that belong to one trace ID.
struct FramePart {
  int32_t id;
  size_t size;
};

std::string describe_owner(int32_t id) {
  if (id == kNoId) return "before the first ID";
  return id == Deframer::kNullId ? "of padding" : "of ID " + hex(id, 2);
}

std::string describe_frame(const std::vector<FramePart>& parts) {
  std::string text = "Frame";
  const char* separator = ": ";
  for (const FramePart& part : parts) {
    text += separator + std::to_string(part.size) + " " + describe_owner(part.id);
    separator = ", ";
  }
  return text;
}

class EtmLister final : public PacketLister {
 public:
  EtmLister(const Span& span, std::vector<TraceUnit> units, PacketFilter filter)
      : PacketLister(std::move(filter)),
        span_(span),
        units_(std::move(units)),
        file_offset_(static_cast<uint64_t>(span.offset)) {}

  // The deframer calls `on_data` for each run of one trace ID's bytes, which are the `count` bytes from
  // offset `at` of the frame. It calls `on_id_change` for each new ID.
  void on_data(uint8_t id, const uint8_t* payload, size_t at, size_t count) {
    if (count == 0) return;
    const int32_t owner = has_id_ ? id : kNoId;
    if (frame_parts_.empty() || frame_parts_.back().id != owner) frame_parts_.push_back({owner, 0});
    frame_parts_.back().size += count;
    if (!Deframer::is_trace_id(id)) return;
    if (CpuStream* stream = find_stream(id)) stream->append({payload + at, count}, file_offset_ + at);
  }
  void on_id_change() { has_id_ = true; }

 private:
  /// PacketLister calls this with each chunk of the AUX record, and delays the rows from the returned file
  /// offset on. That is the lowest offset that a later row can have: the start of a packet that is still
  /// incomplete, or else the end of the input so far.
  double list(ByteView bytes, bool is_last) override {
    if (span_.sink != Span::kUnframed) {
      list_frames(bytes, is_last);
    } else if (CpuStream* stream = find_stream(kNoId)) {
      stream->append(bytes, file_offset_);
      file_offset_ += bytes.size();
    } else {
      list_bytes(PacketClass::kUnknownSource, bytes, "From a CPU that the capture does not describe");
    }

    auto min_later_offset = static_cast<double>(file_offset_);
    for (auto& [id, stream] : streams_by_id_) {
      if (!stream.splitter) continue;
      list_packets(stream, is_last);
      if (!stream.bytes.empty()) min_later_offset = std::min(min_later_offset, stream.next_offset());
      if (stream.open_row) min_later_offset = std::min(min_later_offset, stream.open_row->offset);
    }
    // A CPU's trace can stop inside a packet, which must not delay the rows of the other CPUs for ever.
    constexpr double kMaxDelayBytes = 64 << 10;
    return std::max(min_later_offset, static_cast<double>(file_offset_) - kMaxDelayBytes);
  }

  /// Lists the next bytes of the file, which are not packets, in rows of a fixed size.
  void list_bytes(PacketClass kind, ByteView bytes, const char* meaning) {
    for (size_t at = 0; at < bytes.size(); at += kBytesPerFoldedRow) {
      PacketRow row{.offset = static_cast<double>(file_offset_ + at), .kind = kind};
      row.append(bytes.subspan(at, std::min(kBytesPerFoldedRow, bytes.size() - at)));
      add(row, [&] { return meaning; });
    }
    file_offset_ += bytes.size();
  }

  void list_frames(ByteView bytes, bool is_last) {
    frames_.append(bytes);
    ByteView rest(frames_.data(), frames_.size());
    while (rest.size() >= Deframer::kFrameSize) {
      const ByteView frame = rest.first(Deframer::kFrameSize);
      rest = rest.subspan(Deframer::kFrameSize);
      if (Deframer::is_barrier(frame.data())) {
        list_barrier(frame);
      } else {
        list_frame(frame);
      }
    }
    if (is_last) list_bytes(PacketClass::kPadding, rest, "Less than a frame");
    frames_.drop_front(frames_.size() - rest.size());
  }

  void list_barrier(ByteView frame) {
    for (auto& [id, stream] : streams_by_id_) {
      if (stream.splitter) list_packets(stream, /*is_last=*/true);
    }
    deframer_.reset();
    has_id_ = false;
    list_bytes(PacketClass::kBarrier, frame, "Barrier: the sink wrapped, and trace was lost");
  }

  void list_frame(ByteView frame) {
    frame_parts_.clear();
    deframer_.unpack(frame.data(), *this);
    PacketRow row{.offset = static_cast<double>(file_offset_), .kind = PacketClass::kPadding};
    row.append(frame);
    for (const FramePart& part : frame_parts_) {
      // Data before the first trace ID belongs to no known CPU, so it is as unreadable as unsynced bytes. The
      // note tells the caller that a list which starts earlier in the AUX record may be able to read it.
      if (part.id == kNoId) note_unsynced(row.offset);
      // The order of PacketClass makes data of an unknown CPU outrank data of a known CPU, which outranks
      // padding.
      row.kind = std::max(row.kind, classify_frame_part(part));
    }
    add(row, [&] { return describe_frame(frame_parts_); });
    file_offset_ += frame.size();
  }

  PacketClass classify_frame_part(const FramePart& part) {
    if (part.id == kNoId) return PacketClass::kFrame;
    if (!Deframer::is_trace_id(static_cast<uint8_t>(part.id))) return PacketClass::kPadding;
    return find_stream(part.id) != nullptr ? PacketClass::kFrame : PacketClass::kUnknownSource;
  }

  /// `id` is kNoId for raw trace. Returns null if the capture does not describe the trace unit.
  CpuStream* find_stream(int32_t id) {
    const auto [found, is_new] = streams_by_id_.try_emplace(id);
    CpuStream& stream = found->second;
    if (is_new) {
      const auto unit = std::ranges::find_if(units_, [&](const TraceUnit& each) {
        if (id == kNoId) return each.cpu == span_.cpu;
        return each.sink == span_.sink && std::cmp_equal(each.trace_id, id);
      });
      if (unit == units_.end()) return nullptr;
      stream.cpu = unit->cpu;
      stream.trace_id = id;
      stream.splitter =
          PacketSplitter::make(*unit, [this, &stream](const auto& packet) { list_packet(stream, packet); });
    }
    return stream.splitter ? &stream : nullptr;
  }

  /// Lists the stream's new packets, through the splitter's calls of `list_packet`. `is_last` says that later
  /// bytes, if there are any, do not continue these.
  void list_packets(CpuStream& stream, bool is_last) {
    stream.splitter->feed(ByteView(stream.bytes).subspan(stream.fed));
    if (is_last) {
      list_remainder(stream);
      close_row(stream);
      stream.splitter->reset();
    }
    stream.drop_listed();
    stream.fed = stream.bytes.size();
  }

  /// Lists the bytes at the end of a stream that make no whole packet. They are padding if all are zero,
  /// unsynced if they continue unsynced bytes, and otherwise a packet that is cut short.
  void list_remainder(CpuStream& stream) {
    const ByteView rest = ByteView(stream.bytes).subspan(stream.listed);
    PacketClass kind = PacketClass::kInvalid;
    if (std::ranges::all_of(rest, [](uint8_t byte) { return byte == 0; })) {
      kind = PacketClass::kPadding;
    } else if (stream.open_row && stream.open_row->kind == PacketClass::kUnsynced) {
      kind = PacketClass::kUnsynced;
    }
    list_packet(stream, {.kind = kind, .size = rest.size(), .describe = [] { return "Cut short"; }});
  }

  void list_packet(CpuStream& stream, const PacketSplitter::Packet& packet) {
    const size_t size = std::min(packet.size, stream.bytes.size() - stream.listed);
    const ByteView bytes = ByteView(stream.bytes).subspan(stream.listed, size);
    // These two kinds come in long runs, so their bytes are joined into rows of `kBytesPerFoldedRow`.
    if (packet.kind == PacketClass::kPadding || packet.kind == PacketClass::kUnsynced) {
      for (const uint8_t byte : bytes) add_to_open_row(stream, packet.kind, byte);
    } else if (size != 0) {
      close_row(stream);
      PacketRow row = stream.next_row(packet.kind);
      row.append(bytes);
      if (packet.address) row.set_address(*packet.address);
      add(row, packet.describe);
      stream.listed += size;
    }
  }

  void add_to_open_row(CpuStream& stream, PacketClass kind, uint8_t byte) {
    std::optional<PacketRow>& row = stream.open_row;
    if (row && (row->kind != kind || row->size == kBytesPerFoldedRow)) close_row(stream);
    if (!row) row = stream.next_row(kind);
    row->append({&byte, 1});
    ++stream.listed;
  }

  void close_row(CpuStream& stream) {
    if (!stream.open_row) return;
    const bool is_padding = stream.open_row->kind == PacketClass::kPadding;
    add(*stream.open_row, [&] { return is_padding ? "Padding" : "Before a sync"; });
    stream.open_row.reset();
  }

  /// Where in which AUX record the bytes begin, and which CPU or sink wrote them.
  Span span_;
  std::vector<TraceUnit> units_;
  /// The file offset of the next frame, or of the next byte of raw trace.
  uint64_t file_offset_;
  std::map<int32_t, CpuStream> streams_by_id_;
  /// The bytes that do not make a whole frame yet.
  StreamBuffer frames_;
  Deframer deframer_;
  /// Whether a trace ID has come since the start or since a barrier.
  bool has_id_ = false;
  /// The parts of the current frame, in order.
  std::vector<FramePart> frame_parts_;
};

}  // namespace

std::unique_ptr<PacketLister> make_etm_lister(const Span& span, std::vector<TraceUnit> units,
                                              PacketFilter filter) {
  return std::make_unique<EtmLister>(span, std::move(units), std::move(filter));
}

}  // namespace sightline
