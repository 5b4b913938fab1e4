// A whole program for x86-64 whose functions are split and cloned as a compiler would. With N = 10:
//
//   function  calls  instructions
//   _start        1  4 + 7 N = 74
//   split       2 N          70      half of the calls go straight to a clone; both go on in other pieces
//   looping       N          90      it jumps back to its first instruction twice in each call
//   spinning      N          70      likewise, but by a conditional branch
//   hopper        N          10      it only jumps to `landing`
//   landing       N   N (1 + EXTRA)  named LANDING, if that is defined
#define FUNCTION(name) .type name, @function; name:
#define END(name) .size name, . - name
#ifndef N
#define N 10
#endif
#ifndef EXTRA
#define EXTRA 0
#endif
#ifndef LANDING
#define LANDING landing
#endif

    .text
    .globl _start
FUNCTION(_start)
    mov $N, %ebx
1:  call split
    call split.constprop.0
    call looping
    call spinning
    call hopper
    dec %ebx
    jnz 1b
    mov $231, %eax // exit_group
    xor %edi, %edi
    syscall
END(_start)

FUNCTION(split)
    call split.part.0
    mov $2, %ecx
    ret
END(split)

FUNCTION(split.part.0)
    ret
END(split.part.0)

FUNCTION(split.constprop.0)
    jmp split.constprop.0.cold
END(split.constprop.0)

FUNCTION(split.constprop.0.cold)
    mov $3, %edx
    ret
END(split.constprop.0.cold)

FUNCTION(looping)
    dec %ecx
    js 1f
    jmp looping
1:  ret
END(looping)

FUNCTION(spinning)
    dec %edx
    jnz spinning
    ret
END(spinning)

FUNCTION(hopper)
    jmp LANDING
END(hopper)

FUNCTION(LANDING)
    .fill EXTRA, 1, 0x90
    ret
END(LANDING)

    .data // Valgrind reads no names from a file without any
    .long 1

    .section .note.GNU-stack, "", @progbits
