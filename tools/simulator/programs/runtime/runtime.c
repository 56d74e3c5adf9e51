#include "runtime/runtime.h"

long read(int file, void* data, u64 size) { return system_call(SYS_READ, file, (long)data, size); }

long write(int file, const void* data, u64 size) { return system_call(SYS_WRITE, file, (long)data, size); }

void _start(void) {
  system_call(SYS_EXIT, main(), 0, 0);
  __builtin_unreachable();
}
