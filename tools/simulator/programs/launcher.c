// Linked at the same address as sieve.c, so an exec from one to the other changes the code behind every
// address.
#include "runtime/runtime.h"

static u32 collatz(u32 n) {
  u32 steps = 0;
  for (; n != 1; steps++) n = n & 1 ? 3 * n + 1 : n / 2;
  return steps;
}

int main(void) {
  u32 total = 0;
  for (u32 n = 1; n < 60; n++) total += collatz(n);
  return total == 0;
}
