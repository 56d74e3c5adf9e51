// The second stage of decoding ETMv4 and ETE trace with the OpenCSD library. The first stage,
// opencsd_decoder.cpp, passes it checked packets. This class drives the library's packet decoder, which turns
// packets into elements such as ranges of instructions. It reports the elements to a Flow, which turns one
// CPU's path into threads, times, call stacks and counts.
//
// The class mirrors the state that OpenCSD keeps private, in order to work around the library's faults and to
// give the same results as our own faster decoder. Missing code is code whose binary is not available. An
// atom says whether one branch was taken.

#pragma once

#include "core/sources/coresight/opencsd_code.h"
// This needs the types that the header above declares.
#include <opencsd/etmv4/trc_pkt_decode_etmv4i.h>

#include "core/sources/coresight/return_stack.h"

namespace sightline {

/// An OpenCsdPath must be a member of a ZeroInitialized object, because OpenCSD's constructors leave members
/// unset.
class OpenCsdPath final : ITrcGenElemIn {
 public:
  using Packet = EtmV4ITrcPacket;

  OpenCsdPath(const TraceUnit& unit, BlockGraph& graph, Flow& flow);

  /// Decodes a packet that ends at `next`. Returns false if OpenCSD finds an error.
  bool decode(const Packet& packet, PacketKind kind, const uint8_t* next);
  void reset();

  /// Whether the last packets were an exception whose address packet has not come yet.
  bool awaits_exception_address() const { return in_exception_; }

 private:
  // These handle packets on their way into OpenCSD. Each `send` returns false if OpenCSD finds an error.
  bool send(const Packet& packet);
  bool send_atom_by_atom(const Packet& packet);
  bool send_exception_address(const Packet& packet);
  void report_context(const ContextPayload& context);
  void report_address(uint64_t address);
  /// Pops the return stack if the last branch was indirect and no address packet has followed it.
  void resolve_return();
  void clear_mirrored_return_stack();
  /// Clears our copy of the return stack, and OpenCSD's copy.
  void clear_both_return_stacks();

  // These handle the elements that come out of OpenCSD.
  ocsd_datapath_resp_t TraceElemIn(ocsd_trc_index_t index, uint8_t trace_id,
                                   const OcsdTraceElement& element) override;
  /// Returns true if the element is kept for later (see `deferred_range_`), and so must not be reported now.
  bool try_defer(const OcsdTraceElement& element);
  void report_deferred_range();
  void report_range(const ocsd_generic_trace_elem& range);
  void report_missing_code(uint64_t address);

  /// Whether OpenCSD would read code without a context, or from an address that is out of date.
  bool lacks_start() const { return !has_context_ || (in_exception_ && is_lost_); }

  Flow& flow_;
  OpenCsdCode code_;
  TrcPktDecodeEtmV4I decoder_;
  /// Whether the hardware traces instructions that it may cancel later.
  bool is_speculative_;
  bool has_return_stack_;
  /// The end of the packet that is being decoded.
  const uint8_t* next_ = nullptr;

  /// An AArch32 range that OpenCSD may have followed past the return address of an exception. It is reported
  /// once the exception's element has shown where the range must end.
  std::optional<ocsd_generic_trace_elem> deferred_range_;
  bool deferred_range_ends_in_missing_code_ = false;

  // The rest mirrors the state of OpenCSD.
  bool has_context_ = false;
  /// Whether the address is unknown until the next address packet.
  bool is_lost_ = true;
  /// Whether the last branch was indirect, and went to the top of `return_stack_` unless an address follows.
  bool is_returning_ = false;
  /// A copy of the hardware's optional stack of return addresses, which saves the address packets of returns.
  ReturnStack return_stack_;
  /// Whether the current packet has led into missing code.
  bool met_missing_code_ = false;
  bool in_exception_ = false;
  /// Whether the exception's return address is also the target of the last branch.
  bool exception_at_branch_target_ = false;
  /// Where execution stood before the instructions that led up to the exception.
  std::optional<uint64_t> exception_start_;
};

}  // namespace sightline
