// Plays a CPU that walks at random through real AArch64 code, and its CoreSight trace unit. It records the
// path that it takes while it writes the trace, so that tests know what a decoder should find. It learns what
// each instruction is from OpenCSD, so that path owes nothing to our own decoder.

#include "tests/core/support/random_run.h"

#include "tests/core/support/stock_opencsd.h"

namespace sightline::test {
namespace {

constexpr uint64_t kUnmappedAddress = 0x7000'0000;
constexpr uint32_t kCycleThreshold = 256;
constexpr size_t kReturnStackDepth = 15;
/// The offset in the table of exception vectors for an IRQ from a lower exception level.
constexpr uint64_t kIrqVectorOffset = 0x480;

bool is_kernel(uint64_t address) { return bit(address, 63); }

class RandomCpu {
 public:
  RandomCpu(const Machine& machine, const TraceUnit& unit, uint32_t seed)
      : machine_(machine),
        unit_(unit),
        functions_(machine.function_addresses()),
        random_(seed),
        run_{TraceWriter(seed)},
        context_{.thread = kThread, .in_vmid = unit.thread_in_vmid()} {}

  RandomRun run(size_t branches) {
    write_sync();
    start_anywhere();
    for (size_t branch = 0; branch < branches; ++branch) {
      run_block();
      maybe_write_packets();
      maybe_disturb();
    }
    return std::move(run_);
  }

 private:
  bool one_in(unsigned count) { return random_() % count == 0; }
  uint64_t any_function() { return functions_[random_() % functions_.size()]; }
  void add_to_path(uint64_t end) { extend(run_.path, {static_cast<int32_t>(context_.thread), pc_, end}); }

  void write_sync() {
    run_.trace.sync(unit_.has_cycle_counts() ? std::optional(kCycleThreshold) : std::nullopt);
    return_stack_.clear();
  }

  void jump_with_context(uint64_t address) {
    const uint8_t kernel_level = context_.in_vmid ? 2 : 1;
    pc_ = address;
    context_.level = is_kernel(address) ? kernel_level : 0;
    run_.trace.address(address, context_);
    owes_context_ = false;
    has_just_popped_ = false;
  }

  void jump(uint64_t target) {
    if (owes_context_ || is_kernel(target) != is_kernel(pc_)) {
      jump_with_context(target);
      return;
    }
    pc_ = target;
    run_.trace.address(target);
    has_just_popped_ = false;
  }

  void start_anywhere() {
    run_.trace.trace_on();
    return_stack_.clear();
    jump_with_context(any_function());
  }

  /// Returns nothing where there is no code.
  std::optional<Instruction> fetch(uint64_t address) const {
    std::array<uint8_t, 4> bytes{};
    if (machine_.read(address, bytes) < bytes.size()) return std::nullopt;
    const auto opcode = load<uint32_t>(bytes.data());
    // Data lies among the code, and OpenCSD stops at what it takes for padding.
    if (opcode >> 16 == 0) return std::nullopt;
    return decode_with_opencsd(opcode, address);
  }

  /// Runs up to and including the next branch, unless an interrupt comes first.
  void run_block() {
    uint64_t branch_address = pc_;
    std::optional<Instruction> branch = fetch(branch_address);
    while (branch && branch->kind == Instruction::kPlain) {
      branch_address += 4;
      branch = fetch(branch_address);
    }
    if (!branch || one_in(40)) {
      const uint64_t instructions = (branch_address - pc_) / 4 + 1;
      interrupt(pc_ + 4 * (random_() % instructions));
      return;
    }

    const uint64_t next_address = branch_address + 4;
    add_to_path(next_address);
    const bool taken = decide(*branch, branch_address);
    run_.trace.atoms(taken ? "E" : "N");
    has_just_popped_ = false;
    pc_ = taken && branch->kind == Instruction::kDirect ? branch->target : next_address;
    if (branch->links) {
      call_stack_.push_back(next_address);
      return_stack_.push_back(next_address);
      if (return_stack_.size() > kReturnStackDepth) return_stack_.erase(return_stack_.begin());
    }
    if (branch->kind == Instruction::kIndirect) branch_indirectly(*branch, branch_address);
  }

  /// Returns whether the branch is taken.
  bool decide(const Instruction& branch, uint64_t address) {
    if (!branch.conditional) return true;
    const bool is_backward = branch.target < address;
    if (is_backward) return !one_in(prefers_taken_ ? 30 : 2);
    return one_in(prefers_taken_ ? 1 : 2);
  }

  void branch_indirectly(const Instruction& branch, uint64_t address) {
    uint64_t target = any_function();
    if (branch.returns && !call_stack_.empty() && !one_in(20)) {
      target = call_stack_.back();
      call_stack_.pop_back();
    }
    const bool is_on_return_stack =
        !return_stack_.empty() && return_stack_.back() == target && is_kernel(target) == is_kernel(pc_);
    const bool pops = unit_.has_return_stack() && is_on_return_stack && !branch.links && !owes_context_;
    const bool visits_missing_code = !pops && one_in(30) && !unit_.has_return_stack();
    if (!branch.returns) ++run_.targets[{address, visits_missing_code ? 0 : target}];

    if (pops) {
      return_stack_.pop_back();
      pc_ = target;
      has_just_popped_ = true;
    } else if (visits_missing_code) {
      jump(kUnmappedAddress);
      run_.trace.atoms("ENE");
      jump(target);
    } else if (one_in(30) && !owes_context_ && !unit_.has_return_stack()) {
      run_.trace.exception(target, /*at_branch_target=*/true);
      enter_handler(target);
    } else {
      jump(target);
    }
  }

  void interrupt(uint64_t return_address) {
    // A decoder that starts at the last sync could not place the exception without an address before it.
    if (owes_context_) jump_with_context(pc_);
    add_to_path(return_address);
    run_.trace.exception(return_address);
    enter_handler(return_address);
  }

  void enter_handler(uint64_t return_address) {
    ++run_.exceptions;
    call_stack_.push_back(return_address);
    const bool is_kernel_traced = !one_in(3);
    if (is_kernel_traced) {
      jump_with_context(machine_.address_of("vectors") + kIrqVectorOffset);
    } else {
      start_anywhere();
    }
  }

  /// Writes some of the packets that can come between any two branches and that leave the path as it is.
  void maybe_write_packets() {
    if (one_in(200)) prefers_taken_ = !prefers_taken_;
    if (owes_context_ && one_in(2)) jump_with_context(pc_);
    if (unit_.has_timestamps() && one_in(6)) {
      const uint32_t max_step = one_in(10) ? 1U << 20 : 100;
      ticks_ += random_() % max_step;
      run_.trace.timestamp(ticks_);
    }
    if (unit_.has_cycle_counts() && one_in(10)) {
      const uint32_t max_excess = one_in(2) ? 16 : 3000;
      const auto excess = static_cast<uint32_t>(random_() % max_excess);
      run_.trace.cycles(excess);
      run_.cycles += kCycleThreshold + excess;
    }
    if (one_in(100)) run_.trace.event();
  }

  /// Sometimes writes a sync, switches to another thread, or overflows.
  void maybe_disturb() {
    if (has_just_popped_ || owes_context_) return;
    if (one_in(60)) {
      // As on hardware, atoms can come before the address and context that must follow a sync.
      write_sync();
      owes_context_ = true;
    } else if (one_in(150)) {
      context_.thread = static_cast<uint32_t>(machine_.threads[random_() % machine_.threads.size()]);
      run_.trace.context(context_);
    } else if (one_in(400)) {
      ++run_.overflows;
      run_.trace.overflow();
      write_sync();
      start_anywhere();
    }
  }

  const Machine& machine_;
  TraceUnit unit_;
  std::vector<uint64_t> functions_;
  std::mt19937 random_;
  RandomRun run_;

  Context context_;
  uint64_t pc_ = 0;
  uint64_t ticks_ = 1U << 30;
  /// The return addresses as the program has them, and as the trace unit's return stack has them.
  std::vector<uint64_t> call_stack_, return_stack_;
  /// Whether a sync has been written that no address and context have followed yet.
  bool owes_context_ = false;
  /// Whether the last branch used the return stack, so that an address packet now would be taken for its
  /// target.
  bool has_just_popped_ = false;
  /// Phases in which most branches are taken give the packets with long runs of E atoms.
  bool prefers_taken_ = false;
};

}  // namespace

Machine machine_with_real_code() {
  Machine machine;
  machine.map_binary("usr/bin/shopd");
  machine.map_binary("usr/bin/recommend", 0xaaaa'0000'0000);
  machine.map_binary("boot/vmlinux");
  return machine;
}

RandomRun random_run(const Machine& machine, const TraceUnit& unit, uint32_t seed, size_t branches) {
  return RandomCpu(machine, unit, seed).run(branches);
}

}  // namespace sightline::test
