#include "engine/translate/runner/loader.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "engine/translate/runner/failure.h"
#include "engine/translate/runner/fence.h"
#include "engine/translate/runner/layout.h"
#include "engine/translate/runner/memory.h"

enum { NO_INTERPRETER = INT_MIN };

bool loader_read(int fd, uint64_t file_at, struct elf *elf)
{
    uint64_t start = 0, end = 0;
    elf->header = (Elf64_Ehdr){0};
    if (SYSTEM(pread64, fd, &elf->header, sizeof elf->header, file_at) != sizeof elf->header ||
        !formats_is_elf(&elf->header))
        return false;
    const int64_t size = elf->header.e_phnum * (int64_t)sizeof *elf->segments;
    return SYSTEM(pread64, fd, elf->segments, size, file_at + elf->header.e_phoff) == size &&
           formats_elf_extent(elf, &start, &end) &&
           (elf->header.e_type == ET_DYN || !layout_is_reserved(start, end));
}

static int protection_of(const Elf64_Phdr *segment)
{
    return (segment->p_flags & PF_R ? PROT_READ : 0) | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
           (segment->p_flags & PF_X ? PROT_EXEC : 0);
}

static bool map_segment(int fd, uint64_t file_at, const Elf64_Phdr *segment, uint64_t bias, map_function *map)
{
    const int protection = protection_of(segment), flags = MAP_PRIVATE | MAP_FIXED;
    const uint64_t address = bias + segment->p_vaddr, start = round_down(address, PAGE);
    const uint64_t file_end = address + segment->p_filesz, end = round_up(address + segment->p_memsz, PAGE);
    const uint64_t zeros_at = segment->p_filesz ? round_up(file_end, PAGE) : start;
    if (zeros_at > start && map(start, zeros_at - start, protection, flags, fd,
                                file_at + round_down(segment->p_offset, PAGE)) < 0)
        return false;
    if (zeros_at > file_end && segment->p_memsz > segment->p_filesz && protection & PROT_WRITE) {
        static const uint8_t zeros[PAGE];
        if (entry_copy(pointer_to(file_end), zeros, zeros_at - file_end))
            return false;
    }
    return end <= zeros_at || map(zeros_at, end - zeros_at, protection, flags | MAP_ANONYMOUS, -1, 0) >= 0;
}

bool loader_map(int fd, uint64_t file_at, const struct elf *elf, uint64_t bias, map_function *map)
{
    for (const Elf64_Phdr *it = elf->segments; it < elf->segments + elf->header.e_phnum; it++)
        if (it->p_type == PT_LOAD && !map_segment(fd, file_at, it, bias, map))
            return false;
    return true;
}

// A descriptor, with the interpreter read from it; NO_INTERPRETER; or another negative number.
static int open_interpreter(int fd, const struct elf *program, struct elf *interpreter)
{
    char path[PATH_MAX];
    const Elf64_Phdr *name = formats_elf_segment(program, PT_INTERP);
    if (!name)
        return NO_INTERPRETER;
    if (name->p_filesz < 2 || name->p_filesz > sizeof path ||
        SYSTEM(pread64, fd, path, name->p_filesz, name->p_offset) != (int64_t)name->p_filesz ||
        path[name->p_filesz - 1])
        return -1;
    const int opened = (int)SYSTEM(open, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    fence_check_file(opened);
    if (opened < 0 || loader_read(opened, 0, interpreter))
        return opened;
    SYSTEM(close, opened);
    return -1;
}

static bool is_cut_short(int fd, const struct elf *elf)
{
    struct stat file = {0};
    SYSTEM(fstat, fd, &file);
    for (const Elf64_Phdr *it = elf->segments; it < elf->segments + elf->header.e_phnum; it++)
        if (it->p_type == PT_LOAD && it->p_filesz && it->p_offset + it->p_filesz > (uint64_t)file.st_size)
            return true;
    return false;
}

bool loader_can_load(int fd)
{
    struct elf program, interpreter;
    if (!loader_read(fd, 0, &program) || is_cut_short(fd, &program))
        return false;
    const int opened = open_interpreter(fd, &program, &interpreter);
    if (opened >= 0)
        SYSTEM(close, opened);
    return opened >= 0 || opened == NO_INTERPRETER;
}

static _Noreturn void give_up(void)
{
    failure_stop(FAULT_INTERNAL, "could not be loaded", 0);
}

static uint64_t load_interpreter(int fd, const struct elf *elf)
{
    uint64_t start = 0, end = 0, bias = 0;
    formats_elf_extent(elf, &start, &end);
    if (elf->header.e_type == ET_DYN)
        bias = MAPS_END - end;
    if (!loader_map(fd, 0, elf, bias, memory_map))
        give_up();
    SYSTEM(close, fd);
    return bias;
}

static uint64_t address_of_headers(const struct elf *elf)
{
    for (const Elf64_Phdr *it = elf->segments; it < elf->segments + elf->header.e_phnum; it++)
        if (it->p_type == PT_LOAD && elf->header.e_phoff - it->p_offset < it->p_filesz)
            return elf->header.e_phoff - it->p_offset + it->p_vaddr;
    return 0;
}

struct loaded loader_load(int fd)
{
    struct elf program, interpreter;
    uint64_t start = 0, end = 0;
    if (!loader_read(fd, 0, &program))
        give_up();
    formats_elf_extent(&program, &start, &end);
    const uint64_t bias = program.header.e_type == ET_DYN ? PROGRAM_AT - round_down(start, HUGE_PAGE) : 0;
    const int opened = open_interpreter(fd, &program, &interpreter);
    if ((opened < 0 && opened != NO_INTERPRETER) || !loader_map(fd, 0, &program, bias, memory_map))
        give_up();
    memory_start_heap(bias + end);
    const Elf64_Phdr *stack = formats_elf_segment(&program, PT_GNU_STACK);
    struct loaded loaded = {.start = bias + program.header.e_entry,
                            .entry = bias + program.header.e_entry,
                            .headers = bias + address_of_headers(&program),
                            .header_count = program.header.e_phnum,
                            .image_start = bias + start,
                            .image_end = bias + end,
                            .has_executable_stack = stack && stack->p_flags & PF_X};
    if (opened >= 0) {
        loaded.interpreter = load_interpreter(opened, &interpreter);
        loaded.start = loaded.interpreter + interpreter.header.e_entry;
    }
    return loaded;
}
