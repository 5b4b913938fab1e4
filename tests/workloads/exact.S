// A whole program for x86-64, whose every instruction is counted here.
//
//   function  calls  instructions  branches  system calls
//   _start               34           20           1
//   outer       10       30           20           0      it runs on into `tail`, without a branch
//   tail        10       20           10           0
//   leaf        20       60           20          20
//   in all              144           70          21
#define FUNCTION(name) .globl name; .type name, @function; name:
#define END(name) .size name, . - name

    .text
FUNCTION(_start)
    mov $10, %ebx
1:  call outer
    dec %ebx
    jnz 1b
    mov $231, %eax // exit_group
    xor %edi, %edi
    syscall
END(_start)

FUNCTION(outer)
    call leaf
    call leaf
    nop
END(outer)

FUNCTION(tail)
    nop
    ret
END(tail)

FUNCTION(leaf)
    mov $110, %eax // getppid
    syscall
    ret
END(leaf)

    .section .note.GNU-stack, "", @progbits
