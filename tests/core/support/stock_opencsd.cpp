// Wires up the OpenCSD library's own pipeline (deformatter, packet processor, packet decoder) to decode
// CoreSight trace of a test's pretend machine. Tests compare our decoder's path with the one that this finds.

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

/// No run of instructions without a branch in the tests' code is longer than this.
constexpr uint32_t kMaxBlockInstructions = 1000;

Instruction::Kind to_kind(ocsd_instr_type type) {
  switch (type) {
    case OCSD_INSTR_OTHER:
      return Instruction::kPlain;
    case OCSD_INSTR_BR:
      return Instruction::kDirect;
    case OCSD_INSTR_BR_INDIRECT:
      return Instruction::kIndirect;
    default:
      return Instruction::kBarrier;
  }
}

/// Decodes one CPU's bytes, which go into `processor`, and appends to `path`.
class Pipeline final : ITargetMemAccess, ITrcGenElemIn {
 public:
  Pipeline(const Machine& machine, const TraceUnit& unit, Path& path) : machine_(machine), path_(path) {
    const EtmV4Config config = opencsd_config(unit);
    processor.setProtocolConfig(&config);
    processor.getPacketOutAttachPt()->attach(&decoder_);
    // Without this mode, OpenCSD would not say which instructions ran before a Source Address packet.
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
    const bool is_made_up = element.last_i_type == OCSD_INSTR_OTHER &&
                            element.st_addr == after_indirect_branch_ &&
                            element.num_instr_range > kMaxBlockInstructions;
    if (!is_made_up) extend(path_, {0, element.st_addr, element.en_addr});
    const bool took_indirect_branch =
        element.last_i_type == OCSD_INSTR_BR_INDIRECT && element.last_instr_exec != 0;
    after_indirect_branch_ = took_indirect_branch ? element.en_addr : 0;
    return OCSD_RESP_CONT;
  }

  const Machine& machine_;
  Path& path_;
  TrcPktDecodeEtmV4I decoder_;
  TrcIDecode instructions_;
  /// The end of the last range if that took an indirect branch, and otherwise zero.
  uint64_t after_indirect_branch_ = 0;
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
  const bool returns = info.sub_type == OCSD_S_INSTR_V8_RET || info.sub_type == OCSD_S_INSTR_V8_ERET;
  return {.kind = to_kind(info.type),
          .conditional = info.is_conditional != 0,
          .links = info.is_link != 0,
          .returns = returns,
          .target = info.branch_addr};
}

std::map<int32_t, Path> paths_by_opencsd(const Machine& machine, ByteView trace, bool framed) {
  std::map<int32_t, Path> paths;
  TraceFormatterFrameDecoder deformatter;
  deformatter.Init();
  deformatter.Configure(OCSD_DFRMTR_FRAME_MEM_ALIGN | OCSD_DFRMTR_RESET_ON_4X_FSYNC);
  std::list<Pipeline> pipelines;
  for (const TraceUnit& unit : machine.units) {
    Pipeline& pipeline = pipelines.emplace_back(machine, unit, paths[unit.cpu]);
    const auto trace_id = static_cast<uint8_t>(unit.trace_id);
    if (framed) deformatter.getIDStreamAttachPt(trace_id)->attach(&pipeline.processor);
  }
  ITrcDataIn& input = framed ? static_cast<ITrcDataIn&>(deformatter) : pipelines.front().processor;
  uint32_t consumed = 0;
  input.TraceDataIn(OCSD_OP_DATA, 0, static_cast<uint32_t>(trace.size()), trace.data(), &consumed);
  input.TraceDataIn(OCSD_OP_EOT, 0, 0, nullptr, nullptr);
  std::erase_if(paths, [](const auto& path) { return path.second.empty(); });
  return paths;
}

}  // namespace sightline::test
