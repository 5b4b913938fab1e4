// A function as compilers leave it, for x86-64. `split` is called 30 times: 10 calls go on into its part, 10
// return early, and 10 go straight to its clone. `spin` is called once, and loops to its first instruction.
#define FUNCTION(name) .type name, @function; name:
#define END(name) .size name, . - name

    .text
FUNCTION(split.part.0)
    ret
END(split.part.0)

FUNCTION(split.constprop.0)
    ret
END(split.constprop.0)

FUNCTION(split)
    test %edi, %edi
    jz 1f
    jmp split.part.0
1:  ret
END(split)

FUNCTION(spin)
    dec %edi
    jnz spin
    ret
END(spin)

    .globl main
FUNCTION(main)
    push %rbx
    mov $10, %ebx
1:  mov $1, %edi
    call split
    xor %edi, %edi
    call split
    call split.constprop.0
    dec %ebx
    jnz 1b
    mov $5, %edi
    call spin
    pop %rbx
    xor %eax, %eax
    ret
END(main)

    .section .note.GNU-stack, "", @progbits
