// Splits one CPU's CoreSight trace into packets and describes them, for the list of raw packets that
// etm_lister.cpp makes for users. It uses the OpenCSD library's packet processors, so it knows ETMv3, PTM,
// ETMv4 and ETE, and words packets as OpenCSD does.

#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "core/base/packet_list.h"
#include "core/sources/coresight/trace_unit.h"

namespace sightline {

class PacketSplitter {
 public:
  /// Every byte belongs to a packet, also before the first sync, so the caller adds up the sizes for offsets.
  struct Packet {
    /// The broad class by which users filter the list, which is the same for all protocols.
    PacketClass kind;
    size_t size;
    /// The instruction address that an address packet gives.
    std::optional<uint64_t> address;
    /// Returns the packet's name and fields. It can be called only until the handler returns.
    std::function<std::string()> describe;
  };
  using Handler = std::function<void(const Packet&)>;

  /// `unit` has the registers of the CPU's trace hardware, which determine the protocol.
  static std::unique_ptr<PacketSplitter> make(const TraceUnit& unit, Handler handler);

  virtual ~PacketSplitter() = default;
  /// Calls the handler for each packet that these bytes complete.
  virtual void feed(ByteView bytes) = 0;
  /// Forgets all earlier bytes, including those of an incomplete packet.
  virtual void reset() = 0;
};

}  // namespace sightline
