#include "engine/trace/image.h"

#include <elf.h>
#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/text.h"
#include "machine/process.h"

// A loader calls its hook before and after it maps the libraries that a program starts with.
enum { STARTUP_CALLS = 2 };

static uint64_t loader_base(struct arena *arena, pid_t tid)
{
    size_t size = 0;
    const Elf64_auxv_t *entries =
        (const void *)file_read(arena, arena_printf(arena, "/proc/%d/auxv", tid), SIZE_MAX, &size);
    for (size_t i = 0; entries && i < size / sizeof *entries; i++)
        if (entries[i].a_type == AT_BASE)
            return entries[i].a_un.a_val;
    return 0;
}

// The hook is the empty function that debuggers break on. 0 if the file has none.
static uint64_t hook_offset(struct image_context *context, const char *loader)
{
    size_t offset = map_find_string(&context->hook_offsets, loader);
    if (offset != NO_INDEX)
        return offset;
    offset = symbol_offset(context->machine, loader, "_dl_debug_state");
    return map_intern_string(context->arena, &context->hook_offsets, loader, offset);
}

static void set_hook(struct image_context *context, struct arena *scratch, struct image *image, pid_t tid,
                     const mapping_vec *mappings)
{
    const uint64_t base = loader_base(scratch, tid);
    vec_each (mapping, mappings) {
        const uint64_t offset = mapping->start == base ? hook_offset(context, mapping->path) : 0;
        if (!offset)
            continue;
        image->hook = base + offset;
        errno = 0;
        image->hook_code = (uint64_t)ptrace(PTRACE_PEEKTEXT, tid, image->hook, NULL);
        if (errno == 0)
            image->hook_is_set =
                ptrace(PTRACE_POKETEXT, tid, image->hook, registers_with_trap(image->hook_code)) == 0;
    }
}

void image_remove_hook(struct image *image, pid_t tid)
{
    if (!image || !image->hook_is_set)
        return;
    if (ptrace(PTRACE_POKETEXT, tid, image->hook, image->hook_code) == 0)
        image->hook_is_set = false;
}

// Whether the stop is for a signal that has nothing to do with the call, unlike its trap or a crash.
static bool is_unrelated_signal(const siginfo_t *stop)
{
    const int number = stop->si_status;
    return stop->si_code == CLD_TRAPPED && number != SIGTRAP && number != SIGSEGV && number != SIGILL &&
           number != SIGBUS;
}

// Runs the thread until it traps, crashes or exits. Returns the last other signal that it got meanwhile, or
// 0.
static int run_to_trap(pid_t tid, siginfo_t *stop)
{
    int deferred = 0;
    while (ptrace(PTRACE_CONT, tid, NULL, NULL) == 0) {
        // WNOWAIT leaves an exit for the usual wait.
        if (waitid(P_PID, (id_t)tid, stop, WSTOPPED | WEXITED | WNOWAIT | __WALL) < 0)
            break;
        if (!is_unrelated_signal(stop))
            break;
        deferred = stop->si_status;
    }
    return deferred;
}

// Calls an IFUNC's resolver in the tracee, since only there is it known which function it picks. The call
// returns into the hook's trap. 0 on failure.
static uint64_t call_resolver(const struct image *image, pid_t tid, const struct registers *at_hook,
                              uint64_t resolver)
{
    if (!registers_call_resolver(tid, at_hook, resolver, image->hook))
        return 0;
    siginfo_t stop = {0};
    const int deferred = run_to_trap(tid, &stop);
    if (stop.si_code == CLD_TRAPPED)
        waitpid(tid, NULL, __WALL | WNOHANG);
    if (deferred)
        kill(tid, deferred);
    struct registers after = {0};
    if (stop.si_status != SIGTRAP || !registers_read(tid, &after))
        return 0;
    return registers_trap_address(&after) == image->hook ? after.result : 0;
}

// Where the file's first byte is; a file that is only mapped as data does not count.
static uint64_t load_address(const mapping_vec *mappings, const char *path)
{
    uint64_t base = 0;
    vec_each (mapping, mappings) {
        if (!text_equal(mapping->path, path))
            continue;
        if (mapping->offset == 0)
            base = mapping->start;
        if (mapping->executable)
            return base;
    }
    return 0;
}

// Returns whether every site has an address. `at_hook` is NULL while nothing can be called yet.
static bool locate_sites(const struct image_context *context, struct image *image, pid_t tid,
                         const mapping_vec *mappings, const struct registers *at_hook)
{
    bool all = true;
    for (size_t i = 0; i < context->sites.count; i++) {
        const struct symbol_site *site = context->sites.items[i];
        const uint64_t base = load_address(mappings, site->path);
        if (!base)
            image->addresses[i] = 0;
        else if (!site->is_ifunc)
            image->addresses[i] = base + site->offset;
        else if (!image->addresses[i] && at_hook)
            image->addresses[i] = call_resolver(image, tid, at_hook, base + site->offset);
        all &= image->addresses[i] != 0;
    }
    return all;
}

struct image *image_new(struct image_context *context, pid_t tid)
{
    struct arena scratch = {0};
    struct image *image = arena_new(context->arena, struct image);
    image->addresses = arena_array(context->arena, uint64_t, context->sites.count);
    const mapping_vec mappings = process_mappings(&scratch, tid);
    struct registers registers;
    if (registers_read(tid, &registers) && !locate_sites(context, image, tid, &mappings, NULL))
        set_hook(context, &scratch, image, tid, &mappings);
    arena_free(&scratch);
    return image;
}

struct image *image_copy(const struct image_context *context, const struct image *image)
{
    struct image *copy = arena_copy(context->arena, image, 1, sizeof *image);
    copy->addresses =
        arena_copy(context->arena, image->addresses, context->sites.count, sizeof *image->addresses);
    return copy;
}

bool image_handle_trap(struct image_context *context, struct image *image, pid_t tid,
                       const struct registers *registers)
{
    if (!image->hook || registers_trap_address(registers) != image->hook)
        return false;
    struct arena scratch = {0};
    const mapping_vec mappings = process_mappings(&scratch, tid);
    const bool is_relocated = ++image->hook_calls >= STARTUP_CALLS;
    const bool found_all = locate_sites(context, image, tid, &mappings, is_relocated ? registers : NULL);
    // What a program starts with is never unloaded, so the hook has done its work.
    if (found_all && image->hook_calls <= STARTUP_CALLS)
        image_remove_hook(image, tid);
    arena_free(&scratch);
    registers_return(tid, registers);
    return true;
}
