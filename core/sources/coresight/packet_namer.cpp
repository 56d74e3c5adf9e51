#include "core/sources/coresight/packet_namer.h"

#include <opencsd/etmv3/trc_cmp_cfg_etmv3.h>
#include <opencsd/etmv3/trc_pkt_proc_etmv3.h>
#include <opencsd/etmv4/trc_pkt_proc_etmv4.h>
#include <opencsd/ptm/trc_pkt_proc_ptm.h>

#include <type_traits>

#include "core/sources/coresight/opencsd_config.h"
#include "core/sources/coresight/opencsd_packets.h"
#include "core/sources/coresight/packets.h"
#include "core/sources/coresight/zeroed.h"

namespace sightline {
namespace {

PacketClass class_of(const EtmV4ITrcPacket& packet, PacketKind kind) {
  using enum PacketClass;
  if (packet.type == ETM4_PKT_I_NOTSYNC) return kUnsynced;
  if (packet.type == ETM4_PKT_I_OVERFLOW) return kOverflow;
  if (packet.type == ETM4_PKT_I_ASYNC) return kSync;
  if (packet.type == ETM4_PKT_I_IGNORE) return kPadding;
  if (packet.isBadPacket() && packet.type < ETE_PKT_I_PE_RESET) return kInvalid;
  switch (kind) {
    case PacketKind::kInvalid:
      return kInvalid;
    case PacketKind::kAtoms:
      return kAtoms;
    case PacketKind::kTraceInfo:
      return kTraceInfo;
    case PacketKind::kTimestamp:
      return kTimestamp;
    case PacketKind::kTraceOn:
      return kTraceOn;
    case PacketKind::kException:
      return kException;
    case PacketKind::kCycleCount:
      return kCycles;
    case PacketKind::kContext:
      return kContext;
    case PacketKind::kAddress:
    case PacketKind::kAddressWithContext:
    case PacketKind::kSourceAddress:
      return kAddress;
    default:
      return kOther;
  }
}

/// OpenCSD writes "NAME : what it is; fields". Where there are fields, they line up after the name alone.
std::string aligned(std::string text) {
  constexpr size_t kNameWidth = 20;
  text.erase(text.find_last_not_of("; ") + 1);
  const size_t name = text.find(" : ");
  if (name == std::string::npos) return text;
  const size_t fields = text.find("; ", name);
  const size_t end = fields == std::string::npos ? name + 3 : text.find_first_not_of("; ", fields);
  return text.replace(name, end - name, kNameWidth + 1 - std::min(name, kNameWidth), ' ');
}

template <class Processor, class Parsed>
class Namer final : public PacketNamer, public Zeroed, IPktRawDataMon<Parsed> {
 public:
  Namer(const auto& config, const TraceUnit& unit, Handler handler)
      : syntax_(unit), handler_(std::move(handler)) {
    processor_.setProtocolConfig(&config);
    processor_.getRawPacketMonAttachPt()->attach(this);
  }

  void feed(ByteView bytes) override {
    while (!bytes.empty()) {
      uint32_t used = 0;
      const auto size = static_cast<uint32_t>(bytes.size());
      const bool failed =
          processor_.TraceDataIn(OCSD_OP_DATA, 0, size, bytes.data(), &used) > OCSD_RESP_ERR_CONT;
      used = std::clamp(used, 1U, size);
      bytes = bytes.subspan(used);
      unnamed_ += used;
      if (!failed) continue;
      if (unnamed_ > 0)
        handler_({PacketClass::kInvalid, static_cast<size_t>(unnamed_), {}, [] { return "Bad packet"; }});
      reset();
    }
  }

  void reset() override {
    processor_.TraceDataIn(OCSD_OP_RESET, 0, 0, nullptr, nullptr);
    unnamed_ = 0;
  }

 private:
  void RawPacketDataMon(ocsd_datapath_op_t op, ocsd_trc_index_t /*index*/, const Parsed* parsed,
                        uint32_t size, const uint8_t* bytes) override {
    if (op != OCSD_OP_DATA || size == 0) return;
    unnamed_ -= size;
    Packet packet{.size = size, .describe = [parsed] {
                    std::string text;
                    parsed->toString(text);
                    return aligned(text);
                  }};
    if constexpr (std::is_same_v<Parsed, EtmV4ITrcPacket>) {
      packet.kind = class_of(*parsed, syntax_.header(bytes[0]).kind);
    } else {
      packet.kind = sightline::class_of(*parsed);
    }
    if constexpr (std::is_same_v<Parsed, EtmV3TrcPacket>) {
      if (packet.kind == PacketClass::kAddress) packet.address = parsed->getAddr();
    } else {
      if (packet.kind == PacketClass::kAddress) packet.address = parsed->getAddrVal();
    }
    handler_(packet);
  }

  PacketSyntax syntax_;
  Handler handler_;
  Processor processor_;
  int64_t unnamed_ = 0;
};

}  // namespace

std::unique_ptr<PacketNamer> PacketNamer::make(const TraceUnit& unit, Handler handler) {
  if (!unit.is_etm3())
    return std::make_unique<Namer<TrcPktProcEtmV4I, EtmV4ITrcPacket>>(opencsd_config(unit), unit,
                                                                      std::move(handler));
  if (unit.is_ptm()) {
    const auto registers = etm3_registers<ocsd_ptm_cfg>(unit);
    return std::make_unique<Namer<TrcPktProcPtm, PtmTrcPacket>>(PtmConfig(&registers), unit,
                                                                std::move(handler));
  }
  const auto registers = etm3_registers<ocsd_etmv3_cfg>(unit);
  return std::make_unique<Namer<TrcPktProcEtmV3, EtmV3TrcPacket>>(EtmV3Config(&registers), unit,
                                                                  std::move(handler));
}

}  // namespace sightline
