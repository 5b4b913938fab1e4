#include "engine/translate/runner/stack.h"

#include <linux/prctl.h>

#include "engine/translate/runner/cpu.h"
#include "engine/translate/runner/failure.h"
#include "engine/translate/runner/guest.h"
#include "engine/translate/runner/lock.h"
#include "engine/translate/runner/regions.h"
#include "engine/translate/runner/repeatable.h"
#include "engine/translate/runner/shared.h"
#include "engine/translate/runner/sites.h"
#include "engine/translate/runner/vdso.h"

enum {
    AUXILIARY_COUNT = 20,
    RANDOM_BYTES = 16,
    VECTORS_STEP = 4 * PAGE,   // room for two thousand variables
    LEAST_SIGNAL_STACK = 3632, // what a CPU with AVX-512 needs
};

#define PLATFORM "x86_64"
#define LOADER_START "\x48\x89\xe7\xe8"  // mov rdi, rsp; call
#define BRANCH_TARGET "\xf3\x0f\x1e\xfa" // endbr64

// The whole set of vectors, which waits above the strings while the loader's stack covers its place.
static const uint64_t *waiting;
static size_t waiting_size;

uint64_t stack_auxiliary(const struct arguments *arguments, uint64_t type)
{
    for (const Elf64_auxv_t *it = arguments->auxiliary; it->a_type != AT_NULL; it++)
        if (it->a_type == type)
            return it->a_un.a_val;
    return 0;
}

static bool is_for_loader(const char *variable)
{
    return string_starts_with(variable, "LD_") || string_starts_with(variable, "GLIBC_") ||
           string_starts_with(variable, "MALLOC_");
}

// Where the loader's first call returns to, or 0 if it does not start as glibc's does.
static uint64_t end_of_loading(const struct arguments *arguments, const struct loaded *loaded)
{
    char code[16];
    if (!loaded->interpreter || stack_auxiliary(arguments, AT_SECURE) ||
        !guest_read(code, loaded->start, sizeof code))
        return 0;
    const size_t skipped = string_starts_with(code, BRANCH_TARGET) ? strlen(BRANCH_TARGET) : 0;
    if (!string_starts_with(code + skipped, LOADER_START))
        return 0;
    return loaded->start + skipped + strlen(LOADER_START) + sizeof(int32_t);
}

static uint64_t put(uint64_t *end, const void *bytes, size_t size)
{
    memcpy(pointer_to(*end), bytes, size);
    *end += size;
    return *end - size;
}

static uint64_t put_string(uint64_t *end, const char *text)
{
    return put(end, text, strlen(text) + 1);
}

// The same entries on every machine, whatever its kernel adds.
static void make_auxiliary(const struct arguments *arguments, const struct loaded *loaded, uint64_t *strings,
                           Elf64_auxv_t made[AUXILIARY_COUNT])
{
    const uint64_t fixed[] = {repeatable_seed(), repeatable_seed()};
    const void *random = orders->is_deterministic ? fixed : pointer_to(stack_auxiliary(arguments, AT_RANDOM));
    const uint64_t random_at = put(strings, random, RANDOM_BYTES),
                   platform_at = put_string(strings, PLATFORM);
    const bool has_vdso = !orders->is_deterministic && stack_auxiliary(arguments, AT_SYSINFO_EHDR);
    const Elf64_auxv_t entries[AUXILIARY_COUNT] = {
        {has_vdso ? AT_SYSINFO_EHDR : AT_IGNORE, {VDSO_AT}},
        {AT_MINSIGSTKSZ, {MAX(stack_auxiliary(arguments, AT_MINSIGSTKSZ), LEAST_SIGNAL_STACK)}},
        {AT_HWCAP, {CPU_OLD_FEATURES}},
        {AT_PAGESZ, {PAGE}},
        {AT_CLKTCK, {stack_auxiliary(arguments, AT_CLKTCK)}},
        {AT_PHDR, {loaded->headers}},
        {AT_PHENT, {sizeof(Elf64_Phdr)}},
        {AT_PHNUM, {loaded->header_count}},
        {AT_BASE, {loaded->interpreter}},
        {AT_FLAGS, {0}},
        {AT_ENTRY, {loaded->entry}},
        {AT_UID, {stack_auxiliary(arguments, AT_UID)}},
        {AT_EUID, {stack_auxiliary(arguments, AT_EUID)}},
        {AT_GID, {stack_auxiliary(arguments, AT_GID)}},
        {AT_EGID, {stack_auxiliary(arguments, AT_EGID)}},
        {AT_SECURE, {stack_auxiliary(arguments, AT_SECURE)}},
        {AT_RANDOM, {random_at}},
        {AT_EXECFN, {put_string(strings, arguments->name)}},
        {AT_PLATFORM, {platform_at}},
    };
    memcpy(made, entries, sizeof entries);
    if (has_vdso)
        vdso_copy(stack_auxiliary(arguments, AT_SYSINFO_EHDR));
}

static size_t size_of_vectors(size_t argument_count, size_t variable_count)
{
    return (argument_count + variable_count + 3) * sizeof(uint64_t) + AUXILIARY_COUNT * sizeof(Elf64_auxv_t);
}

// Below the mapping the stack grows as any other, up to its limit.
static void map_stack(uint64_t end, bool is_executable)
{
    const int protection = PROT_READ | PROT_WRITE | (is_executable ? PROT_EXEC : 0);
    const uint64_t start = STACK_AT - 32 * PAGE;
    area_map(start, end - start, protection, MAP_GROWSDOWN | MAP_STACK);
    regions_add((struct region){
        .start = STACK_AT - STACK_ROOM, .end = end, .protection = (uint8_t)protection, .is_volatile = true});
}

// Lets /proc follow the program's changes to its arguments, and name its stack. A kernel that refuses still
// shows the strings that the runner got, which are the same.
static void tell_kernel(struct prctl_mm_map map, const struct loaded *loaded)
{
    map.start_code = map.start_data = loaded->image_start;
    map.end_code = map.end_data = map.start_brk = map.brk = loaded->image_end;
    map.auxv_size = AUXILIARY_COUNT * sizeof(Elf64_auxv_t);
    map.exe_fd = UINT32_MAX;
    SYSTEM(prctl, PR_SET_MM, PR_SET_MM_MAP, &map, sizeof map);
}

// From the stack pointer up: the whole vectors; the loader's; its strings and the auxiliary ones; the
// arguments and the environment; the whole vectors again, waiting. The loader changes some of its strings.
uint64_t stack_build(const struct arguments *arguments, const struct loaded *loaded)
{
    const size_t argc = arguments->argument_count;
    size_t own_count = 0, own_bytes = RANDOM_BYTES + sizeof PLATFORM + strlen(arguments->name) + 1;
    for (size_t i = 0; i < arguments->variable_count; i++)
        if (is_for_loader(arguments->environment[i]))
            own_count++, own_bytes += strlen(arguments->environment[i]) + 1;
    // The kernel has laid the strings out one after another.
    const char *first = arguments->argv[0];
    const char *last = arguments->variable_count ? arguments->environment[arguments->variable_count - 1]
                                                 : arguments->argv[argc - 1];
    const size_t string_bytes = (size_t)(last - first) + strlen(last) + 1;
    waiting_size = size_of_vectors(argc, arguments->variable_count);
    const uint64_t own_at = STACK_AT + round_up(waiting_size, VECTORS_STEP);
    uint64_t own_strings = own_at + size_of_vectors(argc, own_count);
    const uint64_t strings_at = round_up(own_strings + own_bytes, PAGE);
    const uint64_t waiting_at = round_up(strings_at + string_bytes + 1, sizeof(uint64_t));
    const uint64_t hook = end_of_loading(arguments, loaded);

    lock_take();
    map_stack(round_up(waiting_at + waiting_size, PAGE), loaded->has_executable_stack);
    memcpy(pointer_to(strings_at), first, string_bytes);
    Elf64_auxv_t auxiliary[AUXILIARY_COUNT];
    make_auxiliary(arguments, loaded, &own_strings, auxiliary);
    if (hook)
        sites_add((struct site){.address = hook, .kind = SITE_LOADED});
    lock_release();

    uint64_t *whole = pointer_to(waiting_at), *own = pointer_to(own_at);
    waiting = whole;
    *whole++ = *own++ = argc;
    for (size_t i = 0; i < argc; i++)
        *whole++ = *own++ = strings_at + (uint64_t)(arguments->argv[i] - first);
    *whole++ = *own++ = 0;
    for (size_t i = 0; i < arguments->variable_count; i++) {
        *whole++ = strings_at + (uint64_t)(arguments->environment[i] - first);
        if (is_for_loader(arguments->environment[i]))
            *own++ = put_string(&own_strings, arguments->environment[i]);
    }
    *whole++ = *own++ = 0;
    memcpy(whole, auxiliary, sizeof auxiliary);
    memcpy(own, auxiliary, sizeof auxiliary);

    const uint64_t arguments_end = waiting[argc] + strlen(arguments->argv[argc - 1]) + 1;
    tell_kernel((struct prctl_mm_map){.start_stack = hook ? own_at : STACK_AT,
                                      .arg_start = strings_at,
                                      .arg_end = arguments_end,
                                      .env_start = arguments_end,
                                      .env_end = strings_at + string_bytes,
                                      .auxv = (__u64 *)auxiliary},
                loaded);
    if (hook)
        return own_at;
    memcpy(pointer_to(STACK_AT), waiting, waiting_size);
    return STACK_AT;
}

void stack_reveal_environment(struct registers *registers)
{
    memcpy(pointer_to(STACK_AT), waiting, waiting_size);
    registers->general[RSP] = STACK_AT;
}
