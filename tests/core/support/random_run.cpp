#include "tests/core/support/random_run.h"

#include "tests/core/support/stock_opencsd.h"

namespace sightline::test {
namespace {

constexpr uint64_t kNowhere = 0x7000'0000;
constexpr uint32_t kCycleThreshold = 256;
constexpr size_t kReturnStackDepth = 15;

/// It learns what each instruction is from OpenCSD, so the known path owes nothing to the walker.
class Wanderer {
 public:
  Wanderer(const Machine& machine, const TraceUnit& unit, uint32_t seed)
      : machine_(machine), unit_(unit), entries_(machine.entries()), random_(seed), run_{TraceWriter(seed)} {
    context_ = {.thread = kThread, .in_vmid = unit.thread_in_vmid()};
  }

  RandomRun wander(size_t branches) {
    sync();
    start_anywhere();
    for (size_t n = 0; n < branches; ++n) {
      run_block();
      interlude();
    }
    return std::move(run_);
  }

 private:
  bool one_in(unsigned count) { return random_() % count == 0; }
  uint64_t any_entry() { return entries_[random_() % entries_.size()]; }
  bool counts_cycles() const { return bit(unit_.configr, 4); }

  void sync() {
    run_.trace.sync(counts_cycles() ? std::optional(kCycleThreshold) : std::nullopt);
    return_stack_.clear();
  }

  void announce(uint64_t address) {
    pc_ = address;
    context_.level = bit(address, 63) ? (context_.in_vmid ? 2 : 1) : 0;
    run_.trace.address(address, context_);
    owes_context_ = popped_ = false;
  }

  void start_anywhere() {
    run_.trace.trace_on();
    return_stack_.clear();
    announce(any_entry());
  }

  void jump(uint64_t target) {
    if (owes_context_ || bit(target, 63) != bit(pc_, 63)) return announce(target);
    run_.trace.address(pc_ = target);
    popped_ = false;
  }

  std::optional<Instruction> fetch(uint64_t address) const {
    std::array<uint8_t, 4> bytes{};
    if (machine_.read(address, bytes) < bytes.size()) return std::nullopt;
    const auto opcode = load<uint32_t>(bytes.data());
    // Data lies among the code, and OpenCSD stops at what it takes for padding.
    if (opcode >> 16 == 0) return std::nullopt;
    return decode_with_opencsd(opcode, address);
  }

  void run_block() {
    uint64_t end = pc_;
    auto last = fetch(end);
    while (last && last->kind == Instruction::kPlain) last = fetch(end += 4);
    if (!last || one_in(40)) return interrupt(pc_ + 4 * (random_() % ((end - pc_) / 4 + 1)));

    extend(run_.path, {static_cast<int32_t>(context_.thread), pc_, end + 4});
    // Loops that run long give the long runs of E.
    const bool taken =
        !last->conditional || (last->target < end ? !one_in(eager_ ? 30 : 2) : one_in(eager_ ? 1 : 2));
    run_.trace.atoms(taken ? "E" : "N");
    popped_ = false;
    pc_ = taken && last->kind == Instruction::kDirect ? last->target : end + 4;
    if (last->links) {
      calls_.push_back(end + 4);
      return_stack_.push_back(end + 4);
      if (return_stack_.size() > kReturnStackDepth) return_stack_.erase(return_stack_.begin());
    }
    if (last->kind == Instruction::kIndirect) branch_indirectly(*last);
  }

  void branch_indirectly(const Instruction& branch) {
    uint64_t target = any_entry();
    if (branch.returns && !calls_.empty() && !one_in(20)) {
      target = calls_.back();
      calls_.pop_back();
    }
    const bool is_predicted =
        !return_stack_.empty() && return_stack_.back() == target && bit(target, 63) == bit(pc_, 63);
    const bool pops = unit_.has_return_stack() && is_predicted && !branch.links && !owes_context_;
    const bool detours = !pops && one_in(30) && !unit_.has_return_stack();
    if (!branch.returns) ++run_.targets[{pc_ - 4, detours ? 0 : target}];
    if (pops) {
      return_stack_.pop_back();
      pc_ = target;
      popped_ = true;
    } else if (detours) {
      jump(kNowhere);
      run_.trace.atoms("ENE");
      jump(target);
    } else if (one_in(30) && !owes_context_ && !unit_.has_return_stack()) {
      run_.trace.exception(target, true);
      enter_handler(target);
    } else {
      jump(target);
    }
  }

  void interrupt(uint64_t return_address) {
    // A decoder that starts at the last sync could not place the exception.
    if (owes_context_) announce(pc_);
    extend(run_.path, {static_cast<int32_t>(context_.thread), pc_, return_address});
    run_.trace.exception(return_address);
    enter_handler(return_address);
  }

  void enter_handler(uint64_t return_address) {
    ++run_.exceptions;
    calls_.push_back(return_address);
    if (one_in(3)) return start_anywhere();  // the kernel is not traced
    announce(machine_.address_of("vectors") + 0x480);
  }

  void interlude() {
    if (one_in(200)) eager_ = !eager_;
    if (owes_context_ && one_in(2)) announce(pc_);
    if (unit_.has_timestamps() && one_in(6))
      run_.trace.timestamp(ticks_ += random_() % (one_in(10) ? 1U << 20 : 100));
    if (counts_cycles() && one_in(10)) {
      const auto above = static_cast<uint32_t>(random_() % (one_in(2) ? 16 : 3000));
      run_.trace.cycles(above);
      run_.cycles += kCycleThreshold + above;
    }
    if (one_in(100)) run_.trace.raw({0x71});  // an event
    if (popped_ || owes_context_) return;
    if (one_in(60)) {
      // As on hardware, atoms can come before the address that a sync owes.
      sync();
      owes_context_ = true;
    } else if (one_in(150)) {
      context_.thread = static_cast<uint32_t>(machine_.threads[random_() % machine_.threads.size()]);
      run_.trace.context(context_);
    } else if (one_in(400)) {
      ++run_.overflows;
      run_.trace.overflow();
      sync();
      start_anywhere();
    }
  }

  const Machine& machine_;
  TraceUnit unit_;
  std::vector<uint64_t> entries_;
  std::mt19937 random_;
  RandomRun run_;

  uint64_t pc_ = 0, ticks_ = 1U << 30;
  Context context_;
  std::vector<uint64_t> calls_, return_stack_;
  bool owes_context_ = false, popped_ = false, eager_ = false;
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
  return Wanderer(machine, unit, seed).wander(branches);
}

}  // namespace sightline::test
