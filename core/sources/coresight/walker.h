// The walker is our fast decoder for ETMv4 and ETE trace of AArch64 code, from hardware that does not trace
// speculatively. Etm4Stream gives it one CPU's packets, a period (from one A-Sync packet to the next) at a
// time. It walks a graph of the program's blocks, which are sequences of instructions that end in a branch.
// Each atom of the trace says whether one branch was taken, and so picks an edge. The walker reports the path
// to a Flow, which turns it into threads, times, call stacks and counts.
//
// At anything that it does not handle, the walker throws NeedsOpenCsd, and the trace is decoded again with
// the OpenCSD library. walker.cpp follows the atoms, and walker_packets.cpp reads the rarer packets.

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
    /// Execution is at `block_`, which has been reported to the Flow.
    kInBlock,
    /// Execution is at `block_`, which has not been reported to the Flow yet.
    kBeforeBlock,
    /// Execution is at `address_`, whose block has not been looked up yet.
    kAtAddress,
    /// An indirect branch has been taken. Unless an address packet follows, it went to the top entry of
    /// `return_stack_`.
    kReturning,
    /// Nothing is known until the next address packet.
    kLost,
  };

  // In the following, `packet` is the packet to read, `next` the one after it, and `end` the end of them all.

  /// Consumes at least the atom packet at `packet`, and returns the first packet that it has not consumed.
  [[gnu::always_inline]] inline const uint8_t* decode_atoms(const uint8_t* packet, const uint8_t* end);

  /// This is the hot loop. It consumes each atom packet in one cached step, called a stride, and also the
  /// timestamps and addresses between atom packets. It must begin in a block and at an atom packet. It
  /// returns the first packet that it has not consumed.
  template <bool kTracksCallStack>
  [[gnu::noinline]] const uint8_t* consume_strides(const uint8_t* packet, const uint8_t* end);
  /// Moves `packet` past a timestamp, which hardware writes after most atom packets. Returns false if there
  /// is none that is certain to be whole, or if the thread has other mappings at the new time.
  [[gnu::always_inline]] inline bool consume_timestamp(const uint8_t*& packet, const uint8_t* end);
  /// Moves `packet` past the address that follows an indirect branch, and returns the block at that address
  /// if atoms follow. In any other case it sets the state and returns null.
  [[gnu::always_inline]] inline Block* consume_branch_target(const uint8_t*& packet, const uint8_t* end);

  /// Follows `atoms` one at a time. The oldest is in bit 0, with 1 for taken, and a set bit above the newest
  /// marks the end. It goes on with the atom packets from `packet` on, until another kind of packet comes or
  /// a packet's last atom is at an edge that must be reported. Returns the first packet that it has not
  /// consumed.
  const uint8_t* walk_atoms(uint32_t atoms, const uint8_t* packet, const uint8_t* end);
  /// Most edges are only counted. This follows an edge whose next block has not been looked up yet, or that
  /// must be reported to the Flow, such as a call when stacks are wanted.
  [[gnu::always_inline]] inline void follow_reported_edge(Block& block, bool taken);

  /// Makes `block_` the block to which the next atom applies. Returns false if that cannot be known.
  bool ensure_in_block() { return state_ == State::kInBlock || enter_graph(); }
  /// The slow path of `ensure_in_block`, with the same result.
  bool enter_graph();
  /// Returns where execution stands, or nothing if that is unknown. It is called once it is clear that no
  /// address packet follows the last branch, so it pops the return stack in the state kReturning.
  std::optional<uint64_t> resolve_address();

  /// Remembers where execution stands as an address and not as a block, because the mappings may change.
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
  /// Reads on to the exception's address packet. Returns the packet after it, or null if the address is
  /// missing.
  const uint8_t* decode_exception(const uint8_t* packet, const uint8_t* next, const uint8_t* end);
  void report_exception(const ExceptionPayload& exception, uint64_t return_address);
  /// A Source Address packet says that the branch at `source` was taken, and that no branch between the
  /// current address and `source` was taken.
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
  /// The last addresses, against which address packets are compressed.
  AddressHistory history_;
  /// A copy of the hardware's optional stack of return addresses, which saves the address packets of returns.
  ReturnStack return_stack_;
  /// The number to add to each cycle count, from the last Trace Info packet.
  uint32_t cycle_threshold_ = 0;
};

}  // namespace sightline
