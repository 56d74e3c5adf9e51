#include "tests/core/support/stock_opencsd.h"

#include <opencsd/trc_gen_elem_types.h>
// These need the types above.
#include <common/trc_frame_deformatter.h>
#include <i_dec/trc_i_decode.h>
#include <opencsd/etmv4/trc_pkt_decode_etmv4i.h>
#include <opencsd/etmv4/trc_pkt_proc_etmv4.h>

#include <list>

#include "core/sources/coresight/opencsd_config.h"

namespace sightline::test {
namespace {

constexpr uint32_t kLongestBlock = 1000;

class Pipeline final : ITargetMemAccess, ITrcGenElemIn {
 public:
  Pipeline(const Machine& machine, const TraceUnit& unit, std::vector<Step>& path)
      : machine_(machine), path_(path) {
    const EtmV4Config config = opencsd_config(unit);
    processor.setProtocolConfig(&config);
    processor.getPacketOutAttachPt()->attach(&decoder_);
    // Or it would not say which instructions a source address has passed.
    decoder_.setComponentOpMode(ETE_OPFLG_PKTDEC_SRCADDR_N_ATOMS);
    decoder_.setProtocolConfig(&config);
    decoder_.getTraceElemOutAttachPt()->attach(this);
    decoder_.getMemoryAccessAttachPt()->attach(this);
    decoder_.getInstrDecodeAttachPt()->attach(&instructions_);
  }

  TrcPktProcEtmV4I processor;

 private:
  ocsd_err_t ReadTargetMemory(ocsd_vaddr_t address, uint8_t /*id*/, ocsd_mem_space_acc_t /*space*/,
                              uint32_t* size, uint8_t* out) override {
    *size = static_cast<uint32_t>(machine_.read(address, {out, *size}));
    return OCSD_OK;
  }

  void InvalidateMemAccCache(uint8_t /*id*/) override {}

  ocsd_datapath_resp_t TraceElemIn(ocsd_trc_index_t /*index*/, uint8_t /*id*/,
                                   const OcsdTraceElement& element) override {
    if (element.getType() != OCSD_GEN_TRC_ELEM_INSTR_RANGE) return OCSD_RESP_CONT;
    // Where an exception follows an indirect branch whose target was never traced, OpenCSD makes up a range
    // from behind that branch to the exception.
    const bool is_made_up = element.last_i_type == OCSD_INSTR_OTHER && element.st_addr == behind_indirect_ &&
                            element.num_instr_range > kLongestBlock;
    if (!is_made_up) extend(path_, {0, element.st_addr, element.en_addr});
    behind_indirect_ =
        element.last_i_type == OCSD_INSTR_BR_INDIRECT && element.last_instr_exec != 0 ? element.en_addr : 0;
    return OCSD_RESP_CONT;
  }

  const Machine& machine_;
  std::vector<Step>& path_;
  TrcPktDecodeEtmV4I decoder_;
  TrcIDecode instructions_;
  uint64_t behind_indirect_ = 0;
};

}  // namespace

Instruction decode_with_opencsd(uint32_t opcode, uint64_t address, bool waits_are_branches) {
  ocsd_instr_info info{};
  info.pe_type = {ARCH_AA64, profile_CortexA};
  info.isa = ocsd_isa_aarch64;
  info.instr_addr = address;
  info.opcode = opcode;
  info.wfi_wfe_branch = waits_are_branches ? 1 : 0;
  TrcIDecode().DecodeInstruction(&info);
  const auto kind = info.type == OCSD_INSTR_OTHER         ? Instruction::kPlain
                    : info.type == OCSD_INSTR_BR          ? Instruction::kDirect
                    : info.type == OCSD_INSTR_BR_INDIRECT ? Instruction::kIndirect
                                                          : Instruction::kBarrier;
  const bool returns = info.sub_type == OCSD_S_INSTR_V8_RET || info.sub_type == OCSD_S_INSTR_V8_ERET;
  return {kind, info.is_conditional != 0, info.is_link != 0, returns, info.branch_addr};
}

std::map<int32_t, std::vector<Step>> paths_by_opencsd(const Machine& machine, ByteView trace, bool framed) {
  std::map<int32_t, std::vector<Step>> paths;
  TraceFormatterFrameDecoder deformatter;
  deformatter.Init();
  deformatter.Configure(OCSD_DFRMTR_FRAME_MEM_ALIGN | OCSD_DFRMTR_RESET_ON_4X_FSYNC);
  std::list<Pipeline> pipelines;
  for (const TraceUnit& unit : machine.units) {
    Pipeline& pipeline = pipelines.emplace_back(machine, unit, paths[unit.cpu]);
    if (framed)
      deformatter.getIDStreamAttachPt(static_cast<uint8_t>(unit.trace_id))->attach(&pipeline.processor);
  }
  ITrcDataIn& input = framed ? static_cast<ITrcDataIn&>(deformatter) : pipelines.front().processor;
  uint32_t consumed = 0;
  input.TraceDataIn(OCSD_OP_DATA, 0, static_cast<uint32_t>(trace.size()), trace.data(), &consumed);
  input.TraceDataIn(OCSD_OP_EOT, 0, 0, nullptr, nullptr);
  std::erase_if(paths, [](const auto& path) { return path.second.empty(); });
  return paths;
}

}  // namespace sightline::test
