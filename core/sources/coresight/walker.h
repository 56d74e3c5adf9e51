// The walker is our fast decoder for ETMv4 and ETE trace of AArch64 code, from trace units that do not trace
// speculatively. It walks a graph of the program's blocks (runs of instructions that end in a branch): each
// atom of the trace says whether one branch was taken, and so picks an edge. It reports the path to a Flow,
// which feeds the analyses, and throws NeedsOpenCsd at anything that it does not handle. walker.cpp follows
// the atoms, and walker_packets.cpp reads the rarer packets. A period is the packets from one A-Sync packet
// to the next.

#pragma once

#include "core/sources/coresight/flow.h"
#include "core/sources/coresight/period_decoder.h"
#include "core/sources/coresight/return_stack.h"

namespace sightline {

class Walker final : public PeriodDecoder {
 public:
  Walker(const PacketSyntax& syntax, BlockGraph& graph, Flow& flow)
      : syntax_(syntax), graph_(graph), flow_(flow), has_return_stack_(syntax.unit().has_return_stack()) {}

  const uint8_t* decode(ByteView packets) override;
  void reset() override;

 private:
  /// What is known of where execution stands.
  enum class State : uint8_t {
    /// It is at `block_`, which the flow has entered.
    kInBlock,
    /// It is at `block_`, which has not been reported to the flow yet.
    kBeforeBlock,
    /// It is at `address_`.
    kAtAddress,
    /// It is after an indirect branch, whose target is the address on top of the return stack, unless an
    /// address packet follows.
    kReturning,
    /// It is unknown until the next address packet.
    kLost,
  };

  // In the following, `packet` is the packet to read, `next` the one after it, and `end` the end of them all.

  /// Consumes at least the atom packet at `packet`, and returns the first packet that it has not consumed.
  [[gnu::always_inline]] inline const uint8_t* decode_atoms(const uint8_t* packet, const uint8_t* end);

  /// This is the hot loop. It consumes each atom packet in one step, a stride (see stride_cache.h), and also
  /// the timestamps and addresses between them. It must begin in a block and at an atom packet. It returns
  /// the first packet that it has not consumed.
  template <bool kTracksCallStack>
  [[gnu::noinline]] const uint8_t* consume_strides(const uint8_t* packet, const uint8_t* end);
  /// Hardware writes a timestamp after most atom packets. This moves `packet` past one. It returns false if
  /// there is none, or if the thread has other mappings at the new time, which makes `block_` invalid.
  [[gnu::always_inline]] inline bool consume_timestamp(const uint8_t*& packet, const uint8_t* end);
  /// Moves `packet` past the address that follows an indirect branch, and returns its block if atoms follow.
  /// Otherwise it sets the state and returns null.
  [[gnu::always_inline]] inline Block* consume_branch_target(const uint8_t*& packet, const uint8_t* end);

  /// Follows `atoms` one at a time. The oldest is in bit 0, and one more set bit lies above the newest. It
  /// goes on with the atom packets from `packet` on, until another kind of packet comes or a packet's last
  /// atom is at an edge that must be reported. Returns the first packet that it has not consumed.
  const uint8_t* walk_atoms(uint32_t atoms, const uint8_t* packet, const uint8_t* end);
  /// Most edges are only counted. This follows one whose next block has not been looked up yet, or that must
  /// be reported to the flow, such as a call when stacks are wanted.
  [[gnu::always_inline]] inline void follow_reported_edge(Block& block, bool taken);

  /// Makes `block_` the block to which the next atom applies. Returns false if that cannot be known.
  bool ensure_in_block() { return state_ == State::kInBlock || enter_graph(); }
  bool enter_graph();
  /// Returns where execution stands, given that no address packet is going to say.
  std::optional<uint64_t> resolve_address();

  /// Keeps the position as an address and not as a block, because what is mapped there may change.
  void leave_graph() {
    if (state_ == State::kInBlock || state_ == State::kBeforeBlock) go_to(base_ + block_->offset);
  }

  void go_to(uint64_t address) {
    address_ = address;
    state_ = State::kAtAddress;
  }

  uint64_t read_address(const uint8_t* packet) {
    const PacketHeader& header = syntax_.header(*packet);
    if (header.is_thumb) throw NeedsOpenCsd();
    return history_.read(header.address_form, packet);
  }

  void decode_rare_packet(const uint8_t* packet, const uint8_t* next);
  void decode_context(const uint8_t* packet, const uint8_t* next);
  /// Reads on to the exception's address packet. Returns the packet after that, or null if there is none.
  const uint8_t* decode_exception(const uint8_t* packet, const uint8_t* next, const uint8_t* end);
  void take_exception(const ExceptionPayload& exception, uint64_t return_address);
  /// A Source Address packet says that the branch at `source` was taken, and that no branch between the
  /// current position and it was.
  void run_to_source_address(uint64_t source);
  void clear_return_stack();

  const PacketSyntax& syntax_;
  BlockGraph& graph_;
  Flow& flow_;
  bool has_return_stack_;

  State state_ = State::kLost;
  bool has_context_ = false;
  Block* block_ = nullptr;
  /// The block lies at the address `base_ + block_->offset`.
  uint64_t base_ = 0;
  uint64_t address_ = 0;
  AddressHistory history_;
  ReturnStack return_stack_;
  uint32_t cycle_threshold_ = 0;
};

}  // namespace sightline
