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

int main() {
  trickle();
  burst();
}
