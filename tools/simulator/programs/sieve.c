// See launcher.c.
#include "runtime/runtime.h"

static char composite[9000];

static void strike(u32 prime) {
  for (u32 n = 2 * prime; n < sizeof composite; n += prime) composite[n] = 1;
}

int main(void) {
  for (u32 n = 2; n < sizeof composite; n++)
    if (!composite[n]) strike(n);
  return 0;
}
