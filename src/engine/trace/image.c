#include "engine/trace/image.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

uint64_t binding_address(const struct binding *binding, const struct symbol_site *site)
{
    return site->is_ifunc ? binding->resolved : binding->base + site->offset;
}

// A binding stays for as long as its file does. `files` are those that may be searched by now.
static void bind_names(const struct image_context *context, struct image *image, const mapping_vec *mappings,
                       const string_vec *files)
{
    for (size_t i = 0; i < context->names.count; i++) {
        struct binding *binding = &image->bindings[i];
        if (binding->site && loader_address_of(mappings, binding->site->path) == binding->base)
            continue;
        const struct symbol_site *site =
            symbol_bind(context->offsets->machine, context->names.items[i], files);
        const uint64_t base = site ? loader_address_of(mappings, site->path) : 0;
        *binding = (struct binding){0};
        if (base)
            *binding = (struct binding){.site = site, .base = base, .is_permanent = !image->has_started};
    }
}

static bool read_mappings(struct arena *arena, pid_t tid, mapping_vec *mappings, struct error *error)
{
    errno = ENODATA;
    *mappings = process_mappings(arena, tid);
    return mappings->count ? true : trap_fail_to_open("the list of mappings", errno, error);
}

static bool refresh(const struct image_context *context, struct image *image, pid_t tid, struct error *error)
{
    struct arena scratch = {0};
    mapping_vec mappings;
    const bool was_read = read_mappings(&scratch, tid, &mappings, error);
    if (was_read) {
        const string_vec files = loader_files(&scratch, &image->loader, tid, image->program, &mappings);
        bind_names(context, image, &mappings, &files);
    }
    arena_free(&scratch);
    return was_read;
}

bool image_load(struct image_context *context, struct image *image, pid_t tid, struct error *error)
{
    char link[32], program[PATH_MAX] = "";
    struct auxiliary auxiliary;
    snprintf(link, sizeof link, "/proc/%d/exe", tid);
    if (readlink(link, program, sizeof program - 1) < 0 || !loader_read_auxiliary(tid, &auxiliary))
        return trap_fail_to_open("a program's entry in /proc", errno, error);
    *image = (struct image){.program = arena_strdup(context->arena, program),
                            .lineage = auxiliary.hash,
                            .bindings = arena_array(context->arena, struct binding, context->names.count)};
    if (!registers_read(tid, &(struct registers){0})) {
        image->is_foreign = image->has_started = true;
        return true;
    }
    struct arena scratch = {0};
    mapping_vec mappings;
    const bool was_read = read_mappings(&scratch, tid, &mappings, error);
    if (was_read) {
        image->loader = loader_find(context->offsets, &mappings, program, auxiliary.loader_base);
        // The program comes first in any search, unless it is the loader itself.
        const bool is_loader = image->loader.exists && !auxiliary.loader_base;
        bind_names(context, image, &mappings, &(string_vec){.items = &image->program, .count = !is_loader});
        image->is_foreign = image->loader.exists && !image->loader.hook;
        image->has_started = !image->loader.hook;
    }
    arena_free(&scratch);
    return was_read;
}

bool image_inherit(struct image_context *context, struct image *image, const struct image *from, pid_t tid,
                   struct error *error)
{
    *image = *from;
    image->bindings =
        arena_copy(context->arena, from->bindings, context->names.count, sizeof *from->bindings);
    image->resolving = NULL;
    // Its parent may have loaded or unloaded something since the fork.
    if (image->has_started && image_trap_address(context, image))
        return refresh(context, image, tid, error);
    return true;
}

static bool awaits_resolver(const struct binding *binding)
{
    return binding->site && binding->site->is_ifunc && !binding->resolved;
}

uint64_t image_trap_address(const struct image_context *context, const struct image *image)
{
    if (image->resolving)
        return image->hook_returns_to;
    for (size_t i = 0; i < context->names.count; i++)
        if (!image->bindings[i].is_permanent || (!image->has_started && awaits_resolver(&image->bindings[i])))
            return image->loader.hook;
    return 0;
}

// Only the process knows which function an IFUNC picks. Its resolver is run in place of the empty hook, so it
// returns to the loader, which goes on unharmed even if xstat is gone by then.
static void run_next_resolver(const struct image_context *context, struct image *image, pid_t tid)
{
    struct binding *binding = image->resolving ? image->resolving + 1 : image->bindings;
    for (; binding < image->bindings + context->names.count; binding++) {
        if (awaits_resolver(binding) &&
            registers_run_resolver(tid, &image->at_hook, binding->base + binding->site->offset)) {
            image->resolving = binding;
            return;
        }
    }
    if (image->resolving)
        registers_return(tid, &image->at_hook);
    image->resolving = NULL;
}

bool image_handle_trap(struct image_context *context, struct image *image, pid_t tid,
                       const struct registers *registers, struct error *error)
{
    if (image->resolving) {
        if (registers->pc != image->hook_returns_to)
            return fail(error, "a breakpoint in the command's loader stopped it too late");
        image->resolving->resolved = registers->result;
        run_next_resolver(context, image, tid);
        return true;
    }
    if (loader_is_busy(&image->loader, tid)) {
        image->is_loading = true;
        return true;
    }
    // Auditing libraries are loaded apart, before the program's own.
    if (image->loader.debug && !image->is_loading && !image->has_started)
        return true;
    if (!refresh(context, image, tid, error))
        return false;
    // A plug-in is not yet relocated when the hook is called, so its resolvers cannot run.
    if (!image->has_started && registers->pc == image->loader.hook) {
        image->at_hook = *registers;
        image->hook_returns_to = registers_frame(tid, registers).return_address;
        run_next_resolver(context, image, tid);
    }
    image->has_started = true;
    return true;
}

bool image_is_blind_to(const struct image_context *context, const struct image *image, size_t name)
{
    const struct binding *binding = &image->bindings[name];
    if (!image->has_started || image->resolving)
        return false;
    if (image->is_foreign && !binding->site)
        return context->names.items[name]->bindings || image->loader.exists;
    return awaits_resolver(binding);
}
