// Sends ETMv4 and ETE packets, which opencsd_decoder.cpp has checked, into the OpenCSD library's packet
// decoder. It reports the elements that come out (ranges of instructions, exceptions, missing code) to a
// Flow, which turns a CPU's path into threads, call stacks and counts. Missing code is code whose binary is
// not available. An atom says whether one branch was taken. A gap is a part of the trace that could not be
// decoded. `next` points to the packet after the current one, from where the Flow reads ahead for a
// timestamp.
//
// Most of the file works around cases in which OpenCSD would lose trace or invent instructions. For that
// purpose it mirrors state that OpenCSD keeps private:
// - `is_lost_`: the address is unknown until the next address packet.
// - `in_exception_`: an Exception packet still awaits its address packet.
// - `return_stack_`: the hardware's optional stack of return addresses. An indirect branch that goes to the
//   top entry has no address packet.
// - `is_returning_`: the last branch went to that top entry, unless an address packet follows.
// - `lacks_start()`: the context or the address is unknown, so the program's code is hidden from OpenCSD.

#include "core/sources/coresight/opencsd_path.h"

#include <utility>

#include "core/sources/coresight/opencsd_config.h"

namespace sightline {
namespace {

/// Converts the context of a packet.
ContextPayload to_payload(const etmv4_context_t& context) {
  return {.exception_level = static_cast<uint8_t>(context.EL),
          .aarch64 = context.SF != 0,
          .vmid = context.updated_v != 0 ? std::optional(context.VMID) : std::nullopt,
          .context_id = context.updated_c != 0 ? std::optional(context.ctxtID) : std::nullopt};
}

/// Converts the context of an element.
ContextPayload to_payload(const ocsd_pe_context& context) {
  return {.exception_level = static_cast<uint8_t>(context.exception_level),
          .aarch64 = context.bits64 != 0,
          .vmid = context.vmid_valid != 0 ? std::optional(context.vmid) : std::nullopt,
          .context_id = context.ctxt_id_valid != 0 ? std::optional(context.context_id) : std::nullopt};
}

}  // namespace

OpenCsdPath::OpenCsdPath(const TraceUnit& unit, BlockGraph& graph, Flow& flow)
    : flow_(flow),
      code_(graph, flow),
      is_speculative_(unit.is_speculative()),
      has_return_stack_(unit.has_return_stack()) {
  const EtmV4Config config = opencsd_config(unit);
  // The first flag splits the range of a Source Address packet at each branch that was not taken. The second
  // makes OpenCSD halt at an error: it would otherwise reset itself, and read an element that it has freed.
  decoder_.setComponentOpMode(ETE_OPFLG_PKTDEC_SRCADDR_N_ATOMS | OCSD_OPFLG_PKTDEC_HALT_BAD_PKTS);
  decoder_.setProtocolConfig(&config);
  decoder_.getTraceElemOutAttachPt()->attach(this);
  decoder_.getMemoryAccessAttachPt()->attach(&code_);
  decoder_.getInstrDecodeAttachPt()->attach(&code_);
}

void OpenCsdPath::reset() {
  decoder_.PacketDataIn(OCSD_OP_RESET, /*index_sop=*/0, nullptr);
  is_lost_ = true;
  has_context_ = false;
  in_exception_ = false;
  clear_mirrored_return_stack();
}

/// Returns false if OpenCSD finds an error, as do the `send` functions.
bool OpenCsdPath::decode(const Packet& packet, PacketKind kind, const uint8_t* next) {
  next_ = next;
  // Speculative packets may yet be cancelled, so the Flow is told only of the elements that come out.
  if (is_speculative_) return send(packet);

  if (kind == PacketKind::kTraceOn) flow_.on_trace_on(next_);
  if (kind == PacketKind::kTraceOn || kind == PacketKind::kTraceInfo) clear_mirrored_return_stack();
  if (packet.getContext().updated != 0) report_context(to_payload(packet.getContext()));
  if (kind == PacketKind::kAtoms && has_return_stack_) return send_atom_by_atom(packet);
  if (has_target_address(kind)) {
    if (in_exception_) return send_exception_address(packet);
    report_address(packet.getAddrVal());
  }
  if (packet.type == ETM4_PKT_I_EXCEPT) {
    // This value of the packet's bits E1:E0 says that its address is also the target of the last branch.
    constexpr unsigned kAddressIsBranchTarget = 0b10;
    in_exception_ = true;
    exception_at_branch_target_ = packet.exception_info.addr_interp == kAddressIsBranchTarget;
  }
  return send(packet);
}

bool OpenCsdPath::send(const Packet& packet) {
  code_.set_hidden(!is_speculative_ && lacks_start());
  // The responses up to WARN_CONT mean that OpenCSD has accepted the packet.
  const bool succeeded = decoder_.PacketDataIn(OCSD_OP_DATA, /*index_sop=*/0, &packet) <= OCSD_RESP_WARN_CONT;
  report_deferred_range();
  // Calls and returns in missing code change the hardware's return stack without our seeing them, so both our
  // copy of the stack and OpenCSD's are stale.
  if (met_missing_code_) {
    met_missing_code_ = false;
    if (!in_exception_) clear_both_return_stacks();
  }
  return succeeded;
}

/// Any atom may be a return, so the return stack has to be checked before each atom of the packet.
bool OpenCsdPath::send_atom_by_atom(const Packet& packet) {
  const ocsd_pkt_atom& atoms = packet.getAtom();
  Packet single = packet;
  for (unsigned index = 0; index < atoms.num; ++index) {
    resolve_return();
    single.setAtomPacket(ATOM_PATTERN, bits(atoms.En_bits, index, index), /*num=*/1);
    if (!send(single)) return false;
  }
  return true;
}

bool OpenCsdPath::send_exception_address(const Packet& packet) {
  if (exception_at_branch_target_) {
    // The hardware has popped its return stack for that branch, although this packet gives the target too.
    if (is_returning_ && !return_stack_.pop()) clear_both_return_stacks();
    report_address(packet.getAddrVal());
  }
  resolve_return();
  const bool succeeded = send(packet);
  in_exception_ = false;
  return succeeded;
}

void OpenCsdPath::report_context(const ContextPayload& context) {
  has_context_ = true;
  flow_.on_context(context, next_);
}

void OpenCsdPath::report_address(uint64_t address) {
  is_lost_ = false;
  is_returning_ = false;
  flow_.on_address(address);
}

/// Pops the return stack for an indirect branch that no address has followed. This also keeps OpenCSD from
/// popping an empty stack, after which OpenCSD would skip all trace up to the next A-Sync packet.
void OpenCsdPath::resolve_return() {
  if (!is_returning_) return;
  is_returning_ = false;
  is_lost_ = !return_stack_.pop();
  if (!is_lost_) return;
  flow_.on_gap(GapKind::kNoPath);
  clear_both_return_stacks();
}

void OpenCsdPath::clear_mirrored_return_stack() {
  return_stack_.clear();
  is_returning_ = false;
}

/// Clears our copy of the return stack, and OpenCSD's copy.
void OpenCsdPath::clear_both_return_stacks() {
  clear_mirrored_return_stack();
  // A Trace Info packet makes OpenCSD clear its copy.
  Packet trace_info;
  trace_info.setType(ETM4_PKT_I_TRACE_INFO);
  decoder_.PacketDataIn(OCSD_OP_DATA, /*index_sop=*/0, &trace_info);
}

/// OpenCSD calls this for each element, while `send` is running.
ocsd_datapath_resp_t OpenCsdPath::TraceElemIn(ocsd_trc_index_t /*index*/, uint8_t /*trace_id*/,
                                              const OcsdTraceElement& element) {
  if (try_defer(element)) return OCSD_RESP_CONT;
  switch (element.getType()) {
    case OCSD_GEN_TRC_ELEM_INSTR_RANGE:
      report_range(element);
      break;
    // NACC means "not accessible", which is missing code.
    case OCSD_GEN_TRC_ELEM_ADDR_NACC:
      report_missing_code(element.st_addr);
      break;
    case OCSD_GEN_TRC_ELEM_EXCEPTION:
      flow_.on_exception(element.exception_number, exception_start_, element.en_addr);
      exception_start_.reset();
      break;
    // This comes from a Q packet, which gives the next address but not the path to it.
    case OCSD_GEN_TRC_ELEM_I_RANGE_NOPATH:
      flow_.on_gap(GapKind::kNoPath);
      is_lost_ = false;
      break;
    case OCSD_GEN_TRC_ELEM_PE_CONTEXT:
      if (is_speculative_) report_context(to_payload(element.context));
      break;
    case OCSD_GEN_TRC_ELEM_TRACE_ON:
      if (is_speculative_) flow_.on_trace_on(next_);
      break;
    default:
      break;
  }
  return OCSD_RESP_CONT;
}

/// OpenCSD walks towards an exception's return address until an instruction ends exactly there. If the
/// address lies inside an AArch32 instruction, OpenCSD overruns: it walks on to the end of the code and
/// reports missing code. So such a range is reported only once the exception's element shows whether the
/// range is too long. Returns true if `element` has been deferred in this way, and false if the caller must
/// report it now.
bool OpenCsdPath::try_defer(const OcsdTraceElement& element) {
  const ocsd_gen_trc_elem_t type = element.getType();
  if (type == OCSD_GEN_TRC_ELEM_ADDR_NACC && deferred_range_ && !deferred_range_ends_in_missing_code_ &&
      element.st_addr == deferred_range_->en_addr) {
    deferred_range_ends_in_missing_code_ = true;
    return true;
  }

  const bool has_overrun =
      type == OCSD_GEN_TRC_ELEM_EXCEPTION && deferred_range_ && deferred_range_ends_in_missing_code_ &&
      element.en_addr >= deferred_range_->st_addr && element.en_addr < deferred_range_->en_addr;
  if (has_overrun) {
    code_.cut_before(*deferred_range_, element.en_addr);
    deferred_range_ends_in_missing_code_ = false;
  }
  report_deferred_range();
  if (has_overrun) flow_.on_gap(GapKind::kCodeMismatch, flow_.locate(element.en_addr).region->image_id);

  // In speculative trace, `decode` does not keep `in_exception_`, so any range may lead up to an exception.
  const bool can_overrun = type == OCSD_GEN_TRC_ELEM_INSTR_RANGE && element.isa != ocsd_isa_aarch64 &&
                           (in_exception_ || is_speculative_);
  if (can_overrun) deferred_range_ = element;
  return can_overrun;
}

void OpenCsdPath::report_deferred_range() {
  if (!deferred_range_) return;
  const ocsd_generic_trace_elem range = *deferred_range_;
  deferred_range_.reset();
  report_range(range);
  if (deferred_range_ends_in_missing_code_) {
    deferred_range_ends_in_missing_code_ = false;
    report_missing_code(range.en_addr);
  }
}

void OpenCsdPath::report_range(const ocsd_generic_trace_elem& range) {
  if (in_exception_ && range.isa == ocsd_isa_aarch64) {
    // The Flow counts the instructions up to the exception itself, and checks that none is a branch.
    exception_start_ = range.st_addr;
    return;
  }
  if (!has_context_) return;
  const BlockExit exit = code_.report_range(range);
  // A range that an exception has cut short ends in no branch.
  if (in_exception_) return;
  const bool taken = range.last_instr_exec != 0;
  if (taken && (exit == BlockExit::kCall || exit == BlockExit::kIndirectCall))
    return_stack_.push(range.en_addr);
  // The target of an indirect branch comes from the next address packet, or else from the return stack.
  is_lost_ = taken && range.last_i_type == OCSD_INSTR_BR_INDIRECT;
  is_returning_ = is_lost_ && has_return_stack_;
}

void OpenCsdPath::report_missing_code(uint64_t address) {
  // `send` hides the code in this state, so a failed read does not show that a binary is missing.
  if (lacks_start()) return;
  if (!in_exception_) {
    code_.report_missing_code(address);
  } else if (!exception_start_) {
    // The Flow finds the missing code itself, when it counts the instructions up to the exception.
    exception_start_ = address;
  }
  is_lost_ = true;
  met_missing_code_ = true;
}

}  // namespace sightline
