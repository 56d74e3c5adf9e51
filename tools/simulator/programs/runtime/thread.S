// void start_thread(void (*entry)(void *), void *argument, void *stack_top)
  .file "runtime/thread.S"  // Or the symbol table would name a temporary file.
  .text
  .global start_thread
  .type start_thread, %function
start_thread:
  mov x9, x0
  mov x10, x1
  mov x1, x2
  mov x0, #0x0f00            // CLONE_VM, CLONE_FS, CLONE_FILES, CLONE_SIGHAND
  movk x0, #0x5, lsl #16     // CLONE_THREAD, CLONE_SYSVSEM
  mov x8, #220               // clone
  svc #0
  cbz x0, 1f
  ret
1:
  mov x0, x10
  blr x9
  mov x0, #0
  mov x8, #93                // exit
  svc #0
  .size start_thread, . - start_thread

// void *map_stack(void *address, u64 size)
  .global map_stack
  .type map_stack, %function
map_stack:
  mov x2, #3                 // PROT_READ, PROT_WRITE
  mov x3, #0x22              // MAP_PRIVATE, MAP_ANONYMOUS
  mov x4, #-1
  mov x5, #0
  mov x8, #222               // mmap
  svc #0
  ret
  .size map_stack, . - map_stack
