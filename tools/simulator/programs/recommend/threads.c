// Threads meet through pipes, so that the instructions they execute do not depend on timing.
#include "recommend/recommend.h"

enum { STACK_BYTES = 1 << 20 };
#define STACK_AREA 0x7000000000

void start_thread(void (*entry)(void*), void* argument, void* stack_top);
char* map_stack(void* address, u64 size);

static struct pipe {
  int read_end, write_end;
} mailboxes[THREADS];

void start_workers(void (*entry)(void*), struct worker* workers) {
  for (u32 i = 0; i < THREADS; i++) system_call(SYS_PIPE2, (long)&mailboxes[i], 0, 0);
  for (u32 i = 1; i < THREADS; i++) {
    char* stack = map_stack((char*)STACK_AREA + 2 * i * STACK_BYTES, STACK_BYTES);
    start_thread(entry, &workers[i], stack + STACK_BYTES);
  }
}

void barrier_wait(const struct worker* worker) {
  char token = 0;
  if (worker->index) {
    write(mailboxes[0].write_end, &token, 1);
    read(mailboxes[worker->index].read_end, &token, 1);
    return;
  }
  for (u32 i = 1; i < THREADS; i++) read(mailboxes[0].read_end, &token, 1);
  for (u32 i = 1; i < THREADS; i++) write(mailboxes[i].write_end, &token, 1);
}
