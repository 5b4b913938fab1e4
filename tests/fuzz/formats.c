// The first bytes of a file that a translated program executes: a script's first line, or an ELF header and
// its segments.
#include "fuzz.h"

#undef LENGTH
#include "engine/translate/runner/formats.c" // NOLINT(bugprone-suspicious-include): it is the runner's alone

static void try_script(const char *text, size_t size)
{
    char head[FORMAT_HEAD_BYTES] = {0};
    struct script script;
    memcpy(head, text, MIN(size, sizeof head));
    if (!formats_read_script(head, &script))
        return;
    if (!*script.interpreter || strpbrk(script.interpreter, " \t\n"))
        abort();
    if (script.argument && (!*script.argument || strchr(script.argument, '\n')))
        abort();
}

static void try_elf(const char *text, size_t size)
{
    struct elf elf = {0};
    uint64_t start = 0, end = 0;
    memcpy(&elf, text, MIN(size, sizeof elf));
    if (!formats_is_elf(&elf.header) || !formats_elf_extent(&elf, &start, &end))
        return;
    const Elf64_Phdr *first = formats_elf_segment(&elf, PT_LOAD);
    if (start % PAGE || end % PAGE || first->p_vaddr < start || first->p_vaddr + first->p_memsz > end)
        abort();
}

static void check_name(void *end, const struct elf_function *function)
{
    if (function->name + strlen(function->name) >= (const char *)end)
        abort();
}

static void fuzz(struct arena *arena, const char *text, size_t size, struct error *error)
{
    (void)arena, (void)error;
    try_script(text, size);
    try_elf(text, size);
    const struct bytes constants = formats_section((struct bytes){(const uint8_t *)text, size}, ".rodata");
    if (constants.start + constants.size > (const uint8_t *)text + size)
        abort();
    formats_each_function((const uint8_t *)text, size, true, check_name, (void *)(text + size));
}
