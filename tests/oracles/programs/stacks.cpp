// A program whose stacks are hard to unwind. It spends its time under a callback from libc, in a signal
// handler, in a function that aligns its stack, in a second thread, and far down a recursion.

#include <csignal>
#include <cstdlib>
#include <ctime>
#include <thread>

#define KEPT_WHOLE extern "C" __attribute__((noinline))

namespace {
volatile unsigned sink;
}  // namespace

/// Runs for about 60 ms of CPU time.
KEPT_WHOLE void spin() {
  const std::clock_t start = std::clock();
  while (std::clock() - start < CLOCKS_PER_SEC / 16) {
    for (int round = 0; round < 200'000; ++round) sink = sink + 1;
  }
}

// Each caller stores to `sink` last, so that the compiler makes no tail call.

KEPT_WHOLE int on_compare(const void* /*left*/, const void* /*right*/) {
  spin();
  return static_cast<int>(sink);
}

KEPT_WHOLE void sort() {
  int numbers[] = {2, 1};
  std::qsort(numbers, 2, sizeof(int), on_compare);
  sink = 1;
}

KEPT_WHOLE void on_signal(int /*signal*/) {
  spin();
  sink = 2;
}

KEPT_WHOLE void interrupt() {
  std::signal(SIGUSR1, on_signal);
  std::raise(SIGUSR1);
  sink = 3;
}

KEPT_WHOLE void align(size_t size) {
  alignas(64) const volatile unsigned char aligned[64] = {};
  auto* varying = static_cast<volatile unsigned char*>(__builtin_alloca(size));
  varying[0] = aligned[0];
  spin();
  sink = varying[0];
}

KEPT_WHOLE void in_thread() {
  spin();
  sink = 4;
}

KEPT_WHOLE void recurse(int depth) {  // NOLINT(misc-no-recursion): a deep stack is the point
  volatile unsigned char frame[4000];
  frame[0] = 0;
  if (depth == 0) {
    spin();
  } else {
    recurse(depth - 1);
  }
  sink = frame[0];
}

int main(int argc, char** /*argv*/) {
  sort();
  interrupt();
  align(100 * static_cast<size_t>(argc));
  std::thread(in_thread).join();
  recurse(20);
  sink = 5;
}
