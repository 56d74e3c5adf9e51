// The first of two stages that decode ETMv4 and ETE trace with the OpenCSD library, for trace that our own
// faster decoder does not handle. The library's packet processor splits the bytes into packets. This file
// stops at a packet that is damaged or would crash the library. It reports timestamps and cycle counts to the
// Flow at the same points as our own decoder does, and passes the packets on to the second stage,
// OpenCsdPath, which follows the program's path. A Flow turns one CPU's path into threads, times, call stacks
// and counts.
//
// A sync is an A-Sync packet, at which decoding can resume after damage. An atom says whether one branch was
// taken. A Q packet says that instructions ran without saying which.

#include "core/sources/coresight/opencsd_decoder.h"

#include "core/sources/coresight/opencsd_path.h"
// This needs the types that the header above declares.
#include <opencsd/etmv4/trc_pkt_proc_etmv4.h>

#include <utility>

#include "core/sources/coresight/opencsd_config.h"
#include "core/sources/coresight/speculation_guard.h"
#include "core/sources/coresight/zero_initialized.h"

namespace sightline {
namespace {

using Packet = EtmV4ITrcPacket;

/// Whether the trace is useless from this packet until the next sync.
bool loses_sync(const Packet& packet, PacketKind kind) {
  // `isBadPacket` is wrongly true for ETE's reset and transaction failure, whose types have higher numbers.
  const bool is_bad = packet.isBadPacket() && packet.type < ETE_PKT_I_PE_RESET;
  return is_bad || kind == PacketKind::kInvalid || packet.type == ETM4_PKT_I_NOTSYNC ||
         packet.type == ETM4_PKT_I_OVERFLOW || packet.type == ETM4_PKT_I_DISCARD;
}

class OpenCsdDecoder final : public PeriodDecoder,
                             public ZeroInitialized,
                             IPktRawDataMon<Packet>,
                             IPktDataIn<Packet> {
 public:
  OpenCsdDecoder(const PacketSyntax& syntax, BlockGraph& graph, Flow& flow)
      : syntax_(syntax), flow_(flow), path_(syntax.unit(), graph, flow) {
    const EtmV4Config config = opencsd_config(syntax.unit());
    processor_.setProtocolConfig(&config);
    processor_.getRawPacketMonAttachPt()->attach(this);
    processor_.getPacketOutAttachPt()->attach(this);
  }

  /// Returns the end of `packets`, or else the first packet that cannot be used.
  const uint8_t* decode(ByteView packets) override {
    begin_ = packets.data();
    next_ = begin_;
    used_end_ = begin_;
    uint32_t consumed = 0;
    processor_.TraceDataIn(OCSD_OP_DATA, /*index=*/0, static_cast<uint32_t>(packets.size()), begin_,
                           &consumed);
    // A processor that has stopped early may be inside a packet.
    if (used_end_ != begin_ + packets.size()) reset_processor();
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
    return used_end_;
  }

  void reset() override {
    reset_processor();
    path_.reset();
    q_without_address_.reset();
    speculation_guard_ = {};
  }

 private:
  void reset_processor() { processor_.TraceDataIn(OCSD_OP_RESET, /*index=*/0, 0, nullptr, nullptr); }

  /// OpenCSD calls this for each packet, just before `PacketDataIn`. `index` is the packet's offset from
  /// `begin_`.
  void RawPacketDataMon(ocsd_datapath_op_t op, ocsd_trc_index_t index, const Packet* /*packet*/,
                        uint32_t size, const uint8_t* /*bytes*/) override {
    if (op == OCSD_OP_DATA) next_ = begin_ + index + size;
  }

  /// OpenCSD calls this with each parsed packet. A fatal response makes it stop at that packet.
  ocsd_datapath_resp_t PacketDataIn(ocsd_datapath_op_t op, ocsd_trc_index_t index,
                                    const Packet* packet) override {
    if (op != OCSD_OP_DATA) return OCSD_RESP_CONT;
    try {
      const PacketKind kind = syntax_.header(begin_[index]).kind;
      if (!is_usable(*packet, kind) || !decode_packet(*packet, kind)) return OCSD_RESP_FATAL_INVALID_DATA;
    } catch (...) {
      failure_ = std::current_exception();
      return OCSD_RESP_FATAL_SYS_ERR;
    }
    // An exception counts as used only together with its address.
    if (!path_.awaits_exception_address()) used_end_ = next_;
    return OCSD_RESP_CONT;
  }

  /// Whether the packet is valid, and may follow the packets before it. This must be called once for each
  /// packet, because `speculation_guard_` keeps track of them.
  bool is_usable(const Packet& packet, PacketKind kind) {
    if (loses_sync(packet, kind)) return false;
    // Only context packets may come between an exception and its address.
    if (path_.awaits_exception_address() && !has_target_address(kind) && kind != PacketKind::kContext)
      return false;
    if (syntax_.unit().is_speculative() && !speculation_guard_.admits(packet, kind)) return false;
    // These packets go on from the current address, which is unknown while a Q packet waits for its own.
    const bool needs_address =
        kind == PacketKind::kAtoms || kind == PacketKind::kException || kind == PacketKind::kQ;
    return !(needs_address && q_without_address_);
  }

  /// Returns false if OpenCSD finds an error.
  bool decode_packet(const Packet& packet, PacketKind kind) {
    if (q_without_address_ && has_target_address(kind) && !complete_q(packet)) return false;
    if (kind == PacketKind::kQ && packet.Q_pkt.addr_present == 0) {
      q_without_address_ = packet;
      return true;
    }

    if (kind == PacketKind::kTimestamp) flow_.on_timestamp(packet.getTS(), next_);
    if (kind == PacketKind::kCycleCount) flow_.on_cycles(packet.getCC(), cycle_threshold_);
    if (kind == PacketKind::kTraceInfo) {
      cycle_threshold_ = packet.getCCThreshold();
      flow_.clock().on_trace_info();
    }
    return path_.decode(packet, kind, next_);
  }

  /// Sends on the waiting Q packet, with the address of `address_packet` put into it. If a Q's address comes
  /// in a packet of its own, OpenCSD reads memory that it has freed. Returns false if OpenCSD finds an error.
  bool complete_q(const Packet& address_packet) {
    Packet q = *std::exchange(q_without_address_, std::nullopt);
    q.Q_pkt.addr_present = 1;
    q.v_addr = address_packet.v_addr;
    q.v_addr_ISA = address_packet.v_addr_ISA;
    return path_.decode(q, PacketKind::kQ, next_);
  }

  const PacketSyntax& syntax_;
  Flow& flow_;
  TrcPktProcEtmV4I processor_;
  OpenCsdPath path_;
  /// Refuses the sequences of speculative packets on which OpenCSD would crash.
  SpeculationGuard speculation_guard_;

  /// The start of the bytes that are being decoded.
  const uint8_t* begin_ = nullptr;
  /// The end of the current packet.
  const uint8_t* next_ = nullptr;
  /// The end of the last packet that could be used.
  const uint8_t* used_end_ = nullptr;
  /// A Q packet that waits for the next address packet.
  std::optional<Packet> q_without_address_;
  /// The lowest cycle count that the hardware reports, from the last Trace Info packet.
  uint32_t cycle_threshold_ = 0;
  /// OpenCSD would swallow a C++ exception from a callback, so it is kept here until OpenCSD has returned.
  std::exception_ptr failure_;
};

}  // namespace

std::unique_ptr<PeriodDecoder> make_opencsd_decoder(const PacketSyntax& syntax, BlockGraph& graph,
                                                    Flow& flow) {
  return std::make_unique<OpenCsdDecoder>(syntax, graph, flow);
}

const char* opencsd_version() { return ocsdVersion::vers_str(); }

}  // namespace sightline
