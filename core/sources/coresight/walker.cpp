// The fast decoder, for AArch64 trace without speculation: an atom is one step along an edge of the block
// graph, and a packet of them one stride.
#include "core/sources/coresight/period_decoder.h"
#include "core/sources/coresight/return_stack.h"

namespace sightline {
namespace {

class Walker final : public PeriodDecoder {
 public:
  Walker(const PacketSyntax& syntax, BlockGraph& graph, Flow& flow)
      : syntax_(syntax), graph_(graph), flow_(flow), has_return_stack_(syntax.unit().has_return_stack()) {}

  const uint8_t* decode(ByteView packets) override {
    const uint8_t* packet = packets.data();
    const uint8_t* const end = packet + packets.size();
    while (packet < end) {
      const PacketHeader& header = syntax_.header(*packet);
      if (header.atoms != 0) {
        if (!flow_.takes_strides()) {
          packet = walk(header.atoms, packet + 1, end);
        } else if (state_ != State::kRunning && !enter_graph()) {
          ++packet;
        } else {
          packet = flow_.follows_stack() ? stride<true>(packet, end) : stride<false>(packet, end);
        }
        continue;
      }
      const uint8_t* next = packet + syntax_.whole_size(packet, end);
      if (next == packet) break;
      if (header.kind == PacketKind::kAddress) {
        go_to(read_address(packet));
        flow_.reach(address_);
      } else if (header.kind == PacketKind::kTimestamp) {
        if (flow_.timestamp(PacketSyntax::timestamp(packet, flow_.clock().ticks()), next)) leave_graph();
      } else if (header.kind != PacketKind::kException) {
        other_packet(packet, next);
      } else if (next = exception(packet, next, end); next == nullptr) {
        break;
      }
      packet = next;
    }
    return packet;
  }

  void reset() override {
    state_ = State::kLost;
    has_context_ = false;
    return_stack_.clear();
  }

 private:
  static constexpr ptrdiff_t kLongestAddress = 9, kLongestTimestamp = 10;

  enum class State : uint8_t {
    kRunning,    ///< at `block_`
    kLinked,     ///< at `block_`, of which the flow has not heard yet
    kAtAddress,  ///< at `address_`
    kReturning,  ///< after an indirect branch: at the top of the return stack, unless an address follows
    kLost,
  };

  static bool has_atoms(const uint8_t* packet, const uint8_t* end) {
    return packet < end && *packet >= Strides::kFirstHeader;
  }

  /// The hot loop: atom packets a stride at a time, and the addresses that indirect branches lead to. It
  /// begins while running, at an atom packet, and returns the first packet that it leaves to `decode`.
  template <bool kFollowsStack>
  [[gnu::noinline]] const uint8_t* stride(const uint8_t* packet, const uint8_t* end) {
    Strides& strides = graph_.strides();
    const uint64_t weight = flow_.weight();
    for (Block* block = block_;;) {
      const uint32_t atoms = syntax_.header(*packet).atoms;
      Stride* const stride = strides.find(*block, *packet++, atoms);
      if (stride == nullptr || (kFollowsStack && stride->spans_functions)) [[unlikely]] {
        block_ = block;
        return walk(atoms, packet, packet);
      }
      stride->count += weight;
      if constexpr (kFollowsStack) {
        for (const Stride::Move& move : std::span(strides.moves_of(*stride), stride->moves))
          flow_.move_within(move);
        flow_.leave_by(stride->transfer);
      }
      flow_.add_executed(stride->instructions);
      if (stride->next != nullptr) {
        block = stride->next;
        const bool moves = kFollowsStack && stride->moves_stack;
        if (!has_atoms(packet, end)) {
          block_ = block;
          state_ = moves ? State::kLinked : State::kRunning;
          if (!pass_timestamp(packet, end) || !has_atoms(packet, end)) return packet;
          state_ = State::kRunning;
        }
        if (!moves) continue;
      } else if (block = follow_address(packet, end); block == nullptr) {
        return packet;
      }
      if constexpr (kFollowsStack) flow_.move_stack(block->target);
    }
  }

  /// Hardware writes one after most atom packets. Returns whether there was one, and the graph still holds.
  [[gnu::always_inline]] bool pass_timestamp(const uint8_t*& packet, const uint8_t* end) {
    if (end - packet <= kLongestTimestamp || *packet != PacketSyntax::kPlainTimestamp) return false;
    const uint64_t ticks = PacketSyntax::timestamp(packet, flow_.clock().ticks());
    packet += 1 + PacketSyntax::timestamp_size(packet + 1);
    if (!flow_.timestamp(ticks, packet)) return true;
    leave_graph();
    return false;
  }

  /// After an indirect branch. Returns the block that an address leads to, if atoms follow. Else it sets the
  /// state.
  [[gnu::always_inline]] Block* follow_address(const uint8_t*& packet, const uint8_t* end) {
    const PacketHeader& header = syntax_.header(*packet);
    if (end - packet <= kLongestAddress || header.kind != PacketKind::kAddress || header.thumb) {
      state_ = State::kLost;
      return nullptr;
    }
    const uint64_t address = history_.read(header.address, packet);
    packet += PacketSyntax::address_size(header, packet);
    if (*packet >= Strides::kFirstHeader) {
      const Location at = flow_.locate(address);
      Block& block = graph_.block_at(*at.region, address - at.base);
      base_ = at.base;
      if (block.ends_in_atom()) return &block;
    }
    go_to(address);
    return nullptr;
  }

  /// Follows `atoms` and the atom packets from `packet` on. Returns the first other packet.
  const uint8_t* walk(uint32_t atoms, const uint8_t* packet, const uint8_t* end) {
    const uint8_t detours = flow_.detours();
    while (state_ == State::kRunning || enter_graph()) {
      Block* block = block_;
      const uint64_t weight = flow_.weight();
      uint64_t executed = 0;
      bool taken = false;
      for (;;) {
        taken = (atoms & 1) != 0;
        atoms >>= 1;
        block->hits[taken] += weight;
        executed += block->instructions;
        if ((block->detours[taken] & detours) != 0) break;
        block = block->next[taken];
        if (atoms != 1) continue;
        if (packet == end || (atoms = syntax_.header(*packet).atoms) == 0) {
          flow_.add_executed(executed);
          block_ = block;
          return packet;
        }
        ++packet;
      }
      flow_.add_executed(executed);
      take_detour(*block, taken);
      if (atoms == 1) break;
    }
    return packet;
  }

  void take_detour(Block& block, bool taken) {
    flow_.leave(block, taken);
    const uint64_t end = base_ + block.offset + block.size;
    if (taken && has_return_stack_ && block.links()) return_stack_.push(end);
    if (taken && block.is_indirect()) {
      state_ = has_return_stack_ ? State::kReturning : State::kLost;
      return;
    }
    if (block.next[taken] == nullptr) graph_.link(block, taken);
    block_ = block.next[taken];
    if (block_ != nullptr) {
      state_ = State::kLinked;
    } else {
      go_to(end + static_cast<uint64_t>(int64_t{taken ? block.jump : 0}));
    }
  }

  /// Finds the block that the next atom resolves, if it can be known.
  bool enter_graph() {
    if (state_ == State::kLinked) {
      state_ = State::kRunning;
      return flow_.arrive(*block_, base_ + block_->offset);
    }
    if (state_ != State::kAtAddress && !position()) return false;
    for (; has_context_; address_ += block_->size) {
      const Location at = flow_.locate(address_);
      base_ = at.base;
      block_ = &graph_.block_at(*at.region, address_ - base_);
      if (block_->ends_in_atom()) {
        state_ = State::kRunning;
        return flow_.arrive(*block_, address_);
      }
      if (!flow_.run(*block_, address_, false)) {
        state_ = State::kLost;
        return_stack_.clear();  // the missing code pushes and pops unseen
        break;
      }
    }
    return false;
  }

  /// Where execution stands, now that it is clear that no address packet will say.
  std::optional<uint64_t> position() {
    leave_graph();
    if (state_ == State::kReturning) {
      state_ = State::kLost;
      if (const auto address = return_stack_.pop()) {
        go_to(*address);
      } else {
        flow_.gap(GapKind::kNoPath);
      }
    }
    return state_ == State::kAtAddress ? std::optional(address_) : std::nullopt;
  }

  /// Keeps the position as an address, because what is mapped there may change.
  void leave_graph() {
    if (state_ == State::kRunning || state_ == State::kLinked) go_to(base_ + block_->offset);
  }

  void go_to(uint64_t address) {
    address_ = address;
    state_ = State::kAtAddress;
  }

  void empty_return_stack() {
    return_stack_.clear();
    if (state_ == State::kReturning) state_ = State::kLost;
  }

  uint64_t read_address(const uint8_t* packet) {
    const PacketHeader& header = syntax_.header(*packet);
    if (header.thumb) throw NeedsOpenCsd();
    return history_.read(header.address, packet);
  }

  void read_context(const uint8_t* packet, const uint8_t* next) {
    const auto context = syntax_.context(packet);
    if (!context) return;
    if (!context->aarch64) throw NeedsOpenCsd();
    has_context_ = true;
    flow_.context(*context, next);
    leave_graph();
  }

  void other_packet(const uint8_t* packet, const uint8_t* next) {
    switch (syntax_.header(*packet).kind) {
      case PacketKind::kTraceInfo:
        history_.clear();
        empty_return_stack();
        cycle_threshold_ = PacketSyntax::cycle_threshold(packet, next);
        flow_.clock().trace_info();
        break;
      case PacketKind::kTraceOn:
        empty_return_stack();
        flow_.trace_on(next);
        leave_graph();
        break;
      case PacketKind::kAddressWithContext:
        go_to(read_address(packet));
        read_context(packet, next);
        flow_.reach(address_);
        break;
      case PacketKind::kContext:
        read_context(packet, next);
        break;
      case PacketKind::kCycleCount:
        if (const auto count = syntax_.cycles_above_threshold(packet, next))
          flow_.cycles(cycle_threshold_ + *count, cycle_threshold_);
        break;
      case PacketKind::kSourceAddress:
        source_address(read_address(packet));
        break;
      case PacketKind::kExtension:
      case PacketKind::kInert:
        break;
      default:
        throw NeedsOpenCsd();
    }
  }

  /// Reads on to the exception's address. Returns the packet after that, or null if there is none.
  const uint8_t* exception(const uint8_t* packet, const uint8_t* next, const uint8_t* end) {
    const ExceptionPayload payload = syntax_.exception(packet);
    if (!payload.has_address) throw NeedsOpenCsd();
    while (next < end) {
      packet = next;
      next += syntax_.whole_size(packet, end);
      const PacketKind kind = next == packet ? PacketKind::kInvalid : syntax_.header(*packet).kind;
      if (kind == PacketKind::kContext || kind == PacketKind::kAddressWithContext) read_context(packet, next);
      if (kind == PacketKind::kContext) continue;
      if (kind != PacketKind::kAddress && kind != PacketKind::kAddressWithContext) break;

      const uint64_t return_address = read_address(packet);
      if (payload.at_branch_target) {
        if (state_ == State::kReturning) return_stack_.pop();
        go_to(return_address);
        flow_.reach(return_address);
      }
      const auto start = position();
      flow_.exception(payload.type, start, return_address);
      if (start) go_to(return_address);
      return next;
    }
    return nullptr;
  }

  /// The branch at `source` was taken, and none before it.
  void source_address(uint64_t source) {
    if (has_return_stack_) throw NeedsOpenCsd();
    if (const auto start = position(); !start || *start > source) go_to(source);
    while (state_ == State::kRunning || enter_graph()) {
      const bool taken = source < base_ + block_->offset + block_->size;
      walk(taken ? 0b11 : 0b10, nullptr, nullptr);
      if (taken) break;
    }
  }

  const PacketSyntax& syntax_;
  BlockGraph& graph_;
  Flow& flow_;
  bool has_return_stack_;

  State state_ = State::kLost;
  bool has_context_ = false;
  Block* block_ = nullptr;
  uint64_t base_ = 0, address_ = 0;
  AddressHistory history_;
  ReturnStack return_stack_;
  uint32_t cycle_threshold_ = 0;
};

}  // namespace

std::unique_ptr<PeriodDecoder> make_walker(const PacketSyntax& syntax, BlockGraph& graph, Flow& flow) {
  return std::make_unique<Walker>(syntax, graph, flow);
}

}  // namespace sightline
