// All that the programs have in place of a C library.
#pragma once

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long u64;

// The programs are built without automatic inlining, so that their functions show in a profile.
#define INLINE static inline __attribute__((always_inline))
#define CACHE_ALIGNED __attribute__((aligned(64)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

enum { SYS_PIPE2 = 59, SYS_READ = 63, SYS_WRITE = 64, SYS_EXIT = 93 };

INLINE long system_call(long number, long first, long second, long third) {
  register long x8 __asm__("x8") = number;
  register long x0 __asm__("x0") = first;
  register long x1 __asm__("x1") = second;
  register long x2 __asm__("x2") = third;
  __asm__ volatile("svc #0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2) : "memory");
  return x0;
}

INLINE u32 mix(u32 x) { return (x ^ (x >> 15)) * 2654435761u; }

long read(int file, void* data, u64 size);
long write(int file, const void* data, u64 size);
int main(void);
