// Packs the trace of several CPUs into the 16-byte frames of the CoreSight formatter (Arm IHI 0029, "Trace
// Formatter"), for tests. It interleaves the CPUs at random, as a sink that they share would.

#pragma once

#include <map>
#include <random>

#include "core/base/bytes.h"

namespace sightline::test {

using TracesById = std::map<uint8_t, Bytes>;

/// A byte of trace, with its trace ID. ID 0 is padding.
struct TaggedByte {
  uint8_t id = 0, value = 0;
};

/// Each ID gets at least two bytes in a row, or is followed by padding, because a frame can change ID only at
/// every other byte.
inline std::vector<TaggedByte> interleave(const TracesById& traces, uint32_t seed) {
  std::mt19937 random(seed);
  std::vector<TaggedByte> interleaved;
  std::vector<std::pair<uint8_t, ByteView>> unfinished(traces.begin(), traces.end());
  while (!unfinished.empty()) {
    auto& [id, rest] = unfinished[random() % unfinished.size()];
    const size_t count = std::min<size_t>(rest.size(), 2 + random() % 60);
    for (const uint8_t value : rest.first(count)) interleaved.push_back({id, value});
    rest = rest.subspan(count);
    if (count == 1 || random() % 8 == 0) interleaved.insert(interleaved.end(), 2 + random() % 9, {});
    std::erase_if(unfinished, [](const auto& trace) { return trace.second.empty(); });
  }
  return interleaved;
}

/// A frame is eight pairs of bytes. The first of a pair is a new ID, with bit 0 set, or else data without its
/// bit 0. The second is data, except in the last pair, where it has an auxiliary bit for each pair. That bit
/// is the data's bit 0, or says that the new ID applies only after the next byte.
inline Bytes write_frames(const TracesById& traces, uint32_t seed = 0) {
  constexpr unsigned kPairsPerFrame = 8;
  std::vector<TaggedByte> bytes = interleave(traces, seed);
  const size_t end = bytes.size();
  // Padding fills the last frame.
  bytes.resize(end + size_t{2} * kPairsPerFrame);

  Bytes frames;
  int current_id = -1;
  size_t next = 0;
  while (next < end) {
    unsigned auxiliary = 0;
    for (unsigned pair = 0; pair < kPairsPerFrame; ++pair) {
      const bool is_last_pair = pair + 1 == kPairsPerFrame;
      if (bytes[next].id != current_id) {
        current_id = bytes[next].id;
        frames.push_back(static_cast<uint8_t>(current_id << 1 | 1));
      } else if (!is_last_pair && bytes[next + 1].id != current_id) {
        current_id = bytes[next + 1].id;
        frames.push_back(static_cast<uint8_t>(current_id << 1 | 1));
        auxiliary |= 1U << pair;
      } else {
        frames.push_back(bytes[next].value & 0xfe);
        auxiliary |= (bytes[next].value & 1U) << pair;
        ++next;
      }
      if (!is_last_pair) frames.push_back(bytes[next++].value);
    }
    frames.push_back(static_cast<uint8_t>(auxiliary));
  }
  return frames;
}

}  // namespace sightline::test
