// The parts of the cases' runtime that C cannot express.
#include "macros.inc"

.globl _start, system_call, try_call, return_from_signal, run_assembly_case, final_registers

_start:
    mov (%rsp), %rdi
    lea 8(%rsp), %rsi
    call start

system_call:
    mov %rdi, %rax
    mov %rsi, %rdi
    mov %rdx, %rsi
    mov %rcx, %rdx
    mov %r8, %r10
    mov %r9, %r8
    mov 8(%rsp), %r9
    syscall
    ret

try_call:
    push %r15
    push %r14
    mov %rsp, %r14
    resume_at 1f
    call *%rdi
    jmp 2f
1:  mov %r14, %rsp
    mov $-1, %rax
2:  pop %r14
    pop %r15
    ret

return_from_signal:
    mov $SYS_rt_sigreturn, %eax
    syscall

// run_assembly_case(function, turns), on a stack inside the image, so that rsp can be printed.
run_assembly_case:
    .irp register, rbx, rbp, r12, r13, r14, r15
    push %\register
    .endr
    mov %rsp, caller_stack(%rip)
    lea stack_top(%rip), %rsp
    mov %rdi, function(%rip)
    mov %rsi, turns(%rip)
    jmp 2f
1:  xor %edi, %edi
    call *function(%rip)
2:  decq turns(%rip)
    jns 1b

    .set value, 0
    .irp register, rax, rbx, rcx, rdx, rsi, rbp, r8, r9, r10, r11, r12, r13, r14, r15
    .set value, value + 0x0101010101010101
    movabs $value, %\register
    .endr
    mov $1, %edi
    set_flags 0
    call *function(%rip)

    .set offset, 0 // in the order of a signal's context
    .irp register, r8, r9, r10, r11, r12, r13, r14, r15, rdi, rsi, rbp, rbx, rdx, rax, rcx, rsp
    mov %\register, final_registers+offset(%rip)
    .set offset, offset + 8
    .endr
    pushf
    pop final_registers+offset+8(%rip)
    cld
    mov caller_stack(%rip), %rsp
    .irp register, r15, r14, r13, r12, rbp, rbx
    pop %\register
    .endr
    ret

.bss
.balign 16
.space 1 << 19
stack_top: .space 256
final_registers: .space 18 * 8
caller_stack: .space 8
function: .space 8
turns: .space 8
