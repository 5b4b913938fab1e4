// Every form of branch.
#include "macros.inc"

add_three:
    lea 3(%rax), %rax
    ret

case branch-conditions
    xor %eax, %eax
    .irp flags, 0, 0x8d5, 0x880, 0x41, 0x84
    set_flags \flags
    .irp condition, o, no, b, ae, e, ne, be, a, s, ns, p, np, l, ge, le, g
    lea (%rax,%rax,2), %rax
    j\condition 1f
    lea 1(%rax), %rax
1:  {disp32} j\condition 2f
    lea 5(%rax), %rax
2:
    .endr
    .endr
    ret

case branch-loop
    mov $5, %ecx
    stc
1:  lea 1(%rax), %rax
    loop 1b
    setc %r8b
    mov $9, %ecx
2:  cmp $4, %ecx
    loopne 2b
    mov %rcx, %r9
3:  cmp %eax, %eax
    loope 3b
    movabs $0x100000003, %rcx
4:  addr32 loop 4b
    ret

case branch-jrcxz
    movabs $0x100000000, %rcx
    set_flags 0x8d5
    jrcxz 1f
    lea 1(%rax), %rax
1:  jecxz 2f
    lea 2(%rax), %rax
2:  mov $0, %ecx
    jrcxz 3f
    lea 4(%rax), %rax
3:  ret

case branch-prefixes
    lea 2f(%rip), %rdx
    cmp %eax, %eax
    .byte 0x2e
    je 1f
1:  .byte 0x3e
    jne 1b
    notrack jmp *%rdx
2:  endbr64
    bnd call 3f
    .byte 0x66, 0x66, 0x48 // as before __tls_get_addr
    call add_three
    .byte 0x67
    call add_three
    bnd jmp 4f
3:  bnd ret
4:  rep ret

case branch-ret-immediate
    push $1
    push $2
    call 1f
    sub $0x8008, %rsp
    call 2f
    call 3f
    ret
1:  mov 16(%rsp), %rax
    ret $16
2:  ret $0x8008
3:  ret $0

case branch-through-registers
    .irp register, rcx, rdx, rbx, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15, rax
    lea add_three(%rip), %\register
    call *%\register
    lea 1f(%rip), %\register
    jmp *%\register
    ud2
1:
    .endr
    ret

case branch-through-stack
    lea add_three(%rip), %rdx
    push %rdx
    push %rdx
    call *(%rsp)
    call *8(%rsp)
    mov %rdx, -8(%rsp)
    call *-8(%rsp) // where the return address goes
    lea 1f(%rip), %rdx
    mov %rdx, -128(%rsp)
    jmp *-128(%rsp)
1:  add $16, %rsp
    ret

case branch-through-memory
    lea add_three(%rip), %rdx
    mov %rdx, slots(%rip)
    call *slots(%rip)
    lea 1f(%rip), %rdx
    mov %rdx, slots+8(%rip)
    jmp *slots+8(%rip)
1:  lea slots-16(%rip), %rcx
    mov $2, %r12d
    call *(%rcx,%r12,8)
    lea 2f(%rip), %rdx
    mov %rdx, slots+8(%rip)
    mov $1, %eax
    jmp *16(%rcx,%rax,8)
2:  ret

case branch-through-fs
    lea add_three(%rip), %rdx
    mov %rdx, %fs:16
    call *%fs:16
    lea 1f(%rip), %rdx
    mov %rdx, %fs:-8
    mov $-8, %rcx
    jmp *%fs:(%rcx)
1:  mov %fs:0, %rsi
    ret

case branch-many-targets
    lea 2f(%rip), %rsi
    mov $8, %ecx
1:  call *%rsi
    add $PAGE, %rsi
    loop 1b
    ret
    .balign PAGE
2:  .rept 8 // equal in their low bits
    lea (%rcx,%rax,2), %rax
    ret
    .balign PAGE
    .endr

case branch-call-pop
    call 1f
1:  pop %rax
    call 2f
    .ascii "not code"
2:  pop %rdx
    mov (%rdx), %rcx
    call 3f
    mov -8(%rsp), %r8
3:  mov (%rsp), %rsi
    ret

case branch-changed-return
    call 1f
    ud2
    call 2f
    ud2
1:  addq $2, (%rsp)
    ret
2:  lea 3f(%rip), %rax
    mov %rax, (%rsp)
    ret
3:  lea 4f(%rip), %rdx
    push %rdx
    ret
4:  call 5f
    ud2
5:  call 6f
    ud2
6:  add $16, %rsp
    ret

case branch-deep-recursion
    mov $3, %ecx
    mov $300, %edx
    test %edi, %edi
    cmovnz %edx, %ecx
1:  dec %ecx
    jz 2f
    call 1b
    inc %rax
2:  ret

case branch-into-instruction
    mov $2, %ecx
1:  mov $0x90c2ff48, %eax // holds inc %rdx; nop
    dec %ecx
    jnz 1b + 1
    .byte 0xeb, 0xff, 0xc0 // jumps to its own last byte, which starts inc %eax
    mov $2, %ecx
2:  lock incq slots+16(%rip)
    loop 2b + 1
    ret

case branch-straddling-pages
    jmp 1f
    .balign PAGE
    .skip PAGE - 4, 0xcc
1:  movabs $0x1122334455667788, %rax
    jmp 2f
    .balign PAGE
    .skip PAGE - 2, 0xcc
2:  call add_three
    jmp 3f
    .balign PAGE
    .skip PAGE - 4, 0xcc
3:  inc %rax
    {disp32} jnz 4f
    ud2
4:  ret

case branch-long-block
    .rept 150
    lea 1(%rax), %rax
    .endr
    .fill 150, 1, 0x90
    .byte 0x66, 0x66, 0x66, 0x66, 0x66, 0x66, 0x2e, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0 // the longest nop
    ret

.bss
slots: .space 32
