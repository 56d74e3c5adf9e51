// Has what an optimiser cares for: loops, a jump table, indirect and recursive calls, and a call from libc.
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))

static unsigned values[64];
static char maps[1 << 16];

KEPT unsigned add(unsigned value) {
  value += 17;
  return value;
}

KEPT unsigned mix(unsigned value) {
  for (unsigned round = 0; round < (value & 3); round++) {
    value = value * 2654435761U + round;
  }
  return value;
}

KEPT unsigned depth(unsigned value) {
  if (value < 2) {
    return value;
  }
  return depth(value - 1) ^ (3 * depth(value - 2));
}

KEPT void give_up(const char* reason) {
  puts(reason);
  exit(1);
}

KEPT int compare(const void* left, const void* right) {
  const unsigned a = *(const unsigned*)left;
  const unsigned b = *(const unsigned*)right;
  return (a > b) - (a < b);
}

unsigned (*volatile operations[])(unsigned) = {add, mix};

KEPT unsigned dispatch(unsigned value, int turn) {
  switch (turn % 8) {
    case 0:
      return value ^ depth(2);
    case 1:
      return value * 7 + depth(1);
    case 2:
      return value - depth(3);
    case 3:
      return value | depth(value & 1);
    case 4:
      return (value >> 1) + depth(0);
    default:
      return value + 1;
  }
}

KEPT unsigned step(unsigned value, int turn) {
  if (turn < 0) {
    give_up("no such turn");
  }
  if (turn % 100 == 0) {
    value += depth(6);
  }
  value = operations[turn % 4 == 0](value);
  values[turn % 64] = dispatch(value, turn);
  return value;
}

int main(int argc, char** argv) {
  const int turns = argc > 1 ? atoi(argv[1]) : 2000;
  unsigned value = 1;
  for (int turn = 0; turn < turns; turn++) {
    value = step(value, turn);
  }
  qsort(values, 64, sizeof *values, compare);
  printf("result %u %u\n", value, values[32]);
  fflush(stdout);
  const ssize_t size = read(open("/proc/self/maps", O_RDONLY), maps, sizeof maps);
  return write(STDOUT_FILENO, maps, size) != size;
}
