// What must survive a branch, a system call or a signal: flags, registers and the red zone.
#include "macros.inc"

#define SIGUSR1 10

add_three:
    lea 3(%rax), %rax
    ret

// Each of `steps` ends a block, or needs the engine's help, and none changes a flag or the red zone.
.macro steps
    jmp 1f
1:  jo 2f
2:  lea 3f(%rip), %rdx
    jmp *%rdx
3:  mov $1, %ecx
    loop 3b
    jrcxz 4f
4:  lea 5f(%rip), %rdx
    mov %rdx, slots(%rip)
    jmp *slots(%rip)
5:
.endm

case live-flags
    .irp flags, 0x8d5, 0, 0xc11, 0xc4
    set_flags \flags
    steps
    call add_three
    lea add_three(%rip), %rdx
    call *%rdx
    note_flags
    .endr
    ret

// Blocks that start with an instruction which leaves some flags, or some of a register, as they were.
case live-partly-written
    xor %ecx, %ecx
    .irp instruction, "inc %r8", "shl %cl, %r9", "rol $1, %r10", "shld %cl, %r8, %r9", "repe cmpsb", \
        "cmc", "sahf", "shl $32, %r11d", "mov $1, %dl", "mov $1, %bp", "cmovno %r8, %r12", "rcr %cl, %r8"
    set_flags 0x8d5
    jmp 1f
1:  \instruction
    jmp 2f
2:  note_flags
    .endr
    ret

// HotSpot sets it for a moment, to tell a 486 from a 386. Meanwhile any misaligned access faults.
case live-alignment-check-flag
    set_flags 0x40000
    steps
    call add_three
    pushf
    pop %r8
    and $0x40000, %r8
    set_flags 0
    ret

.macro fill_red_zone
    .set offset, -128
    .rept 16
    movq $offset, offset(%rsp)
    .set offset, offset + 8
    .endr
.endm

.macro sum_red_zone
    .set offset, -128
    .rept 16
    imul $31, %r8, %r8
    add offset(%rsp), %r8
    .set offset, offset + 8
    .endr
.endm

case live-red-zone
    fill_red_zone
    steps
    sum_red_zone
    ret

case live-without-a-stack
    mov %rsp, %rbp
    mov $0, %esp
    steps
    test %edi, %edi
    jz 1f
    mov $SYS_sched_yield, %eax
    syscall
1:  xchg %rbp, %rsp
    ret

case live-across-syscalls
    only_armed
    .irp number, SYS_close, SYS_munmap, SYS_mprotect, SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_execve, 9999
    set_flags 0xc91
    fill_red_zone
    mov $-1, %rdi
    mov $\number, %eax
    syscall
    cmovo %rcx, %r12
    lea (%rax,%rbp,8), %rbp
    mov %r11, %r9
    lea -128(%rsp), %rsp
    note_flags
    lea 128(%rsp), %rsp
    sum_red_zone
    .endr
    ret

case live-across-a-signal
    only_armed
    fill_red_zone
    mov $0, %edi
    lea slots(%rip), %rsi
    mov $0, %edx
    mov $8, %r10d
    movq $1 << (SIGUSR1 - 1), (%rsi)
    mov $SYS_rt_sigprocmask, %eax // blocks it, so that no register holds the process's id when it arrives
    syscall
    mov $SYS_getpid, %eax
    syscall
    mov %eax, %edi
    mov $SIGUSR1, %esi
    mov $SYS_kill, %eax
    syscall
    resume_at 1f
    mov $1, %edi
    lea slots(%rip), %rsi
    mov $SYS_rt_sigprocmask, %eax
    cmp %eax, %edi
    syscall
    ud2
1:  sum_red_zone
    ret

case live-rcx-r11-after-syscall
    mov $SYS_getuid, %eax
    set_flags 0x8d5
    syscall
    ret

.bss
slots: .space 32
