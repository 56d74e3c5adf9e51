#include "core/sources/coresight/opencsd_code.h"
// These need the types above.
#include <opencsd/etmv3/trc_pkt_decode_etmv3.h>
#include <opencsd/etmv3/trc_pkt_proc_etmv3.h>
#include <opencsd/ptm/trc_pkt_decode_ptm.h>
#include <opencsd/ptm/trc_pkt_proc_ptm.h>

#include <utility>

#include "core/sources/coresight/opencsd_config.h"
#include "core/sources/coresight/opencsd_packets.h"
#include "core/sources/coresight/trace_stream.h"
#include "core/sources/coresight/zeroed.h"

namespace sightline {
namespace {

/// As ETMv4 numbers it.
uint32_t exception_type(uint32_t number) {
  constexpr uint32_t kSecureCall = 2, kHypervisorCall = 3, kSystemCall = 10, kCall = 2;
  return number == kSecureCall || number == kHypervisorCall || number == kSystemCall ? kCall : number;
}

template <class Registers, class Config, class Processor, class Decoder, class Packet>
class Etm3Stream final : public TraceStream, public Zeroed, ITrcGenElemIn, IPktRawDataMon<Packet> {
 public:
  Etm3Stream(const TraceUnit& unit, BlockGraph& graph, Flow& flow) : flow_(flow), code_(graph, flow) {
    const auto registers = etm3_registers<Registers>(unit);
    const Config config(&registers);
    processor_.setProtocolConfig(&config);
    processor_.getPacketOutAttachPt()->attach(&decoder_);
    processor_.getRawPacketMonAttachPt()->attach(this);
    decoder_.setProtocolConfig(&config);
    decoder_.getTraceElemOutAttachPt()->attach(this);
    decoder_.getMemoryAccessAttachPt()->attach(&code_);
    decoder_.getInstrDecodeAttachPt()->attach(&code_);
  }

  void mark_span_end() override { wants_more_ = false; }
  bool wants_more() const override { return wants_more_; }

  void pump() override {
    for (uint32_t done = 0, used = 0; done < buffer_.size(); done += std::max(used, 1U)) {
      const auto left = static_cast<uint32_t>(buffer_.size()) - done;
      const auto index = static_cast<ocsd_trc_index_t>(dropped_ + done);
      if (processor_.TraceDataIn(OCSD_OP_DATA, index, left, buffer_.data() + done, &used) <=
          OCSD_RESP_ERR_CONT)
        continue;
      lose(GapKind::kCorrupt);
      reset();
    }
    constexpr uint64_t kLongestPacket = 64;
    flow_.bytes().written += static_cast<double>(buffer_.size());
    dropped_ += buffer_.size();
    offsets_.forget_before(dropped_ - std::min(dropped_, kLongestPacket));
    buffer_.clear();
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

  void finish(Pause reason) override {
    pump();
    processor_.TraceDataIn(OCSD_OP_EOT, 0, 0, nullptr, nullptr);
    flow_.stop(nullptr, reason);
    reset();
    wants_more_ = true;
    if (first_sync_)
      flow_.bytes().lost += static_cast<double>(dropped_ - std::min(dropped_, *first_sync_ + used_));
    flow_.bytes().decoded += static_cast<double>(used_);
    first_sync_.reset();
    offsets_.clear();
    dropped_ = used_ = 0;
  }

 private:
  void RawPacketDataMon(ocsd_datapath_op_t op, ocsd_trc_index_t index, const Packet* packet, uint32_t size,
                        const uint8_t* /*bytes*/) override {
    if (op != OCSD_OP_DATA) return;
    const PacketClass kind = class_of(*packet);
    if (kind == PacketClass::kUnsynced || kind == PacketClass::kInvalid) return;
    first_sync_ = first_sync_.value_or(index);
    used_ += size;
  }

  void reset() {
    is_running_ = false;
    processor_.TraceDataIn(OCSD_OP_RESET, 0, 0, nullptr, nullptr);
  }

  void lose(GapKind reason) {
    if (std::exchange(is_running_, false)) flow_.lose(reason);
  }

  void set_context(uint8_t exception_level) {
    is_running_ = true;
    context_.exception_level = exception_level;
    flow_.context(context_, nullptr);
  }

  /// These protocols do not trace the privilege, so the address tells.
  void enter(uint64_t address) {
    const uint8_t level = in_hypervisor_ ? 2 : flow_.is_kernel(address) ? 1 : 0;
    if (!is_running_ || level != context_.exception_level) set_context(level);
    flow_.reach(address);
  }

  ocsd_datapath_resp_t TraceElemIn(ocsd_trc_index_t index, uint8_t /*trace_id*/,
                                   const OcsdTraceElement& element) override {
    try {
      flow_.enter_packet(offsets_.at(index));
      take(element);
      flow_.leave_packet(nullptr);
    } catch (...) {  // OpenCSD would swallow it
      failure_ = std::current_exception();
    }
    return OCSD_RESP_CONT;
  }

  void take(const OcsdTraceElement& element) {
    switch (element.getType()) {
      case OCSD_GEN_TRC_ELEM_INSTR_RANGE:
        enter(element.st_addr);
        code_.run(element);
        last_end_ = element.en_addr;
        break;
      case OCSD_GEN_TRC_ELEM_ADDR_NACC:
        enter(element.st_addr);
        code_.miss(element.st_addr);
        break;
      case OCSD_GEN_TRC_ELEM_EXCEPTION:
        flow_.exception(exception_type(element.exception_number), std::nullopt,
                        element.excep_ret_addr != 0 ? element.en_addr : last_end_);
        break;
      case OCSD_GEN_TRC_ELEM_PE_CONTEXT:
        in_hypervisor_ = element.context.exception_level == ocsd_EL2;
        // 32-bit Linux keeps the address space's number in the low byte.
        if (element.context.ctxt_id_valid != 0) context_.context_id = element.context.context_id >> 8;
        set_context(context_.exception_level);
        break;
      case OCSD_GEN_TRC_ELEM_TRACE_ON:
        if (element.trace_on_reason == TRACE_ON_OVERFLOW) lose(GapKind::kOverflow);
        flow_.trace_on(nullptr);
        set_context(context_.exception_level);
        break;
      case OCSD_GEN_TRC_ELEM_NO_SYNC:
        lose(GapKind::kCorrupt);
        break;
      default:
        break;
    }
    if (element.has_cc != 0) flow_.cycles(element.cycle_count, 0);
  }

  Flow& flow_;
  OpenCsdCode code_;
  Processor processor_;
  Decoder decoder_;
  ContextPayload context_{.aarch64 = false};
  uint64_t last_end_ = 0, used_ = 0;
  std::optional<uint64_t> first_sync_;
  bool wants_more_ = true, is_running_ = false, in_hypervisor_ = false;
  std::exception_ptr failure_;
};

}  // namespace

std::unique_ptr<TraceStream> make_etm3_stream(const TraceUnit& unit, BlockGraph& graph, Flow& flow) {
  if (unit.is_ptm())
    return std::make_unique<
        Etm3Stream<ocsd_ptm_cfg, PtmConfig, TrcPktProcPtm, TrcPktDecodePtm, PtmTrcPacket>>(unit, graph, flow);
  return std::make_unique<
      Etm3Stream<ocsd_etmv3_cfg, EtmV3Config, TrcPktProcEtmV3, TrcPktDecodeEtmV3, EtmV3TrcPacket>>(
      unit, graph, flow);
}

}  // namespace sightline
