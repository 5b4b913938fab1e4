// Operands relative to rip, whose instructions cannot be copied as they are, and string instructions.
#include "macros.inc"

case operand-immediates
    movb $0x12, cell(%rip)
    movw $0x3456, cell+2(%rip)
    movl $0x789abcde, cell+4(%rip)
    movq $-2, cell+8(%rip)
    addl $1000, cell(%rip)
    imul $77, cell(%rip), %rdx
    imul $77777, cell+4(%rip), %esi
    shldq $4, %rdx, cell+8(%rip)
    btsq $62, cell(%rip)
    testb $2, cell(%rip)
    setz %cl
    mov cell(%rip), %r8
    mov cell+8(%rip), %r9
    cmpl $0x12345678, cell+4(%rip)
    ret

case operand-every-register
    movq $1, cell(%rip)
    .irp register, rax, rcx, rdx, rbx, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
    add constants(%rip), %\register
    xchg %\register, cell(%rip)
    .endr
    mov constants+1(%rip), %ah
    add %bh, cell(%rip)
    mov cell(%rip), %ch
    mov %rsp, cell(%rip)
    lea cell(%rip), %rsp
    mov cell(%rip), %rsp
    cmp %eax, %ebx
    ret

case operand-implicit-registers
    mulq constants(%rip)
    xor %edx, %edx
    divq constants+8(%rip)
    mov %rax, cell(%rip)
    mov %rdx, cell+8(%rip)
    lock cmpxchg16b cell(%rip)
    lock cmpxchg %rsi, cell(%rip)
    lock xadd %rbp, cell+8(%rip)
    rolq %cl, cell(%rip)
    push cell(%rip)
    pop cell+16(%rip)
    mov cell+16(%rip), %r8
    cmp %eax, %ebx
    ret

case operand-addresses
    lea 0(%rip), %rax
    lea constants(%rip), %r12
    lea 0x7fffff00(%rip), %rcx
    sub %rax, %rcx
    lea -0x7fffff00(%rip), %rdx
    sub %rax, %rdx
    lea constants(%rip), %esi
    sub %r12d, %esi
    lea constants(%eip), %r8
    sub %r12d, %r8d
    lea constants(%rip), %bp
    sub %r12w, %bp
    prefetcht0 0x70000000(%rip)
    nopl 0x70000000(%rip)
    .byte 0x49, 0x8b, 0x1d // mov to rbx with REX.B, which rip-relative addressing ignores
    .long constants - . - 4
    cmp %ebx, %esi
    ret

case operand-sse-and-x87
    movdqa constants(%rip), %xmm0
    pshufd $0x1b, constants+16(%rip), %xmm9
    palignr $3, constants(%rip), %xmm9
    pinsrb $5, constants+7(%rip), %xmm0
    pxor %xmm9, %xmm0
    pextrd $1, %xmm0, cell(%rip)
    mov cell(%rip), %r8d
    mov $9, %eax
    mov $7, %edx
    pcmpestri $0x18, constants+16(%rip), %xmm0
    crc32q constants(%rip), %r9
    fildl constants(%rip)
    jmp 1f
1:  fimuls constants+4(%rip)
    fistpll cell(%rip)
    mov cell(%rip), %r10
    stmxcsr cell(%rip)
    mov cell(%rip), %r11d
    ret

case operand-avx2
    vmovdqu constants(%rip), %ymm0
    vpaddd constants+32(%rip), %ymm0, %ymm1
    vpermq $0x1b, constants(%rip), %ymm12
    vpblendvb %ymm0, constants+32(%rip), %ymm12, %ymm3
    vpxor %ymm1, %ymm3, %ymm3
    vextracti128 $1, %ymm3, cell(%rip)
    mov cell(%rip), %r8
    mulx constants(%rip), %rax, %rcx
    andn constants(%rip), %rbx, %rsi
    rorx $7, constants(%rip), %rbp
    shlx %rax, constants(%rip), %r9
    blsr constants(%rip), %rdi
    vzeroupper
    cmp %eax, %ebx
    ret

case operand-avx512
    vmovdqu64 constants(%rip), %zmm17
    kmovw constants(%rip), %k1
    vpaddd constants+4(%rip){1to16}, %zmm17, %zmm1{%k1}{z}
    vpternlogq $0x96, constants(%rip), %zmm17, %zmm1
    test %edi, %edi
    jz 1f
    mov $SYS_sched_yield, %eax
    syscall
1:  vpcmpud $1, constants(%rip), %zmm1, %k2
    kmovw %k2, %edx
    vextracti64x4 $1, %zmm1, cell(%rip)
    mov cell+24(%rip), %r8
    vmovq %xmm17, %r9
    vzeroupper
    ret

case operand-rep
    lea constants(%rip), %rsi
    lea cell(%rip), %rdi
    mov $19, %ecx
    rep movsb
    rep movsq // of none
    mov $3, %ecx
    rep stosl
    lea constants(%rip), %rsi
    lea cell(%rip), %rdi
    mov $30, %ecx
    repe cmpsb
    mov %rcx, %r8
    std
    mov $12, %ecx
    mov constants+15(%rip), %al
    repne scasb
    cld
    lodsw
    pause
    ret

.section .rodata
.balign 64
constants:
    .set value, 0x243f6a88
    .rept 16
    .long value
    .set value, (value * 69069 + 1) & 0xffffffff
    .endr

.bss
.balign 64
cell: .space 64
