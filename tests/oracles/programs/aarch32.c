// A program for 32-bit Arm that needs no C library. It has what makes such code hard to read: IT blocks,
// conditional returns, tables of branches, literal pools, and calls between Arm and Thumb code.
#define THUMB __attribute__((noinline, target("thumb")))
#define ARM __attribute__((noinline, target("arm")))

volatile unsigned result;
volatile double total;

THUMB unsigned mix(unsigned value, unsigned rounds) {
  if (rounds == 0) return value;
  for (unsigned round = 0; round < rounds; round++) {
    value = value * 2654435761U + round;
    if (value & 64) value ^= value >> 7;
    result = value;
  }
  return value;
}

ARM unsigned clamp(unsigned value) {
  if (value & 1) return 9;
  total = total * 0.731 + value;
  return mix(value, value & 6) + result;
}

THUMB unsigned never_called(unsigned value) { return value > 3 ? mix(value, 2) : result; }

THUMB unsigned dispatch(unsigned operation, unsigned value) {
  switch (operation) {
    case 0:
      return value + result;
    case 1:
      return mix(value, 40) + 1;
    case 2:
      return clamp(value >> 3) + 2;
    case 3:
      total = total * 1.0625e-3 + 3.3;
      return value ^ 0xf00dfeed;
    case 4:
      return value << 3 | 5;
    case 9:
      return never_called(value) + 1;
    default:
      return value - 1;
  }
}

unsigned (*volatile handler)(unsigned, unsigned) = dispatch;

THUMB void run(void) {
  unsigned value = 1;
  for (unsigned turn = 0; turn < 64; turn++) {
    value = handler(turn & 7, value) + turn;
  }
}

ARM void _start(void) {
  run();
  __asm__ volatile("mov r0, #0; mov r7, #1; svc #0");  // exit(0)
}
