#include "base/stack_switch.h"

#define DEFINE_CALL_ON_STACK(instructions)                                                         \
    __asm__(".pushsection .text; .p2align 4; .globl call_on_stack; .hidden call_on_stack;"         \
            ".type call_on_stack, %function; call_on_stack: .cfi_startproc;" instructions          \
            ".cfi_endproc; .size call_on_stack, . - call_on_stack; .popsection")

/* The frame pointer keeps the old stack, and the unwind table says so. */
#if defined(__x86_64__)
DEFINE_CALL_ON_STACK("push %rbp; .cfi_def_cfa_offset 16; .cfi_offset %rbp, -16;"
                     "mov %rsp, %rbp; .cfi_def_cfa_register %rbp;"
                     "lea (%rsi, %rdx), %rsp;"
                     "call *%rdi;"
                     "leave; .cfi_def_cfa %rsp, 8;"
                     "ret;");
#elif defined(__aarch64__)
DEFINE_CALL_ON_STACK("stp x29, x30, [sp, -16]!; .cfi_def_cfa_offset 16;"
                     ".cfi_offset x29, -16; .cfi_offset x30, -8;"
                     "mov x29, sp; .cfi_def_cfa_register x29;"
                     "add sp, x1, x2;"
                     "blr x0;"
                     "mov sp, x29; .cfi_def_cfa_register sp;"
                     "ldp x29, x30, [sp], 16; .cfi_def_cfa_offset 0;"
                     ".cfi_restore x29; .cfi_restore x30;"
                     "ret;");
#else
#include <ucontext.h>

/* Contexts are large, so they too stay off the program's stack. */
void call_on_stack(void (*function)(void), char *bottom, size_t size)
{
    ucontext_t *outside = (ucontext_t *)bottom, *inside = outside + 1;
    getcontext(inside);
    inside->uc_stack = (stack_t){.ss_sp = inside + 1, .ss_size = size - 2 * sizeof *inside};
    inside->uc_link = outside;
    makecontext(inside, function, 0);
    swapcontext(outside, inside);
}
#endif
