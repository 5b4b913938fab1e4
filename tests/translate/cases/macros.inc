// For the cases in assembly. They may change any register but rsp.
#include "cases.h"

.section .note.GNU-stack, "", @progbits
.text

.macro case name
    .pushsection cases, "a"
    .balign 64
    .long .Lcase\@ - ., 1
    .asciz "\name"
    .balign 64
    .popsection
.Lcase\@:
.endm

// Points a register at `bad` if the case is armed, and otherwise at `good`. It changes r14 and the flags.
.macro aim register, bad, good=WRITABLE_PAGE+2048
    movabs $\good, \register
    movabs $\bad, %r14
    test %edi, %edi
    cmovnz %r14, \register
.endm

.macro only_armed
    test %edi, %edi
    jnz .Larmed\@
    ret
.Larmed\@:
.endm

.macro resume_at label
    lea \label(%rip), %r15
.endm

.macro set_flags value
    push $\value
    popf
.endm

// Shifts the status and direction flags into rbx, and leaves them as they were.
.macro note_flags
    pushf
    rol $12, %rbx
    mov (%rsp), %r13
    and $0xcd5, %r13
    xor %r13, %rbx
    popf
.endm
