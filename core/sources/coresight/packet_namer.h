#pragma once

#include <functional>

#include "core/base/packet_list.h"
#include "core/sources/coresight/trace_unit.h"

namespace sightline {

/// Cuts one source's bytes into packets, with OpenCSD.
class PacketNamer {
 public:
  /// Packets follow each other, so their sizes say where they are.
  struct Packet {
    PacketClass kind;
    size_t size;
    std::optional<uint64_t> address;
    std::function<std::string()> describe;
  };
  using Handler = std::function<void(const Packet&)>;

  static std::unique_ptr<PacketNamer> make(const TraceUnit& unit, Handler handler);

  virtual ~PacketNamer() = default;
  virtual void feed(ByteView bytes) = 0;
  /// Forgets all that it knows, and any packet that it is inside.
  virtual void reset() = 0;
};

}  // namespace sightline
