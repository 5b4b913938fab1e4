#include "engine/translate/runner/vdso.h"

#include <elf.h>

#include "engine/translate/runner/area.h"
#include "engine/translate/runner/regions.h"
#include "engine/translate/runner/shared.h"

static uint64_t size, shift;

// The whole file is mapped, and ends with its section headers.
void vdso_copy(uint64_t original)
{
    const Elf64_Ehdr *header = pointer_to(original);
    const Elf64_Phdr *code = pointer_to(original + header->e_phoff);
    size = round_up(MAX(code->p_filesz, header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr)), PAGE);
    shift = original - VDSO_AT;
    area_map(VDSO_AT, size, PROT_READ | PROT_WRITE, MAP_POPULATE);
    memcpy(pointer_to(VDSO_AT), header, size);
    SYSTEM(mprotect, VDSO_AT, size, PROT_READ);
    regions_add(
        (struct region){.start = VDSO_AT, .end = VDSO_AT + size, .protection = PROT_READ | PROT_EXEC});
}

// The data, which holds the time, lies just below the code.
uint64_t vdso_redirect(uint64_t pc, uint64_t address)
{
    if (pc - VDSO_AT >= size || address >= VDSO_AT)
        return address;
    ledger->read_clock = true;
    return address + shift;
}
