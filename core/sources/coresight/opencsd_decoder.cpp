// The general decoder. It sits between OpenCSD's packet processor and its packet decoder, so that the flow
// hears of each packet at the same point as it does from the walker.
#include <opencsd/etmv4/trc_pkt_decode_etmv4i.h>

#include <opencsd/etmv4/trc_pkt_proc_etmv4.h>
#include <utility>

#include "core/sources/coresight/opencsd_code.h"
#include "core/sources/coresight/opencsd_config.h"
#include "core/sources/coresight/period_decoder.h"
#include "core/sources/coresight/return_stack.h"
#include "core/sources/coresight/speculation_guard.h"
#include "core/sources/coresight/zeroed.h"

namespace sightline {
namespace {

using Packet = EtmV4ITrcPacket;

ContextPayload context_of(const etmv4_context_t& context) {
  return {static_cast<uint8_t>(context.EL), context.SF != 0,
          context.updated_v != 0 ? std::optional(context.VMID) : std::nullopt,
          context.updated_c != 0 ? std::optional(context.ctxtID) : std::nullopt};
}

ContextPayload context_of(const ocsd_pe_context& context) {
  return {static_cast<uint8_t>(context.exception_level), context.bits64 != 0,
          context.vmid_valid != 0 ? std::optional(context.vmid) : std::nullopt,
          context.ctxt_id_valid != 0 ? std::optional(context.context_id) : std::nullopt};
}

class OpenCsdDecoder final : public PeriodDecoder,
                             public Zeroed,
                             IPktRawDataMon<Packet>,
                             IPktDataIn<Packet>,
                             ITrcGenElemIn {
 public:
  OpenCsdDecoder(const PacketSyntax& syntax, BlockGraph& graph, Flow& flow)
      : syntax_(syntax), flow_(flow), code_(graph, flow), speculative_(syntax.unit().is_speculative()) {
    const EtmV4Config config = opencsd_config(syntax.unit());
    processor_.setProtocolConfig(&config);
    processor_.getRawPacketMonAttachPt()->attach(this);
    processor_.getPacketOutAttachPt()->attach(this);
    // Unless it halts at an error, OpenCSD resets itself and then reads the element that it has just freed.
    decoder_.setComponentOpMode(ETE_OPFLG_PKTDEC_SRCADDR_N_ATOMS | OCSD_OPFLG_PKTDEC_HALT_BAD_PKTS);
    decoder_.setProtocolConfig(&config);
    decoder_.getTraceElemOutAttachPt()->attach(this);
    decoder_.getMemoryAccessAttachPt()->attach(&code_);
    decoder_.getInstrDecodeAttachPt()->attach(&code_);
  }

  const uint8_t* decode(ByteView packets) override {
    begin_ = next_ = stop_ = packets.data();
    uint32_t consumed = 0;
    processor_.TraceDataIn(OCSD_OP_DATA, 0, static_cast<uint32_t>(packets.size()), begin_, &consumed);
    if (stop_ != begin_ + packets.size()) reset_processor();  // it may be inside a packet
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
    return stop_;
  }

  void reset() override {
    reset_processor();
    decoder_.PacketDataIn(OCSD_OP_RESET, 0, nullptr);
    lost_ = true;
    has_context_ = in_exception_ = false;
    held_q_.reset();
    guard_ = {};
    empty_return_stack();
  }

 private:
  void reset_processor() { processor_.TraceDataIn(OCSD_OP_RESET, 0, 0, nullptr, nullptr); }

  void RawPacketDataMon(ocsd_datapath_op_t op, ocsd_trc_index_t index, const Packet* /*packet*/,
                        uint32_t size, const uint8_t* /*bytes*/) override {
    if (op == OCSD_OP_DATA) next_ = begin_ + index + size;
  }

  ocsd_datapath_resp_t PacketDataIn(ocsd_datapath_op_t op, ocsd_trc_index_t index,
                                    const Packet* packet) override {
    if (op != OCSD_OP_DATA) return OCSD_RESP_CONT;
    try {
      if (!accept(*packet, syntax_.header(begin_[index]).kind)) return OCSD_RESP_FATAL_INVALID_DATA;
    } catch (...) {  // OpenCSD would swallow it
      failure_ = std::current_exception();
      return OCSD_RESP_FATAL_SYS_ERR;
    }
    if (!in_exception_) stop_ = next_;
    return OCSD_RESP_CONT;
  }

  bool accept(const Packet& packet, PacketKind kind) {
    const bool loses_sync = packet.type == ETM4_PKT_I_OVERFLOW || packet.type == ETM4_PKT_I_DISCARD;
    // OpenCSD numbers ETE's reset and transaction failure above its bad packets, and so takes them for such.
    const bool is_bad = packet.isBadPacket() && packet.type < ETE_PKT_I_PE_RESET;
    if (kind == PacketKind::kInvalid || is_bad || packet.type == ETM4_PKT_I_NOTSYNC || loses_sync)
      return false;
    const bool is_address = kind == PacketKind::kAddress || kind == PacketKind::kAddressWithContext;
    if (in_exception_ && !is_address && kind != PacketKind::kContext) return false;

    if (speculative_ && !guard_.admits(packet, kind)) return false;

    if (held_q_ && (kind == PacketKind::kAtoms || kind == PacketKind::kException || kind == PacketKind::kQ))
      return false;
    if (held_q_ && is_address && !forward_held_q(packet)) return false;
    if (kind == PacketKind::kQ && packet.Q_pkt.addr_present == 0) {
      held_q_ = packet;
      return true;
    }

    if (kind == PacketKind::kTimestamp) flow_.timestamp(packet.getTS(), next_);
    if (kind == PacketKind::kCycleCount) flow_.cycles(packet.getCC(), cycle_threshold_);
    if (kind == PacketKind::kTraceInfo) {
      cycle_threshold_ = packet.getCCThreshold();
      flow_.clock().trace_info();
    }
    // Speculative packets may yet be cancelled. The flow hears of those from the elements.
    if (speculative_) return forward(packet);

    if (kind == PacketKind::kTraceOn) flow_.trace_on(next_);
    if (kind == PacketKind::kTraceOn || kind == PacketKind::kTraceInfo) empty_return_stack();
    if (packet.getContext().updated != 0) set_context(context_of(packet.getContext()));
    if (kind == PacketKind::kAtoms && syntax_.unit().has_return_stack()) return forward_atom_by_atom(packet);
    if (is_address && in_exception_) return forward_exception_address(packet);
    if (is_address) {
      lost_ = returning_ = false;
      flow_.reach(packet.getAddrVal());
    }
    if (packet.type == ETM4_PKT_I_EXCEPT) {
      in_exception_ = true;
      exception_at_branch_target_ = packet.exception_info.addr_interp == 2;
    }
    return forward(packet);
  }

  void set_context(const ContextPayload& context) {
    has_context_ = true;
    flow_.context(context, next_);
  }

  bool forward(const Packet& packet) {
    // OpenCSD reads code for some packets even when it has no context, or only a stale address.
    code_.hide(!speculative_ && (!has_context_ || (in_exception_ && lost_)));
    const bool ok = decoder_.PacketDataIn(OCSD_OP_DATA, 0, &packet) <= OCSD_RESP_WARN_CONT;
    release_range();
    if (std::exchange(met_missing_code_, false) && !in_exception_) clear_opencsd_return_stack();
    return ok;
  }

  /// OpenCSD frees a Q element whose address comes in a packet of its own, and then reads it. So it gets both
  /// in one.
  bool forward_held_q(const Packet& address) {
    Packet q = *std::exchange(held_q_, std::nullopt);
    q.Q_pkt.addr_present = 1;
    q.v_addr = address.v_addr;
    q.v_addr_ISA = address.v_addr_ISA;
    return forward(q);
  }

  bool forward_atom_by_atom(const Packet& packet) {
    Packet single = packet;
    for (unsigned n = 0; n < packet.getAtom().num; ++n) {
      follow_return();
      single.setAtomPacket(ATOM_PATTERN, packet.getAtom().En_bits >> n & 1, 1);
      if (!forward(single)) return false;
    }
    return true;
  }

  bool forward_exception_address(const Packet& packet) {
    if (exception_at_branch_target_ && returning_ && !return_stack_.pop()) clear_opencsd_return_stack();
    if (exception_at_branch_target_) {
      lost_ = returning_ = false;
      flow_.reach(packet.getAddrVal());
    }
    follow_return();
    const bool ok = forward(packet);
    in_exception_ = false;
    return ok;
  }

  /// Keeps OpenCSD from popping an empty return stack, which would cost all trace up to the next sync.
  void follow_return() {
    if (!std::exchange(returning_, false)) return;
    lost_ = !return_stack_.pop();
    if (!lost_) return;
    flow_.gap(GapKind::kNoPath);
    clear_opencsd_return_stack();
  }

  void empty_return_stack() {
    return_stack_.clear();
    returning_ = false;
  }

  void clear_opencsd_return_stack() {
    empty_return_stack();
    Packet trace_info;
    trace_info.setType(ETM4_PKT_I_TRACE_INFO);
    decoder_.PacketDataIn(OCSD_OP_DATA, 0, &trace_info);
  }

  ocsd_datapath_resp_t TraceElemIn(ocsd_trc_index_t /*index*/, uint8_t /*trace_id*/,
                                   const OcsdTraceElement& element) override {
    if (holds_back(element)) return OCSD_RESP_CONT;
    switch (element.getType()) {
      case OCSD_GEN_TRC_ELEM_INSTR_RANGE:
        range(element);
        break;
      case OCSD_GEN_TRC_ELEM_ADDR_NACC:
        missing_code(element.st_addr);
        break;
      case OCSD_GEN_TRC_ELEM_EXCEPTION:
        flow_.exception(element.exception_number, std::exchange(exception_start_, std::nullopt),
                        element.en_addr);
        break;
      case OCSD_GEN_TRC_ELEM_I_RANGE_NOPATH:
        flow_.gap(GapKind::kNoPath);
        lost_ = false;
        break;
      case OCSD_GEN_TRC_ELEM_PE_CONTEXT:
        if (speculative_) set_context(context_of(element.context));
        break;
      case OCSD_GEN_TRC_ELEM_TRACE_ON:
        if (speculative_) flow_.trace_on(next_);
        break;
      default:
        break;
    }
    return OCSD_RESP_CONT;
  }

  /// OpenCSD walks up to an exception's return address until an instruction ends exactly there. If the
  /// address lies inside an AArch32 instruction, it walks on to the end of the code and reports missing code.
  /// So such a range waits until the exception's element shows whether it has gone too far.
  bool holds_back(const OcsdTraceElement& element) {
    const ocsd_gen_trc_elem_t type = element.getType();
    if (type == OCSD_GEN_TRC_ELEM_ADDR_NACC && held_range_ && !held_range_ends_in_missing_code_ &&
        element.st_addr == held_range_->en_addr) {
      held_range_ends_in_missing_code_ = true;
      return true;
    }
    const bool has_overrun = type == OCSD_GEN_TRC_ELEM_EXCEPTION && held_range_ &&
                             held_range_ends_in_missing_code_ &&
                             Interval{held_range_->st_addr, held_range_->en_addr}.contains(element.en_addr);
    if (has_overrun) {
      code_.cut_before(*held_range_, element.en_addr);
      held_range_ends_in_missing_code_ = false;
    }
    release_range();
    if (has_overrun) flow_.gap(GapKind::kCodeMismatch, flow_.locate(element.en_addr).region->id);
    const bool can_overrun = type == OCSD_GEN_TRC_ELEM_INSTR_RANGE && element.isa != ocsd_isa_aarch64 &&
                             (in_exception_ || speculative_);
    if (can_overrun) held_range_ = element;
    return can_overrun;
  }

  void release_range() {
    if (!held_range_) return;
    const ocsd_generic_trace_elem held = *held_range_;
    held_range_.reset();
    range(held);
    if (std::exchange(held_range_ends_in_missing_code_, false)) missing_code(held.en_addr);
  }

  void range(const ocsd_generic_trace_elem& element) {
    if (in_exception_ && element.isa == ocsd_isa_aarch64) {  // the flow checks it against the code
      exception_start_ = element.st_addr;
      return;
    }
    if (!has_context_) return;
    const Exit exit = code_.run(element);
    if (in_exception_) return;
    const bool taken = element.last_instr_exec != 0;
    if (taken && (exit == Exit::kCall || exit == Exit::kIndirectCall)) return_stack_.push(element.en_addr);
    lost_ = taken && element.last_i_type == OCSD_INSTR_BR_INDIRECT;
    returning_ = lost_ && syntax_.unit().has_return_stack();
  }

  void missing_code(uint64_t address) {
    if (!has_context_ || (in_exception_ && lost_)) return;
    if (!in_exception_) {
      code_.miss(address);
    } else if (!exception_start_) {
      exception_start_ = address;
    }
    lost_ = met_missing_code_ = true;
  }

  const PacketSyntax& syntax_;
  Flow& flow_;
  OpenCsdCode code_;
  TrcPktProcEtmV4I processor_;
  TrcPktDecodeEtmV4I decoder_;
  bool speculative_;

  const uint8_t* begin_ = nullptr;
  const uint8_t* next_ = nullptr;
  const uint8_t* stop_ = nullptr;
  std::exception_ptr failure_;
  std::optional<Packet> held_q_;
  std::optional<ocsd_generic_trace_elem> held_range_;
  bool held_range_ends_in_missing_code_ = false;
  SpeculationGuard guard_;

  uint32_t cycle_threshold_ = 0;

  // What OpenCSD knows and does not tell.
  bool has_context_ = false;
  bool lost_ = true;
  bool returning_ = false;
  ReturnStack return_stack_;
  bool met_missing_code_ = false;
  bool in_exception_ = false;
  bool exception_at_branch_target_ = false;
  std::optional<uint64_t> exception_start_;
};

}  // namespace

std::unique_ptr<PeriodDecoder> make_opencsd_decoder(const PacketSyntax& syntax, BlockGraph& graph,
                                                    Flow& flow) {
  return std::make_unique<OpenCsdDecoder>(syntax, graph, flow);
}

const char* opencsd_version() { return ocsdVersion::vers_str(); }

}  // namespace sightline
