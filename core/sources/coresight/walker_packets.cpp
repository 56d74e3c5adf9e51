// How the walker, our fast decoder for CoreSight trace of AArch64 code, handles the rarer packets of ETMv4
// and ETE: Trace Info, Trace On, Context, Exception, Cycle Count and Source Address. walker.cpp has the
// frequent ones: addresses, timestamps, and atoms, each of which says whether one branch was taken. The
// results go to a Flow, which turns a CPU's path into threads, times, call stacks and counts.
//
// The walker remembers where execution stands either as a block (a sequence of instructions that ends in a
// branch), which lies at `base_ + block_->offset`, or as an address. `go_to` sets an address. `leave_graph`
// turns the block into an address, because other code may be mapped there next, and `ensure_in_block` does
// the reverse. `resolve_address` returns the current address, if it is known. In the state kLost it is not.
// In the state kReturning, an indirect branch has gone to the top entry of the hardware's stack of return
// addresses, unless an address packet follows.
//
// NeedsOpenCsd makes the caller decode the trace again with the OpenCSD library. `next` is the packet after
// `packet`.

#include "core/sources/coresight/walker.h"

namespace sightline {

void Walker::decode_rare_packet(const uint8_t* packet, const uint8_t* next) {
  switch (syntax_.header(*packet).kind) {
    case PacketKind::kTraceInfo:
      // Address packets are compressed against this history of addresses.
      history_ = {};
      clear_return_stack();
      cycle_threshold_ = PacketSyntax::cycle_threshold(packet, next);
      flow_.clock().on_trace_info();
      break;
    case PacketKind::kTraceOn:
      clear_return_stack();
      flow_.on_trace_on(next);
      leave_graph();
      break;
    case PacketKind::kAddressWithContext:
      go_to(read_address(packet));
      decode_context(packet, next);
      flow_.on_address(address_);
      break;
    case PacketKind::kContext:
      decode_context(packet, next);
      break;
    case PacketKind::kCycleCount:
      // The packet has only the cycles above the threshold that the last Trace Info packet gave.
      if (const auto excess = syntax_.cycles_above_threshold(packet, next)) {
        flow_.on_cycles(cycle_threshold_ + *excess, cycle_threshold_);
      }
      break;
    case PacketKind::kSourceAddress:
      run_to_source_address(read_address(packet));
      break;
    case PacketKind::kExtension:
    case PacketKind::kIgnored:
      break;
    // What remains are Q, transaction and speculation packets.
    default:
      throw NeedsOpenCsd();
  }
}

void Walker::decode_context(const uint8_t* packet, const uint8_t* next) {
  const std::optional<ContextPayload> context = syntax_.context(packet);
  if (!context) return;
  if (!context->aarch64) throw NeedsOpenCsd();
  has_context_ = true;
  flow_.on_context(*context, next);
  leave_graph();
}

/// Reads on to the exception's address packet. Returns the packet after it, or null if the address is
/// missing.
const uint8_t* Walker::decode_exception(const uint8_t* packet, const uint8_t* next, const uint8_t* end) {
  const ExceptionPayload exception = syntax_.exception(packet);
  // Only ETE's reset and transaction failure have no address.
  if (!exception.has_address) throw NeedsOpenCsd();
  // Only context packets may come between an exception and its address.
  while (next < end) {
    packet = next;
    const size_t size = syntax_.whole_size(packet, end);
    if (size == 0) break;
    next = packet + size;
    const PacketKind kind = syntax_.header(*packet).kind;
    if (has_context(kind)) decode_context(packet, next);
    if (has_target_address(kind)) {
      report_exception(exception, read_address(packet));
      return next;
    }
    if (kind != PacketKind::kContext) break;
  }
  return nullptr;
}

void Walker::report_exception(const ExceptionPayload& exception, uint64_t return_address) {
  if (exception.at_branch_target) {
    // The exception came just as the last branch reached its target, so the return address is that target.
    if (state_ == State::kReturning) return_stack_.pop();
    go_to(return_address);
    flow_.on_address(return_address);
  }
  const std::optional<uint64_t> start = resolve_address();
  flow_.on_exception(exception.type, start, return_address);
  // The Flow has counted the instructions from `start` up to the return address, so execution stands there.
  // If `start` is unknown, the walker stays in the state kLost.
  if (start) go_to(return_address);
}

/// A Source Address packet says that the branch at `source` was taken, and that no branch between the current
/// address and `source` was taken.
void Walker::run_to_source_address(uint64_t source) {
  if (has_return_stack_) throw NeedsOpenCsd();
  const std::optional<uint64_t> start = resolve_address();
  // If the path to the source cannot be followed, only the branch itself is counted.
  if (!start || *start > source) go_to(source);

  // The packet stands for an N (not taken) atom for each branch before the source, and then an E (taken)
  // atom. `walk_atoms` expects the atom in bit 0, and a set bit above it that marks the end.
  constexpr uint32_t kOneNAtom = etm::kNoAtomsLeft << 1;
  constexpr uint32_t kOneEAtom = kOneNAtom | 1;
  while (ensure_in_block()) {
    const bool is_source_block = source < base_ + block_->offset + block_->size;
    walk_atoms(is_source_block ? kOneEAtom : kOneNAtom, /*packet=*/nullptr, /*end=*/nullptr);
    if (is_source_block) break;
  }
}

void Walker::clear_return_stack() {
  return_stack_.clear();
  if (state_ == State::kReturning) state_ = State::kLost;
}

}  // namespace sightline
