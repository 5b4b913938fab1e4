// See entry.h.
#include <sys/syscall.h>

#include "engine/translate/runner/offsets.h"

#define REGISTER(number) (THREAD_REGISTERS + 8 * (number))
#define FIRST_STACK_BYTES 0xc000
#define DIRECTION_AND_ALIGNMENT_FLAGS 0x40400

.macro export name
    .globl \name
\name:
.endm

// Applies `action` to each register but rsp, with its number.
.macro each_register action
    .set number, 0
    .irp name, rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
        .if number != 4
            \action %\name
        .endif
        .set number, number + 1
    .endr
.endm

.macro save register
    mov \register, REGISTER(number)(%rsp)
.endm

.macro restore register
    mov REGISTER(number)(%rsp), \register
.endm

// C code expects both to be clear.
.macro clear_flags
    pushfq
    andl $~DIRECTION_AND_ALIGNMENT_FLAGS, (%rsp)
    popfq
.endm

.macro load_call
    mov 0(%rdi), %rax
    mov 16(%rdi), %rsi
    mov 24(%rdi), %rdx
    mov 32(%rdi), %r10
    mov 40(%rdi), %r8
    mov 48(%rdi), %r9
    mov 8(%rdi), %rdi
.endm

    .text

// The kernel's stack may be limited to a few pages.
    .lcomm first_stack, FIRST_STACK_BYTES
export _start
    mov %rsp, %rdi
    lea first_stack + FIRST_STACK_BYTES(%rip), %rsp
    and $-16, %rsp
    call start_runner

// The runner's stack ends where the thread starts, so rsp points at both.
export entry_leave_cache
    movb $1, %gs:THREAD_IN_ENGINE
    mov %rsp, %gs:REGISTER(4)
    mov %gs:THREAD_SELF, %rsp
    each_register save
    pushfq
    pop %rax
    mov %rax, THREAD_FLAGS(%rsp)
    test $DIRECTION_AND_ALIGNMENT_FLAGS, %eax
    jz .Ldispatch
    jmp .Lclear_flags

export entry_resume
    movb $1, %gs:THREAD_IN_ENGINE
    mov %gs:THREAD_SELF, %rsp
    movl $EXIT_NONE, THREAD_EXIT(%rsp)
.Lclear_flags:
    clear_flags
.Ldispatch:
    mov %rsp, %rdi
    call dispatch
    mov %rax, THREAD_RESUME(%rsp)
    // A signal before this is seen by the test; after it, the handler steps the thread into the cache.
    movb $0, THREAD_IN_ENGINE(%rsp)
    cmpb $0, THREAD_PENDING_COUNT(%rsp)
    jne entry_resume
    pushq THREAD_FLAGS(%rsp)
    popfq
    each_register restore
    mov REGISTER(4)(%rsp), %rsp
    jmp *%gs:THREAD_RESUME

// The instruction sets rcx, which tells a call that the kernel wound back from one that never started.
export entry_call
    load_call
    xor %ecx, %ecx
export entry_call_check
    cmpb $0, %gs:THREAD_PENDING_COUNT
    jne entry_call_interrupted
export entry_call_instruction
    syscall
export entry_call_end
    ret
export entry_call_interrupted
    mov $CALL_NOT_STARTED, %rax
    jrcxz 1f
    mov $CALL_TO_RESTART, %rax
1:  ret

export entry_clone
    load_call
    syscall
    test %rax, %rax
    jz 1f
    ret
1:  mov %rsp, %rdi
    call threads_begin
    jmp entry_resume

export entry_exit_thread
    movb $0, (%rdi)
    mov %rsi, %rdi
    mov $SYS_exit, %eax
    syscall

export entry_copy
    mov %rdx, %rcx
export entry_copy_instruction
    rep movsb
export entry_copy_end
    mov %rcx, %rax
    ret

// A page fault, because a hypervisor may intercept the others.
export entry_save_fp
export entry_save_fp_instruction
    movb $0, entry_save_fp(%rip)
export entry_save_fp_end
    ret

export entry_handle_signal
    clear_flags
    jmp signals_handle

export entry_load_fp
    .irp name, rbx, rbp, r12, r13, r14, r15
        push %\name
    .endr
    mov %rsp, (%rsi)
    mov %rdi, %rsp
export entry_return_from_signal
    mov $SYS_rt_sigreturn, %eax
    syscall
export entry_load_fp_end
    .irp name, r15, r14, r13, r12, rbp, rbx
        pop %\name
    .endr
    ret

// Code for plain x86-64 leaves the upper halves alone.
export entry_call_with_vectors
    sub $16 * 16 + 8, %rsp
    .irp index, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
        movaps %xmm\index, 16 * \index(%rsp)
    .endr
    xchg %rdi, %rsi
    call *%rsi
    .irp index, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
        movaps 16 * \index(%rsp), %xmm\index
    .endr
    add $16 * 16 + 8, %rsp
    ret

    .section .note.GNU-stack, "", @progbits
