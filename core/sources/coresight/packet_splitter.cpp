// Splits one CPU's CoreSight trace into packets, for the list of raw packets that etm_lister.cpp makes for
// users. It uses the OpenCSD library's packet processor for the CPU's protocol: ETMv3, PTM, ETMv4 or ETE. The
// caller's handler receives each packet with OpenCSD's description and a PacketClass, by which users filter.
// A trace unit is the hardware that traces one CPU.

#include "core/sources/coresight/packet_splitter.h"

#include <opencsd/etmv3/trc_cmp_cfg_etmv3.h>
#include <opencsd/etmv3/trc_pkt_proc_etmv3.h>
#include <opencsd/etmv4/trc_pkt_proc_etmv4.h>
#include <opencsd/ptm/trc_pkt_proc_ptm.h>

#include <type_traits>

#include "core/sources/coresight/etm3_packet_classes.h"
#include "core/sources/coresight/opencsd_config.h"
#include "core/sources/coresight/packets.h"
#include "core/sources/coresight/zero_initialized.h"

namespace sightline {
namespace {

/// `kind` is what our own table says of the packet's first byte. It is finer than a PacketClass.
PacketClass classify_etm4_packet(const EtmV4ITrcPacket& packet, PacketKind kind) {
  using enum PacketClass;
  if (packet.type == ETM4_PKT_I_NOTSYNC) return kUnsynced;
  if (packet.type == ETM4_PKT_I_OVERFLOW) return kOverflow;
  if (packet.type == ETM4_PKT_I_ASYNC) return kSync;
  if (packet.type == ETM4_PKT_I_IGNORE) return kPadding;
  // `isBadPacket` is wrongly true for ETE's reset and transaction failure, whose types have higher numbers.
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

/// OpenCSD writes "NAME : explanation; fields". This pads the name to a fixed width, and follows it with the
/// fields if there are any, or else with the explanation.
std::string align_description(std::string text) {
  constexpr size_t kNameWidth = 20;
  constexpr std::string_view kAfterName = " : ";
  text.erase(text.find_last_not_of("; ") + 1);
  const size_t name_end = text.find(kAfterName);
  if (name_end == std::string::npos) return text;
  const size_t explanation_end = text.find("; ", name_end);
  const bool has_fields = explanation_end != std::string::npos;
  const size_t kept_start =
      has_fields ? text.find_first_not_of("; ", explanation_end) : name_end + kAfterName.size();
  const size_t spaces = kNameWidth + 1 - std::min(name_end, kNameWidth);
  return text.replace(name_end, kept_start - name_end, spaces, ' ');
}

/// `Processor` and `Parsed` are OpenCSD's packet processor and packet for one protocol. The object is
/// zero-initialized because OpenCSD's constructors leave members unset.
template <class Processor, class Parsed>
class OpenCsdSplitter final : public PacketSplitter, public ZeroInitialized, IPktRawDataMon<Parsed> {
 public:
  OpenCsdSplitter(const auto& config, const TraceUnit& unit, Handler handler)
      : syntax_(unit), handler_(std::move(handler)) {
    processor_.setProtocolConfig(&config);
    processor_.getRawPacketMonAttachPt()->attach(this);
  }

  void feed(ByteView bytes) override {
    while (!bytes.empty()) {
      uint32_t used = 0;
      const auto size = static_cast<uint32_t>(bytes.size());
      // The responses above ERR_CONT are fatal errors, after which OpenCSD must be reset.
      const bool failed =
          processor_.TraceDataIn(OCSD_OP_DATA, /*index=*/0, size, bytes.data(), &used) > OCSD_RESP_ERR_CONT;
      // At least one byte is skipped, so that the loop ends even if OpenCSD consumes none.
      used = std::clamp(used, 1U, size);
      bytes = bytes.subspan(used);
      unreported_bytes_ += used;
      if (!failed) continue;
      if (unreported_bytes_ > 0) {
        handler_({.kind = PacketClass::kInvalid,
                  .size = static_cast<size_t>(unreported_bytes_),
                  .describe = [] { return "Bad packet"; }});
      }
      reset();
    }
  }

  void reset() override {
    processor_.TraceDataIn(OCSD_OP_RESET, /*index=*/0, 0, nullptr, nullptr);
    unreported_bytes_ = 0;
  }

 private:
  /// OpenCSD calls this for each packet.
  void RawPacketDataMon(ocsd_datapath_op_t op, ocsd_trc_index_t /*index*/, const Parsed* parsed,
                        uint32_t size, const uint8_t* bytes) override {
    if (op != OCSD_OP_DATA || size == 0) return;
    unreported_bytes_ -= size;
    Packet packet{.size = size, .describe = [parsed] {
                    std::string text;
                    parsed->toString(text);
                    return align_description(text);
                  }};
    if constexpr (std::is_same_v<Parsed, EtmV4ITrcPacket>) {
      packet.kind = classify_etm4_packet(*parsed, syntax_.header(bytes[0]).kind);
    } else {
      packet.kind = classify_packet(*parsed);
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
  /// The number of bytes that the processor has consumed and that are in no packet yet. It can be negative
  /// while the processor runs, because the bytes are added only when it returns.
  int64_t unreported_bytes_ = 0;
};

}  // namespace

std::unique_ptr<PacketSplitter> PacketSplitter::make(const TraceUnit& unit, Handler handler) {
  using Etm4Splitter = OpenCsdSplitter<TrcPktProcEtmV4I, EtmV4ITrcPacket>;
  using PtmSplitter = OpenCsdSplitter<TrcPktProcPtm, PtmTrcPacket>;
  using Etm3Splitter = OpenCsdSplitter<TrcPktProcEtmV3, EtmV3TrcPacket>;
  if (!unit.is_etm3()) return std::make_unique<Etm4Splitter>(opencsd_config(unit), unit, std::move(handler));
  if (unit.is_ptm()) {
    const auto registers = etm3_registers<ocsd_ptm_cfg>(unit);
    return std::make_unique<PtmSplitter>(PtmConfig(&registers), unit, std::move(handler));
  }
  const auto registers = etm3_registers<ocsd_etmv3_cfg>(unit);
  return std::make_unique<Etm3Splitter>(EtmV3Config(&registers), unit, std::move(handler));
}

}  // namespace sightline
