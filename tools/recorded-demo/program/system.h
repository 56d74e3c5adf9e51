// All that the program has in place of a C library: a few system calls of arm64 Linux, and threads.
#pragma once

#include <stdbool.h>

typedef unsigned char u8;
typedef unsigned int u32;
typedef unsigned long u64;

enum { STDIN, STDOUT };

struct thread {
  _Alignas(16) u8 stack[1 << 18];
  // The kernel clears this when the thread ends, and wakes whoever sleeps on it.
  u32 is_running;
};

long pread(int file, void* data, u64 size, u64 offset);
long write(int file, const void* data, u64 size);
_Noreturn void exit(int status);

// The two operations of a futex.
void sleep_while_equal(u32* word, u32 value);
void wake_one(u32* word);

void thread_start(struct thread* thread, void (*entry)(void));
void thread_join(struct thread* thread);

int main(void);
