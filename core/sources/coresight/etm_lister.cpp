#include "core/sources/coresight/etm_lister.h"

#include <map>
#include <utility>

#include "core/sources/coresight/deframer.h"
#include "core/sources/coresight/packet_namer.h"
#include "core/sources/coresight/source_offsets.h"

namespace sightline {
namespace {

constexpr int32_t kNoId = -1;

class EtmLister final : public PacketLister {
 public:
  EtmLister(const Span& span, std::vector<TraceUnit> units, PacketFilter filter)
      : PacketLister(std::move(filter)),
        span_(span),
        units_(std::move(units)),
        offset_(static_cast<uint64_t>(span.offset)) {}

  // For the deframer.
  void write(uint8_t id, const uint8_t* bytes, size_t at, size_t count) {
    if (count == 0) return;
    const int32_t owner = has_id_ ? id : kNoId;
    if (!parts_.empty() && parts_.back().first == owner) {
      parts_.back().second += count;
    } else {
      parts_.emplace_back(owner, count);
    }
    if (Source* source = Deframer::is_source(id) ? source_of(id) : nullptr)
      source->append({bytes + at, count}, offset_ + at);
  }
  void id_begins() { has_id_ = true; }

 private:
  struct Source {
    int32_t cpu = -1, trace_id = kNoId;
    std::unique_ptr<PacketNamer> namer;
    /// From the first byte that is in no packet yet. The first `fed` have gone to the namer.
    Bytes bytes;
    size_t fed = 0, named = 0;
    uint64_t dropped = 0;
    SourceOffsets offsets;
    /// Padding or unsynced bytes, which more may join.
    std::optional<PacketRow> run;

    void append(ByteView more, uint64_t offset) {
      bytes.insert(bytes.end(), more.begin(), more.end());
      offsets.append(offset, more.size());
    }
    double next_offset() const { return static_cast<double>(offsets.at(dropped + named)); }
  };

  double list(ByteView bytes, bool is_last) override {
    if (span_.sink != Span::kRaw) {
      list_frames(bytes, is_last);
    } else if (Source* source = source_of(kNoId)) {
      source->append(bytes, offset_);
      offset_ += bytes.size();
    } else {
      add_bytes(PacketClass::kUnknownSource, bytes, "From a CPU that the capture does not describe");
    }

    // A source can stop inside a packet, which must not hold the others back for good.
    constexpr double kLongestWait = 64 << 10;
    auto horizon = static_cast<double>(offset_);
    for (auto& [id, source] : sources_) {
      if (!source.namer) continue;
      pump(source, is_last);
      if (!source.bytes.empty()) horizon = std::min(horizon, source.next_offset());
      if (source.run) horizon = std::min(horizon, source.run->offset);
    }
    return std::max(horizon, static_cast<double>(offset_) - kLongestWait);
  }

  void add_bytes(PacketClass kind, ByteView bytes, const char* meaning) {
    for (size_t at = 0; at < bytes.size(); at += kFoldedBytes) {
      PacketRow row{.offset = static_cast<double>(offset_ + at), .kind = kind};
      row.append(bytes.subspan(at, std::min(kFoldedBytes, bytes.size() - at)));
      add(row, [&] { return meaning; });
    }
    offset_ += bytes.size();
  }

  void list_frames(ByteView bytes, bool is_last) {
    frames_.append(bytes);
    ByteView rest(frames_.data(), frames_.size());
    for (; rest.size() >= Deframer::kFrameSize; rest = rest.subspan(Deframer::kFrameSize)) {
      const ByteView frame = rest.first(Deframer::kFrameSize);
      if (!Deframer::is_barrier(frame.data())) {
        list_frame(frame);
        continue;
      }
      for (auto& [id, source] : sources_)
        if (source.namer) pump(source, true);
      deframer_.reset();
      has_id_ = false;
      add_bytes(PacketClass::kBarrier, frame, "Barrier: the sink wrapped, and trace was lost");
    }
    if (is_last) add_bytes(PacketClass::kPadding, rest, "Less than a frame");
    frames_.drop_front(frames_.size() - rest.size());
  }

  void list_frame(ByteView frame) {
    parts_.clear();
    deframer_.unpack(frame.data(), *this);
    PacketRow row{.offset = static_cast<double>(offset_), .kind = PacketClass::kPadding};
    row.append(frame);
    for (const auto& [id, count] : parts_) {
      if (id == kNoId) note_unsynced(row.offset);
      if (id != kNoId && !Deframer::is_source(static_cast<uint8_t>(id))) continue;
      const bool is_known = id == kNoId || source_of(id) != nullptr;
      row.kind = std::max(row.kind, is_known ? PacketClass::kFrame : PacketClass::kUnknownSource);
    }
    add(row, [&] {
      std::string text;
      for (const auto& [id, count] : parts_) {
        text += (text.empty() ? ": " : ", ") + std::to_string(count);
        text += id == kNoId ? " before the first ID" : id == 0 ? " of padding" : " of ID " + hex(id, 2);
      }
      return "Frame" + text;
    });
    offset_ += frame.size();
  }

  /// Null if the capture does not describe it. Raw trace has no ID.
  Source* source_of(int32_t id) {
    const auto [found, is_new] = sources_.try_emplace(id);
    Source& source = found->second;
    if (is_new) {
      const auto unit = std::ranges::find_if(units_, [&](const TraceUnit& each) {
        return id == kNoId ? each.cpu == span_.cpu
                           : each.sink == span_.sink && std::cmp_equal(each.trace_id, id);
      });
      if (unit == units_.end()) return nullptr;
      source.cpu = unit->cpu;
      source.trace_id = id;
      source.namer = PacketNamer::make(*unit, [this, &source](const auto& packet) { take(source, packet); });
    }
    return source.namer ? &source : nullptr;
  }

  void pump(Source& source, bool is_last) {
    source.namer->feed(ByteView(source.bytes).subspan(source.fed));
    if (is_last) {
      const ByteView rest = ByteView(source.bytes).subspan(source.named);
      const bool is_blank = std::ranges::all_of(rest, [](uint8_t byte) { return byte == 0; });
      const bool is_unsynced = source.run && source.run->kind == PacketClass::kUnsynced;
      const PacketClass kind = is_blank      ? PacketClass::kPadding
                               : is_unsynced ? PacketClass::kUnsynced
                                             : PacketClass::kInvalid;
      take(source, {kind, rest.size(), {}, [] { return "Cut short"; }});
      end_run(source);
      source.namer->reset();
    }
    source.bytes.erase(source.bytes.begin(), source.bytes.begin() + static_cast<ptrdiff_t>(source.named));
    source.offsets.forget_before(source.dropped += std::exchange(source.named, 0));
    source.fed = source.bytes.size();
  }

  void take(Source& source, const PacketNamer::Packet& packet) {
    const auto new_row = [&] {
      return PacketRow{source.next_offset(), packet.kind, source.cpu, source.trace_id};
    };
    const size_t size = std::min(packet.size, source.bytes.size() - source.named);
    const ByteView bytes = ByteView(source.bytes).subspan(source.named, size);
    if (packet.kind == PacketClass::kPadding || packet.kind == PacketClass::kUnsynced) {
      for (size_t at = 0; at < size; ++at, ++source.named) {
        if (source.run && (source.run->kind != packet.kind || source.run->size == kFoldedBytes))
          end_run(source);
        if (!source.run) source.run = new_row();
        source.run->append(bytes.subspan(at, 1));
      }
    } else if (size != 0) {
      end_run(source);
      PacketRow row = new_row();
      row.append(bytes);
      if (packet.address) row.set_address(*packet.address);
      add(row, packet.describe);
      source.named += size;
    }
  }

  void end_run(Source& source) {
    if (!source.run) return;
    const bool is_padding = source.run->kind == PacketClass::kPadding;
    add(*source.run, [&] { return is_padding ? "Padding" : "Before a sync"; });
    source.run.reset();
  }

  Span span_;
  std::vector<TraceUnit> units_;
  uint64_t offset_;  ///< of the next frame or byte
  std::map<int32_t, Source> sources_;
  StreamBuffer frames_;
  Deframer deframer_;
  bool has_id_ = false;
  /// Of the frame: how many bytes each ID has, in order.
  std::vector<std::pair<int32_t, size_t>> parts_;
};

}  // namespace

std::unique_ptr<PacketLister> make_etm_lister(const Span& span, std::vector<TraceUnit> units,
                                              PacketFilter filter) {
  return std::make_unique<EtmLister>(span, std::move(units), std::move(filter));
}

}  // namespace sightline
