// A slow trickle of page faults, and then a burst of many more.
#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>

namespace {

constexpr size_t kPageBytes = 4096;

volatile char* fresh_pages(size_t count) {
  void* pages = mmap(nullptr, count * kPageBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise(pages, count * kPageBytes, MADV_NOHUGEPAGE);
  return static_cast<volatile char*>(pages);
}

/// The kernel leaves a gap of random size between the first stack frame and the strings of the arguments and
/// the environment, and a sample's copy of the stack ends at the first page that was never touched. Reading
/// the gap makes the copies reach the environment in every run.
void touch_stack_up_to_arguments(char** argv) {
  for (const volatile char* byte = reinterpret_cast<char*>(argv); byte < argv[0]; ++byte) {
    [[maybe_unused]] const char value = *byte;
  }
}

}  // namespace

extern "C" [[gnu::noinline]] void trickle() {
  constexpr size_t kPages = 2000;
  volatile char* pages = fresh_pages(kPages);
  for (size_t page = 0; page < kPages; ++page) {
    pages[page * kPageBytes] = 1;
    usleep(200);
  }
}

extern "C" [[gnu::noinline]] void burst() {
  constexpr size_t kPages = 30'000;
  volatile char* pages = fresh_pages(kPages);
  for (size_t page = 0; page < kPages; ++page) pages[page * kPageBytes] = 1;
}

int main(int /*argc*/, char** argv) {
  touch_stack_up_to_arguments(argv);
  trickle();
  burst();
}
