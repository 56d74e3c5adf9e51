// Each kind of control flow ends in a call of `probe`, which prints the stack as glibc's unwinder sees it.
#include <execinfo.h>
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>

#define WHOLE [[gnu::noinline, gnu::used]]

// NOLINTBEGIN(misc-no-recursion, misc-use-internal-linkage): recursion and plain names are the point
extern "C" {

volatile int work;
std::jmp_buf landing;

WHOLE void probe(const char* label) {
  std::array<void*, 64> frames{};
  const int depth = backtrace(frames.data(), frames.size());
  std::printf("probe %s", label);
  for (int n = 0; n < depth; ++n) std::printf(" %p", frames.at(n));
  std::printf("\n");
}

WHOLE void recurse(int depth) {
  depth == 0 ? probe("recursion") : recurse(depth - 1);
  work = depth;
}

WHOLE void tail_callee() {
  probe("tail-call");
  work = 1;
}

WHOLE void tail_caller() {
  work = 2;
  tail_callee();
}

WHOLE int compare(const void* /*left*/, const void* /*right*/) {
  probe("lazy-binding");
  return work;
}

WHOLE void jump_from(int depth) {
  if (depth == 0) std::longjmp(landing, 1);  // NOLINT(cert-err52-cpp)
  if (work >= 0) jump_from(depth - 1);
  work = depth;
}

WHOLE void jump() {
  if (setjmp(landing) == 0) jump_from(3);  // NOLINT(cert-err52-cpp)
  probe("longjmp");
  work = 3;
}

struct Guard {
  ~Guard() {
    probe("clean-up");
    work = 4;
  }
};

WHOLE void thrower() {
  if (work >= 0) throw std::runtime_error("thrown");
}

WHOLE void guarded() {
  const Guard guard;
  thrower();
}

WHOLE void catcher() {
  try {
    guarded();
  } catch (const std::exception&) {
    probe("catch");
  }
}

WHOLE void on_signal(int /*number*/) {
  probe("signal");
  work = 5;
}

WHOLE void signalled() {
  std::signal(SIGUSR1, on_signal);
  kill(getpid(), SIGUSR1);
  probe("after-signal");
  work = 6;
}

WHOLE void authenticated_callee() {
  probe("authenticated");
  work = 7;
}

WHOLE void authenticated() {
#ifdef __aarch64__
  asm volatile("mov x9, %0; mov x10, #7; pacia x9, x10; blraa x9, x10"
               :
               : "r"(authenticated_callee)
               : "x0", "x1", "x2", "x3", "x4", "x5", "x6", "x7", "x8", "x9", "x10", "x11", "x12", "x13",
                 "x14", "x15", "x16", "x17", "x18", "x30", "memory", "cc");
#endif
  work = 8;
}
}
// NOLINTEND(misc-no-recursion, misc-use-internal-linkage)

int main() {
  recurse(5);
  tail_caller();
  std::array<int, 2> pair{};
  std::qsort(pair.data(), pair.size(), sizeof(int), compare);
  jump();
  catcher();
  signalled();
  authenticated();
  probe("end");

  std::fflush(stdout);
  std::array<char, 1 << 16> maps{};
  const ssize_t size = read(open("/proc/self/maps", O_RDONLY), maps.data(), maps.size());
  return write(STDOUT_FILENO, maps.data(), size) == size ? 0 : 1;
}
