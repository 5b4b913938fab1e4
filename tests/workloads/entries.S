// Functions with more than one way in. main calls `cloned` 10 times, `split` 10 times, `loops` and `restarts` once.
    .macro function name
    .type \name, @function
\name:
    .endm
    .macro end name
    .size \name, . - \name
    .endm

    .text
function cloned
    ret
end cloned

function cloned.constprop.0
    nop
    ret
end cloned.constprop.0

function split
    test %edi, %edi
    jz 1f
    jmp split.part.0
1:  ret
end split

function split.part.0
    ret
end split.part.0

function loops
    dec %edi
    jnz loops
    ret
end loops

function restarts
    dec %edi
    jz 1f
    jmp restarts
1:  ret
end restarts

function only.isra.0
    ret
end only.isra.0

    .globl main
function main
    call cloned
    .rept 9
    call cloned.constprop.0
    .endr
    .rept 4
    xor %edi, %edi
    call split
    inc %edi
    call split
    .endr
    call split.part.0
    call split.part.0
    mov $7, %edi
    call loops
    mov $7, %edi
    call restarts
    call only.isra.0
    xor %eax, %eax
    ret
end main

    .section .note.GNU-stack, "", @progbits
