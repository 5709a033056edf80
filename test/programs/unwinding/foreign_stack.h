/* Ways into a function that no unwinder can follow. */
#pragma once

/* Calls `function` on another stack. Its own table says nothing of that, so it leads to whatever
 * lies at the top of that stack. */
void call_on_stack(void (*function)(void), void *top);
/* It has no table at all. The code up to end_of_untabled may be copied. */
void call_untabled(void (*function)(void));
extern const char end_of_untabled[];

__asm__(".pushsection .text\n.globl call_on_stack, call_untabled, end_of_untabled\n.balign 16\n"
        ".type call_on_stack, %function\n.type call_untabled, %function\n"
#ifdef __x86_64__
        "call_on_stack: .cfi_startproc\n"
        "push %rbx; mov %rsp, %rbx; mov %rsi, %rsp; call *%rdi; mov %rbx, %rsp; pop %rbx; ret\n"
        ".cfi_endproc\n.size call_on_stack, .-call_on_stack\n"
        "call_untabled: push %rbx; call *%rdi; pop %rbx; ret\n"
#else
        "call_on_stack: .cfi_startproc\n"
        "stp x30, x19, [sp, -16]!; .cfi_def_cfa_offset 16; .cfi_offset 30, -16\n"
        "mov x19, sp; mov sp, x1; blr x0; mov sp, x19; ldp x30, x19, [sp], 16; ret\n"
        ".cfi_endproc\n.size call_on_stack, .-call_on_stack\n"
        "call_untabled: str x30, [sp, -16]!; blr x0; ldr x30, [sp], 16; ret\n"
#endif
        ".size call_untabled, .-call_untabled\nend_of_untabled:\n.popsection");
