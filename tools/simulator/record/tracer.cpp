// QEMU user-mode plugin that writes down what an AArch64 program really did, as 64-bit words.
//
//   out=FILE                          (address, instructions) of each block that the one thread executed
//   out=FILE,period=N,mark=ADDRESS    (thread, address, next address, data address or 0) of about every Nth
//                                     instruction of each thread, and of every visit to ADDRESS
#include <array>
#include <cstdint>
#include <cstdio>
#include <string>
#include <vector>

// Debian ships no header for the plugin interface. These are the functions of its version 1 (QEMU 7.2).
extern "C" {
struct Tb;
struct Insn;
int qemu_plugin_version = 1;
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t, void (*)(uint64_t, Tb*));
void qemu_plugin_register_vcpu_tb_exec_cb(Tb*, void (*)(unsigned, void*), int, void*);
void qemu_plugin_register_vcpu_insn_exec_cb(Insn*, void (*)(unsigned, void*), int, void*);
void qemu_plugin_register_vcpu_mem_cb(Insn*, void (*)(unsigned, uint32_t, uint64_t, void*), int, int, void*);
void qemu_plugin_register_atexit_cb(uint64_t, void (*)(uint64_t, void*), void*);
size_t qemu_plugin_tb_n_insns(const Tb*);
uint64_t qemu_plugin_tb_vaddr(const Tb*);
Insn* qemu_plugin_tb_get_insn(const Tb*, size_t);
}

namespace {

constexpr int kNoRegisters = 0;
constexpr int kLoadsAndStores = 3;

struct Block {
  uint64_t address, instructions;
};

struct Sample {
  uint64_t thread, address, next_address, data_address;
};

struct alignas(64) Thread {
  std::vector<Sample> samples;
  uint64_t countdown = 256;
  uint64_t random = 0;
  bool sampling = false;  // the last sample's instruction is the one executing
};

FILE* out;
uint64_t period;
uint64_t mark;
std::array<Thread, 16> threads;

void OnBlock(unsigned, void* block) { fwrite(block, sizeof(Block), 1, out); }

void OnInstruction(unsigned index, void* data) {
  const auto address = reinterpret_cast<uint64_t>(data);
  Thread& thread = threads.at(index);
  if (thread.sampling) thread.samples.back().next_address = address;
  thread.sampling = thread.countdown-- == 0 || address == mark;
  if (!thread.sampling) return;
  thread.samples.push_back({index, address, 0, 0});
  // Without jitter the samples would fall in step with a loop.
  thread.random = thread.random * 6364136223846793005 + uint64_t{2} * index + 1;
  thread.countdown = period - 128 + (thread.random >> 56);
}

void OnAccess(unsigned index, uint32_t, uint64_t address, void*) {
  Thread& thread = threads.at(index);
  if (thread.sampling && !thread.samples.back().data_address) thread.samples.back().data_address = address;
}

void OnTranslate(uint64_t, Tb* tb) {
  const Block block{qemu_plugin_tb_vaddr(tb), qemu_plugin_tb_n_insns(tb)};
  if (!period) return qemu_plugin_register_vcpu_tb_exec_cb(tb, OnBlock, kNoRegisters, new Block(block));
  for (size_t i = 0; i < block.instructions; ++i) {
    Insn* instruction = qemu_plugin_tb_get_insn(tb, i);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): QEMU's callbacks carry their data in a pointer
    void* address = reinterpret_cast<void*>(block.address + 4 * i);
    qemu_plugin_register_vcpu_insn_exec_cb(instruction, OnInstruction, kNoRegisters, address);
    qemu_plugin_register_vcpu_mem_cb(instruction, OnAccess, kNoRegisters, kLoadsAndStores, nullptr);
  }
}

void OnExit(uint64_t, void*) {
  for (const Thread& thread : threads)
    fwrite(thread.samples.data(), sizeof(Sample), thread.samples.size(), out);
  fclose(out);
}

}  // namespace

extern "C" int qemu_plugin_install(uint64_t id, const void*, int argc, char** argv) {
  for (int i = 0; i < argc; ++i) {
    const std::string option = argv[i];
    const std::string value = option.substr(option.find('=') + 1);
    if (option.starts_with("out=")) out = fopen(value.c_str(), "wb");
    if (option.starts_with("period=")) period = std::stoull(value);
    if (option.starts_with("mark=")) mark = std::stoull(value);
  }
  qemu_plugin_register_vcpu_tb_trans_cb(id, OnTranslate);
  qemu_plugin_register_atexit_cb(id, OnExit, nullptr);
  return out ? 0 : 1;
}
