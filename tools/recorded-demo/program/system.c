// The system calls and threads of system.h, and the program's entry point.

#include "system.h"

enum { SYS_WRITE = 64, SYS_PREAD = 67, SYS_EXIT = 93, SYS_EXIT_GROUP = 94, SYS_FUTEX = 98, SYS_CLONE = 220 };
enum { FUTEX_WAIT, FUTEX_WAKE };
// CLONE_VM, CLONE_FS, CLONE_FILES, CLONE_SIGHAND, CLONE_THREAD, CLONE_SYSVSEM and CLONE_CHILD_CLEARTID.
enum { THREAD_FLAGS = 0x250f00 };

static inline __attribute__((always_inline)) long system_call(long number, long first, long second,
                                                              long third, long fourth) {
  register long x8 __asm__("x8") = number;
  register long x0 __asm__("x0") = first;
  register long x1 __asm__("x1") = second;
  register long x2 __asm__("x2") = third;
  register long x3 __asm__("x3") = fourth;
  __asm__ volatile("svc #0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3) : "memory");
  return x0;
}

long pread(int file, void* data, u64 size, u64 offset) {
  return system_call(SYS_PREAD, file, (long)data, size, offset);
}

long write(int file, const void* data, u64 size) { return system_call(SYS_WRITE, file, (long)data, size, 0); }

void exit(int status) {
  system_call(SYS_EXIT_GROUP, status, 0, 0, 0);
  __builtin_unreachable();
}

void sleep_while_equal(u32* word, u32 value) { system_call(SYS_FUTEX, (long)word, FUTEX_WAIT, value, 0); }

void wake_one(u32* word) { system_call(SYS_FUTEX, (long)word, FUTEX_WAKE, 1, 0); }

// The first function on a new thread's stack.
static void thread_main(void (*entry)(void)) {
  entry();
  system_call(SYS_EXIT, 0, 0, 0, 0);
}

void thread_start(struct thread* thread, void (*entry)(void)) {
  thread->is_running = true;
  register long x8 __asm__("x8") = SYS_CLONE;
  register long x0 __asm__("x0") = THREAD_FLAGS;
  register u8* x1 __asm__("x1") = thread->stack + sizeof thread->stack;
  register u32* x4 __asm__("x4") = &thread->is_running;
  // clone returns 0 in the new thread, which clears the frame pointer and the link register to end its call
  // stack.
  __asm__ volatile(
      "svc #0\n"
      "cbnz x0, 1f\n"
      "mov x29, #0\n"
      "mov x30, #0\n"
      "mov x0, %[entry]\n"
      "b %[thread_main]\n"
      "1:"
      : "+&r"(x0)
      : "r"(x8), "r"(x1), "r"(x4), [entry] "r"(entry), [thread_main] "S"(thread_main)
      : "memory");
  if (x0 < 0) exit(1);
}

void thread_join(struct thread* thread) {
  while (__atomic_load_n(&thread->is_running, __ATOMIC_ACQUIRE)) sleep_while_equal(&thread->is_running, true);
}

void _start(void) { exit(main()); }
