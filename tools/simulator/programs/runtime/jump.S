// setjmp and longjmp for programs that keep nothing in floating-point registers.
  .file "runtime/jump.S"  // Or the symbol table would name a temporary file.
  .text

  .global setjmp
  .type setjmp, %function
setjmp:
  stp x19, x20, [x0]
  stp x21, x22, [x0, #16]
  stp x23, x24, [x0, #32]
  stp x25, x26, [x0, #48]
  stp x27, x28, [x0, #64]
  stp x29, x30, [x0, #80]
  mov x1, sp
  str x1, [x0, #96]
  mov w0, #0
  ret
  .size setjmp, . - setjmp

  .global longjmp
  .type longjmp, %function
longjmp:
  ldp x19, x20, [x0]
  ldp x21, x22, [x0, #16]
  ldp x23, x24, [x0, #32]
  ldp x25, x26, [x0, #48]
  ldp x27, x28, [x0, #64]
  ldp x29, x30, [x0, #80]
  ldr x2, [x0, #96]
  mov sp, x2
  mov w0, w1
  br x30  // Not a return: it matches no call.
  .size longjmp, . - longjmp
