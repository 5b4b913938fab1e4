// Finds the direct branches in a function's code, on x86-64 with Zydis and on arm64. On other architectures,
// and in a file that is not for the host's, it finds none.
#pragma once

#include "symbols/elf_file.h"

enum branch_kind { BRANCH_JUMP, BRANCH_CONDITIONAL, BRANCH_CALL };

struct branch {
    uint64_t from, to; // as linked
    enum branch_kind kind;
};

typedef VEC(struct branch) branch_vec;

branch_vec branches_in(struct arena *arena, const struct elf_file *file, const struct elf_symbol *function);

// For an instruction of x86-64 that is known to be a branch: false unless it is a direct one. It needs no
// decoder, and so suits the hundreds of thousands that a large program runs.
bool branches_x86_at(const struct elf_file *file, uint64_t address, struct branch *branch);
