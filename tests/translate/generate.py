#!/usr/bin/env python3
"""Usage: generate.py SEED >FILE.s

Writes a program of random x86-64 instructions, for `cc -nostdlib -static`. It prints, as 64-bit words, its registers, its
flags, its memory, and last how many timer signals it took. With no argument it runs its body twice; with one, a thousand
times; with two, a thousand times under a fast timer, whose handler exits with 77 if rip is outside the program.

Nothing reads a flag that the architecture leaves undefined, nor the trap flag, so every run prints the same.
"""
import random
import sys

LETTERED = ("a", "c", "d", "b")
REGISTERS = ([(f"r{x}x", f"e{x}x", f"{x}x", f"{x}l") for x in LETTERED] + [(f"r{x}", f"e{x}", x, f"{x}l") for x in ("bp", "si", "di")]
             + [(f"r{n}", f"r{n}d", f"r{n}w", f"r{n}b") for n in range(8, 16)])
SUFFIXES = "qlwb"
CONDITIONS = "o no b ae e ne be a s ns p np l ge le g".split()
DEFINED_FLAGS = 0x8C5
DATA_BYTES = 1024
FUNCTIONS = 6

# The names of the words that the program prints before its memory.
DUMPED = [r[0] for r in REGISTERS] + ["flags"] + [f"ymm{n}[{i}]" for n in range(16) for i in range(4)]
# What each timer signal adds: instructions, branches and system calls.
TICK = (9, 2, 1)


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.labels = 0
        self.callable = 0  # a function calls only those before it

    def label(self):
        self.labels += 1
        return f"L{self.labels}"

    def register(self, size=0):
        return "%" + self.pick(REGISTERS)[size]

    def immediate(self, size):
        bits = self.pick((7, (31, 31, 15, 7)[size]))
        return f"${self.random.randrange(-1 << bits, 1 << bits)}"

    def memory(self):
        """The lines that prepare an operand, and the operand."""
        offset = self.random.randrange(DATA_BYTES - 256 - 32)
        base, index = self.random.sample(REGISTERS, 2)
        load = f"lea data(%rip), %{base[0]}"
        return self.pick((([], f"data+{offset}(%rip)"), ([], f"data+{offset}(%rip)"), ([load], f"{offset}(%{base[0]})"),
                          ([load, f"movzbl %{index[3]}, %{index[1]}"], f"{offset}(%{base[0]},%{index[0]})")))

    def operand(self, size):
        return self.memory() if self.random.random() < 0.35 else ([], self.register(size))

    def settle(self, defined):
        """Uses one of the conditions that are defined, and then defines all flags again."""
        return [f"set{self.pick(defined)} {self.register(3)}", f"{self.pick(('cmp', 'add', 'sub'))} {self.register()}, {self.register()}"]

    def arithmetic(self):
        size = self.random.randrange(4)
        name = self.pick("add sub adc sbb xor xor add and or cmp test mov".split()) + SUFFIXES[size]
        lines, place = self.operand(size)
        other = self.register(size)
        return lines + [f"{name} " + self.pick((f"{other}, {place}", f"{place}, {other}", f"{self.immediate(size)}, {place}"))]

    def unary(self):
        size = self.random.randrange(4)
        lines, place = self.operand(size)
        name = self.pick(("inc", "dec", "neg", "not", "shl", "sar", "rol", "ror", "rcl", "rcr"))
        return lines + [f"{name}{SUFFIXES[size]} {place}"]

    def shift(self):
        size = self.random.randrange(2)
        lines, place = self.operand(size)
        count = self.pick(("%cl", "%cl", f"${self.random.randrange(64)}"))
        name = self.pick(("shl", "shr", "sar", "rol", "ror", "rcl"))
        zero = self.pick(([], [], ["mov $0, %cl"])) if not lines else []
        return lines + zero + [f"{name}{SUFFIXES[size]} {count}, {place}"] + self.settle(("c", "z", "s"))

    def multiply(self):
        lines, place = self.operand(0)
        return lines + [self.pick((f"imul {place}, {self.register()}", f"mulq {place}",
                                   f"imul {self.immediate(0)}, {place}, {self.register()}"))] + self.settle(("c", "o"))

    def conditional(self):
        size = self.random.randrange(3)
        if self.random.random() < 0.4:
            lines, place = self.operand(3)
            return lines + [f"set{self.pick(CONDITIONS)} {place}"]
        lines, place = self.operand(size)
        return lines + [f"cmov{self.pick(CONDITIONS)} {place}, {self.register(size)}"]

    def move(self):
        lines, place = self.operand(0)
        a, b = self.register(), self.register()
        return self.pick((
            [f"movabs ${self.random.getrandbits(64)}, {a}"], [f"lea 77({a},{b},4), {self.register(self.random.randrange(3))}"],
            [f"movsbq {self.register(3)}, {a}"], [f"bswap {a}"], [self.pick(("cqo", "cltq", "cmc", "stc", "clc", "sahf", "nop"))],
            [f"{self.pick(('add', 'mov', 'xchg', 'sbb'))} %{self.pick(LETTERED)}h, %{self.pick(LETTERED)}{self.pick('hl')}"],
            lines + [f"{self.pick(('xadd', 'cmpxchg'))} {a}, {place}"], lines + [f"popcnt {place}, {a}"],
            ["pushf", f"andq ${DEFINED_FLAGS}, (%rsp)", f"pop {a}"]))

    def vector(self):
        lines, place = self.memory()
        x, y, z = (self.random.randrange(16) for _ in range(3))
        name = self.pick(("paddd", "psubb", "pxor", "pmullw", "pshufb", "punpcklbw"))
        return self.pick((
            [f"{name} %xmm{x}, %xmm{y}"], [f"{name} data+{16 * z}(%rip), %xmm{y}"], lines + [f"v{name} {place}, %ymm{x}, %ymm{y}"],
            lines + [f"vpalignr ${z}, {place}, %ymm{x}, %ymm{y}"], lines + [f"vmovdqu %ymm{x}, {place}"],
            lines + [f"movups {place}, %xmm{x}"], [f"movq %xmm{x}, {self.register()}"], [f"pinsrq $1, {self.register()}, %xmm{x}"],
            [f"vptest %ymm{x}, %ymm{y}"], lines + [f"shlx {self.register()}, {place}, {self.register()}"]))

    def string(self):
        return ["lea data(%rip), %rsi", f"lea data+{self.random.randrange(256, 512)}(%rip), %rdi", "and $3, %ecx",
                self.pick(("rep movsb", "rep stosq", "repe cmpsb", "repne scasw"))]

    def system_call(self):
        return ["mov $-1, %edi", f"mov ${self.pick((3, 11))}, %eax", "syscall", f"and ${DEFINED_FLAGS}, %r11"]  # close, munmap

    def fault(self):
        start, end, address = self.label(), self.label(), self.register()
        lines, faulting = self.pick((([], "ud2"), ([], "hlt"), ([], f"add {address}, _start(%rip)"), (["mov $0, %ecx"], "div %rcx"),
                                     ([f"mov $8, {address}"], f"adc ({address}), {self.register()}"),
                                     ([f"mov $8, {address}"], f"call *({address})")))
        return lines + [f"movb ${end} - {start}, skipped(%rip)", f"{start}: {faulting}", f"{end}:"]

    def red_zone(self):
        place, over = f"-{self.random.randrange(1, 17) * 8}(%rsp)", self.label()
        return [f"mov {self.register()}, {place}", *self.jump(over), f"{over}:", *self.arithmetic(), f"add {place}, {self.register()}"]

    def indirect(self, name, target):
        register = self.register()
        load = f"lea {target}(%rip), {register}"
        return self.pick(([f"{name} {target}"], [load, f"{name} *{register}"],
                          [load, f"mov {register}, target(%rip)", f"{name} *target(%rip)"]))

    def jump(self, target):
        return self.indirect("jmp", target) if self.random.random() < 0.3 else [f"j{self.pick(CONDITIONS)} {target}"]

    def call(self):
        return self.indirect("call", f"function{self.random.randrange(self.callable)}") if self.callable else []

    def forward(self, depth):
        over = self.label()
        return [*self.jump(over), *self.sequence(depth), f"{over}:"]

    def switch(self, depth):
        table, end, *arms = (self.label() for _ in range(6))
        index, base = self.random.sample(REGISTERS, 2)
        lines = [f"and $3, %{index[1]}", f"lea {table}(%rip), %{base[0]}", f"add (%{base[0]},%{index[0]},8), %{base[0]}",
                 f"jmp *%{base[0]}", f"{table}:", *(f".quad {arm} - {table}" for arm in arms)]
        for arm in arms:
            lines += [f"{arm}:", *self.sequence(depth), f"jmp {end}"]
        return lines + [f"{end}:"]

    def loop(self, depth):
        top, again, end = self.label(), self.label(), self.label()
        ending = self.pick((["decq (%rsp)", f"jnz {top}"],
                            ["pop %rcx", f"loop {again}", "push %rcx", f"jmp {end}", f"{again}: push %rcx", f"jmp {top}"]))
        return [f"push ${self.random.randrange(1, 5)}", f"{top}:", *self.sequence(depth), *ending, f"{end}: lea 8(%rsp), %rsp"]

    def pushed(self, depth):
        (before, source), (after, destination) = self.operand(0), self.operand(0)
        return [*before, f"pushq {source}", *self.sequence(depth), *after, f"popq {destination}"]

    def sequence(self, depth, length=None):
        simple = {self.arithmetic: 30, self.unary: 8, self.shift: 6, self.multiply: 3, self.conditional: 10, self.move: 14,
                  self.vector: 10, self.string: 1, self.system_call: 0.3, self.fault: 0.7, self.red_zone: 2, self.call: 2}
        nested = {self.forward: 10, self.switch: 1, self.loop: 2, self.pushed: 3} if depth else {}
        choices = simple | nested
        lines = []
        for choice in self.random.choices(list(choices), list(choices.values()), k=length or self.random.randrange(1, 7)):
            lines += choice(depth - 1) if choice in nested else choice()
        return lines

    def program(self):
        functions = []
        for number in range(FUNCTIONS):
            functions += [f"function{number}:", *self.sequence(1, 8), "ret"]
            self.callable += 1
        dump = [f"mov %{r[0]}, dump+{8 * i}(%rip)" for i, r in enumerate(REGISTERS)]
        dump += [f"vmovdqu %ymm{n}, dump+{128 + 32 * n}(%rip)" for n in range(16)]
        return FRAME.format(
            load="\n".join(f"movabs ${self.random.getrandbits(64)}, %{r[0]}" for r in REGISTERS), flags=DEFINED_FLAGS,
            body="\n".join(self.sequence(3, 200)), functions="\n".join(functions), dump="\n".join(dump), dump_bytes=8 * len(DUMPED),
            data=", ".join(str(self.random.getrandbits(64)) for _ in range(DATA_BYTES // 8)))


FRAME = """
.macro kernel number, a=$0, b=$0, c=$0
    mov $\\number, %eax; mov \\a, %rdi; mov \\b, %rsi; mov \\c, %rdx; mov $8, %r10d
    syscall
.endm
.globl _start
_start:
    mov (%rsp), %rbx
    lea stack(%rip), %rsp
    lea on_fault_action(%rip), %rbp
    .irp signal, 4, 8, 11
    kernel 13, $\\signal, %rbp                  # rt_sigaction
    .endr
    lea on_tick_action(%rip), %rbp
    kernel 13, $14, %rbp
    lea rounds_by_argc-8(%rip), %rbp
    mov (%rbp,%rbx,8), %rax
    mov %rax, rounds(%rip)
    shl $5, %rbx
    lea timer_by_argc-32(%rip), %rbp
    add %rbx, %rbp
    kernel 38, $0, %rbp                         # setitimer
{load}
    cmp %rax, %rbx
round:
{body}
    pushf; andq ${flags}, (%rsp); pop dump+120(%rip)
    decq rounds(%rip)
    jnz round
{dump}
    lea alarm_mask(%rip), %rbp
    kernel 14, $0, %rbp                         # rt_sigprocmask
    lea dump(%rip), %rbp
    kernel 1, $1, %rbp, $(dump_end-dump)        # write
    kernel 231
{functions}

on_fault:                                       # mixes rip, the flags and the registers into `faults`
    mov 176(%rdx), %rax
    and ${flags}, %eax
    add faults(%rip), %rax
    .irp i, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16
    lea (%rax,%rax,2), %rax
    add 40+8*\\i(%rdx), %rax
    .endr
    add 16(%rsi), %rax
    mov %rax, faults(%rip)
    movzbl skipped(%rip), %eax
    add %rax, 168(%rdx)
    ret
on_tick:
    lea _start(%rip), %rcx
    mov 168(%rdx), %rax
    sub %rcx, %rax
    cmp $text_end - _start, %rax
    jae 1f
    incq ticks(%rip)
    ret
1:  kernel 231, $77
restore:
    mov $15, %eax
    syscall
text_end:

.data
.balign 64
dump: .space {dump_bytes}
data: .quad {data}
faults: .quad 0
ticks: .quad 0
dump_end:
on_fault_action: .quad on_fault, 0x04000004, restore, 0
on_tick_action: .quad on_tick, 0x04000004, restore, 0
alarm_mask: .quad 1 << 13
rounds_by_argc: .quad 2, 1000, 1000
timer_by_argc: .quad 0, 0, 0, 0,  0, 0, 0, 0,  0, 100, 0, 100
rounds: .quad 0
target: .quad 0
skipped: .byte 0
.bss
.balign 64
.space 1 << 17
stack:
.section .note.GNU-stack, "", @progbits
"""

if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    print(Generator(int(sys.argv[1])).program())
