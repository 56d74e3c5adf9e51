// Keeps two threads, the C library and the kernel busy for a moment, so that perf has something to sample.
#include <unistd.h>

#include <cstdlib>
#include <thread>

extern "C" {

__attribute__((noinline)) void spin(long rounds) {
  for (volatile long n = 0; n < rounds;) n = n + 1;
}

__attribute__((noinline)) void work() {
  for (int n = 0; n < 40'000; ++n) spin(500 + (getppid() + lrand48()) % 7);
}
}

int main() {
  std::thread other(work);
  spin(30'000'000);
  work();
  other.join();
}
