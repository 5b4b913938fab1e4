// Faults in the middle of a block. The instructions before one count, and those after it do not.
#include "macros.inc"

.macro faulting instruction:vararg
    resume_at .Lresume\@
    cmp %r8, %r9
    lea 1(%r10), %r10
    \instruction
    lea 1(%r11), %r11
    add $2, %r12
.Lresume\@:
    adc $0, %rbp
.endm

// A faulting access through rsi.
.macro access name, page, instruction:vararg
case \name
    aim %rsi, \page
    faulting \instruction
    ret
.endm

access fault-load, UNMAPPED_PAGE+8, mov (%rsi), %rdx
access fault-store, READ_ONLY_PAGE, addq $1, (%rsi)
access fault-null, 0, xchg %rax, (%rsi)
access fault-straddling-store, FORBIDDEN_PAGE-4, mov %rax, (%rsi)
access fault-non-canonical, 0x8000000000000000, mov (%rsi), %rdx
access fault-misaligned, WRITABLE_PAGE+1, movaps (%rsi), %xmm0
access fault-bus, TRUNCATED_PAGE+16, mov (%rsi), %rdx

.macro trap name, instruction:vararg
case \name
    inc %r8
    only_armed
    faulting \instruction
    ret
.endm

trap fault-ud2, ud2
trap fault-undecodable, .byte 0x06
trap fault-locked-nop, .byte 0xf0, 0x90
trap fault-too-long, .fill 16, 1, 0x66
trap fault-privileged, hlt
trap fault-interrupt, int $0x21
trap fault-int3, int3
trap fault-rip-relative-store, movl $7, constant(%rip)
trap fault-store-to-text, movb $0x90, 0(%rip)

case fault-divide
    lea -1(%rdi), %ecx
    xor %edx, %edx
    faulting div %rcx
    mov %rcx, cell(%rip)
    xor %edx, %edx
    faulting divq cell(%rip)
    ret

case fault-sse-divide
    movl $0x1d80, cell(%rip) // unmasks division by zero
    ldmxcsr cell(%rip)
    lea -1(%rdi), %ecx
    cvtsi2sd %ecx, %xmm1
    cvtsi2sd %edi, %xmm0
    faulting divsd %xmm1, %xmm0
    stmxcsr cell(%rip)
    mov cell(%rip), %edx
    movq %xmm0, %rsi
    ret

case fault-first-in-block
    aim %rsi, UNMAPPED_PAGE
    resume_at 2f
    jmp 1f
1:  add (%rsi), %rdx // kills the flags, but only if it completes
    mov (%rsi), %rcx
2:  ret

// What an instruction after the fault would overwrite is still visible to the handler.
case fault-before-overwriting
    aim %rsi, UNMAPPED_PAGE
    resume_at 2f
    set_flags 0x8d5
    jmp 1f
1:  mov (%rsi), %rdx
    .irp register, eax, ecx, ebx, r8d, r11d
    mov $0, %\register
    .endr
    cmp %eax, %eax
2:  ret

case fault-retried
    aim %rsi, FORBIDDEN_PAGE
    mov $0, %r15d
    inc %r8
    addq $5, (%rsi)
    mov (%rsi), %rdx
    inc %r9
    ret

case fault-rep-retried
    aim %rsi, FORBIDDEN_PAGE-1
    mov %rsi, %rdi
    mov $0, %r15d
    mov $3, %ecx
    rep stosb
    inc %r9
    ret

case fault-branch-operand
    lea 1f(%rip), %rax
    movabs %rax, WRITABLE_PAGE+2048
    aim %rsi, UNMAPPED_PAGE
    faulting call *(%rsi)
    faulting jmp *(%rsi)
1:  ret

// The branch completes and counts; what faults is the fetch at its target.
.macro bad_target name, address
case \name
    lea 2f(%rip), %rsi
    movabs $\address, %rdx
    test %edi, %edi
    cmovnz %rdx, %rsi
    mov %rsp, %r14
    faulting call *%rsi
    mov %r14, %rsp
    faulting call 1f
    mov %r14, %rsp
    faulting jmp *%rsi
    ret
1:  push %rsi
2:  ret
.endm

bad_target fault-jump-to-unmapped, UNMAPPED_PAGE
bad_target fault-jump-to-null, 0
bad_target fault-jump-to-data, DATA_PAGE
bad_target fault-jump-to-forbidden, FORBIDDEN_PAGE
bad_target fault-jump-to-truncated, TRUNCATED_PAGE

case fault-direct-jump-to-data
    test %edi, %edi
    resume_at 1f
    jnz constant
1:  ret

.macro bad_stack name, address, instruction:vararg
case \name
    lea 2f(%rip), %rdx
    movabs $WRITABLE_PAGE+2048, %rsi
    mov %rdx, (%rsi)
    aim %rsi, \address
    mov %rsp, %r14
    resume_at 2f
    mov %rsi, %rsp
    inc %r8
    \instruction
2:  mov %r14, %rsp
    ret
.endm

bad_stack fault-stack-push, DATA_PAGE, push constant(%rip)
bad_stack fault-stack-call, DATA_PAGE, call 2f
bad_stack fault-stack-indirect-call, DATA_PAGE, call *%rdx
bad_stack fault-stack-ret, FORBIDDEN_PAGE, ret

case fault-stack-overflow
    mov %rsp, %r14
    movabs $DATA_PAGE+PAGE, %rsp
    resume_at 2f
    imul $1000, %edi, %ecx
    add $2, %ecx
    call 1f
2:  mov %r14, %rsp
    ret
1:  push %rcx
    dec %ecx
    jz 3f
    call 1b
3:  pop %rcx
    ret

.section .rodata
constant: .quad 0xc3

.bss
cell: .space 8
