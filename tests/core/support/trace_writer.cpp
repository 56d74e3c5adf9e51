#include "tests/core/support/trace_writer.h"

#include <utility>

namespace sightline::test {
namespace {

/// Every atom packet, with its atoms oldest first.
std::vector<std::pair<uint8_t, std::string>> atom_packets() {
  std::vector<std::pair<uint8_t, std::string>> packets{{0xdc, "NEEE"},  {0xdd, "NNNN"},  {0xde, "NENE"},
                                                       {0xdf, "ENEN"},  {0xd5, "NNNNN"}, {0xd6, "NENEN"},
                                                       {0xd7, "ENENE"}, {0xf5, "NEEEE"}};
  for (const auto& [header, count] : {std::pair{0xf6U, 1U}, {0xd8U, 2U}, {0xf8U, 3U}}) {
    for (unsigned pattern = 0; pattern < 1U << count; ++pattern) {
      std::string atoms;
      for (unsigned n = 0; n < count; ++n) atoms += bit(pattern, n) ? 'E' : 'N';
      packets.emplace_back(header + pattern, atoms);
    }
  }
  for (unsigned count = 0; count <= 20; ++count) {
    packets.emplace_back(0xc0 + count, std::string(count + 3, 'E') + 'E');
    packets.emplace_back(0xe0 + count, std::string(count + 3, 'E') + 'N');
  }
  return packets;
}

void append(Bytes& packet, uint64_t value, unsigned bytes) {
  for (unsigned n = 0; n < bytes; ++n) packet.push_back(static_cast<uint8_t>(value >> 8 * n));
}

}  // namespace

TraceWriter& TraceWriter::raw(const Bytes& packet) {
  flush_atoms();
  headers_[packet[0]] = true;
  bytes_.insert(bytes_.end(), packet.begin(), packet.end());
  return *this;
}

const Bytes& TraceWriter::bytes() {
  flush_atoms();
  return bytes_;
}

TraceWriter& TraceWriter::sync(std::optional<uint32_t> cycle_threshold) {
  raw({0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0x80});
  history_ = {};
  ticks_.reset();
  if (!cycle_threshold) return raw({0x01, 0x01, 0x00});
  Bytes packet{0x01, 0x09, 0x01};
  append_field(packet, *cycle_threshold);
  return raw(packet);
}

TraceWriter& TraceWriter::atoms(const std::string& atoms) {
  atoms_ += atoms;
  return *this;
}

void TraceWriter::flush_atoms() {
  static const auto kPackets = atom_packets();
  for (std::string_view rest = atoms_; !rest.empty();) {
    std::vector<size_t> fitting;
    for (size_t n = 0; n < kPackets.size(); ++n) {
      if (rest.starts_with(kPackets[n].second)) fitting.push_back(n);
    }
    const auto& [header, atoms] = kPackets[fitting[pick(fitting.size())]];
    bytes_.push_back(header);
    headers_[header] = true;
    rest.remove_prefix(atoms.size());
  }
  atoms_.clear();
}

Bytes TraceWriter::long_address(uint64_t address, uint8_t narrow_header, uint8_t wide_header) {
  const bool can_be_narrow = (address ^ history_[0]) >> 32 == 0;
  const bool is_narrow = can_be_narrow && pick(4) != 0;
  Bytes packet{is_narrow ? narrow_header : wide_header, static_cast<uint8_t>(bits(address, 8, 2)),
               static_cast<uint8_t>(bits(address, 15, 9))};
  append(packet, address >> 16, is_narrow ? 2 : 6);
  return packet;
}

TraceWriter& TraceWriter::address(uint64_t address) {
  const auto low = static_cast<uint8_t>(bits(address, 8, 2));
  std::vector<Bytes> forms{long_address(address, 0x9a, 0x9d)};
  if ((address ^ history_[0]) >> 17 == 0)
    forms.push_back({0x95, static_cast<uint8_t>(low | 0x80), static_cast<uint8_t>(bits(address, 16, 9))});
  if ((address ^ history_[0]) >> 9 == 0) forms.push_back({0x95, low});
  for (uint8_t n = 0; n < 3; ++n) {
    if (history_[n] == address) forms.push_back({static_cast<uint8_t>(0x90 + n)});
  }
  history_ = {address, history_[0], history_[1]};
  return raw(forms[pick(forms.size())]);
}

TraceWriter& TraceWriter::address(uint64_t address, Context context) {
  if (pick(3) == 0) return this->context(context).address(address);
  Bytes packet = long_address(address, 0x82, 0x85);
  append_context(packet, context);
  history_ = {address, history_[0], history_[1]};
  return raw(packet);
}

TraceWriter& TraceWriter::context(Context context) {
  Bytes packet{0x81};
  append_context(packet, context);
  return raw(packet);
}

void TraceWriter::append_context(Bytes& packet, Context context) {
  constexpr unsigned kNonSecure = 0x20;
  packet.push_back(static_cast<uint8_t>(context.level | (context.aarch64 ? 0x10 : 0) | kNonSecure |
                                        (context.in_vmid ? 0x40 : 0x80)));
  append(packet, context.thread, 4);
}

TraceWriter& TraceWriter::exception(uint64_t return_address, bool at_branch_target) {
  constexpr uint8_t kInterrupt = 0x0e << 1;
  return raw({0x06, static_cast<uint8_t>(kInterrupt | (at_branch_target ? 0x40 : 0x01))})
      .address(return_address);
}

TraceWriter& TraceWriter::timestamp(uint64_t ticks) {
  Bytes packet{0x02};
  const uint64_t changed = ticks_ ? *ticks_ ^ ticks : ticks;
  for (unsigned shift = 0;; shift += 7) {
    const bool more = changed >> (shift + 7) != 0;
    packet.push_back(static_cast<uint8_t>(bits(ticks, shift + 6, shift) | (more ? 0x80 : 0)));
    if (!more) break;
  }
  ticks_ = ticks;
  return raw(packet);
}

TraceWriter& TraceWriter::cycles(uint32_t above_threshold) {
  if (above_threshold < 4) return raw({static_cast<uint8_t>(0x10 | above_threshold)});
  if (above_threshold < 16) return raw({0x0c, static_cast<uint8_t>(above_threshold)});
  Bytes packet{0x0e};
  append_field(packet, above_threshold);
  return raw(packet);
}

void TraceWriter::append_field(Bytes& packet, uint64_t value) {
  for (; value >= 0x80; value >>= 7) packet.push_back(static_cast<uint8_t>(value | 0x80));
  packet.push_back(static_cast<uint8_t>(value));
}

Bytes frames_of(const std::map<uint8_t, Bytes>& sources, uint32_t seed) {
  struct Item {
    uint8_t id, byte;
  };
  std::mt19937 random(seed);
  std::vector<Item> items;
  std::vector<std::pair<uint8_t, ByteView>> rests(sources.begin(), sources.end());
  while (!rests.empty()) {
    auto& [id, rest] = rests[random() % rests.size()];
    const size_t count = std::min<size_t>(rest.size(), 2 + random() % 60);
    for (const uint8_t byte : rest.first(count)) items.push_back({id, byte});
    rest = rest.subspan(count);
    if (count == 1 || random() % 8 == 0) items.insert(items.end(), 2 + random() % 9, {});
    std::erase_if(rests, [](const auto& source) { return source.second.empty(); });
  }
  const size_t end = items.size();
  items.resize(end + 16);

  Bytes frames;
  int current = -1;
  for (size_t next = 0; next < end;) {
    unsigned flags = 0;
    for (unsigned pair = 0; pair < 8; ++pair) {
      const bool is_last = pair == 7;
      const bool switches_now = items[next].id != current;
      const bool switches_next = !switches_now && !is_last && items[next + 1].id != current;
      if (switches_now || switches_next) {
        current = items[next + (switches_next ? 1 : 0)].id;
        frames.push_back(static_cast<uint8_t>(current << 1 | 1));
        flags |= (switches_next ? 1U : 0U) << pair;
      } else {
        frames.push_back(items[next].byte & 0xfe);
        flags |= (items[next++].byte & 1U) << pair;
      }
      frames.push_back(is_last ? static_cast<uint8_t>(flags) : items[next++].byte);
    }
  }
  return frames;
}

}  // namespace sightline::test
