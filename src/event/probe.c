#include "event/probe.h"

#include <fnmatch.h>
#include <linux/perf_event.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "event/encode.h"
#include "event/probe_sites.h"
#include "machine/tracefs.h"
#include "symbols/kernel_function.h"
#include "symbols/site_watch.h"
#include "symbols/stray_watch.h"

#define KERNEL "kernel"

static const char *file_of(const struct lookup *lookup)
{
    const char *at = strchr(lookup->syntax->name, '@');
    return at ? at + 1 : NULL;
}

static const char *name_of(const struct lookup *lookup)
{
    return text_trim(lookup->resolver->arena, lookup->syntax->name, strcspn(lookup->syntax->name, "@"));
}

static bool check_usable(const struct lookup *lookup, bool is_in_kernel)
{
    const struct resolver *resolver = lookup->resolver;
    if (resolver->no_probes)
        return fail(lookup->error, "%s", resolver->no_probes->cause);
    if (text_equal(file_of(lookup), ""))
        return fail(lookup->error, "expected a file after the '@'");
    if (lookup->blank->modifiers.context & ~(unsigned)(is_in_kernel ? CONTEXT_KERNEL : CONTEXT_USER)) {
        error_set(lookup->error, "this is counted in %s only", is_in_kernel ? "the kernel" : "user space");
        return remedy(lookup->error, "leave out the modifier");
    }
    return tracefs_check_probes(resolver->machine, is_in_kernel, lookup->error);
}

static bool add_event(const struct lookup *lookup, struct event event, const probe_site_vec *sites)
{
    vec_each (site, sites) {
        if (site->file)
            site->watch = site_watch_new(lookup->resolver->arena, site->file, site->position);
        if (!encode_fixed(lookup, &event, PMU_SOFTWARE, (struct attr){.type = PERF_TYPE_TRACEPOINT}))
            return false;
        vec_last(&event.encodings)->probe = site;
        vec_last(&event.encodings)->label = event.name;
    }
    event.modifiers.context = sites->items[0].file ? CONTEXT_USER : CONTEXT_KERNEL;
    vec_push(lookup->resolver->arena, lookup->events, event);
    return true;
}

// Without a file, a name means the same in whatever the processes load later.
static void watch_strays(const struct lookup *lookup, const char *name, bool is_function,
                         const probe_site_vec *sites)
{
    const struct resolver *resolver = lookup->resolver;
    if (file_of(lookup))
        return;
    struct stray_watch *strays = stray_watch_new(resolver->arena, resolver->machine, name, is_function,
                                                 probe_sites_files(resolver->arena, sites));
    vec_each (site, sites)
        site->strays = strays;
}

static bool resolve_in_kernel(const struct lookup *lookup)
{
    struct arena *arena = lookup->resolver->arena, scratch = {0};
    const char *symbols = file_read(&scratch, "/proc/kallsyms", SIZE_MAX, NULL);
    const char *place =
        kernel_function_place(&scratch, symbols ? symbols : "", name_of(lookup), lookup->error);
    probe_site_vec sites = {0};
    if (place)
        vec_push(arena, &sites, {.kernel_place = arena_strdup(arena, place)});
    arena_free(&scratch);
    if (!sites.count)
        return false;
    notes_add(lookup->resolver->notes, "Calls that the kernel's compiler inlined are not seen.");
    return add_event(lookup, *lookup->blank, &sites);
}

bool probe_takes_calls(const struct lookup *lookup)
{
    return lookup->resolver->probes_calls || text_equal(file_of(lookup), KERNEL);
}

bool probe_resolve_calls(const struct lookup *lookup)
{
    struct resolver *resolver = lookup->resolver;
    const bool is_in_kernel = text_equal(file_of(lookup), KERNEL);
    probe_site_vec sites = {0};
    if (!check_usable(lookup, is_in_kernel))
        return false;
    if (is_in_kernel)
        return resolve_in_kernel(lookup);
    if (!probe_sites_of_function(resolver, name_of(lookup), file_of(lookup), &sites, lookup->error))
        return false;
    const char *files = probe_sites_file_names(resolver->arena, &sites);
    if (!file_of(lookup))
        notes_add(resolver->notes, "%s is the function in %s.", lookup->blank->name, files);
    if (sites.items[0].may_be_inlined)
        notes_add(
            resolver->notes,
            "Nothing in %s is seen to call %s. It may have been inlined, so a 0 is shown as not counted.",
            files, name_of(lookup));
    watch_strays(lookup, name_of(lookup), true, &sites);
    return add_event(lookup, *lookup->blank, &sites);
}

static bool add_usdt(const struct lookup *lookup, const struct usdt_probe *probe)
{
    struct arena *arena = lookup->resolver->arena;
    const size_t typed = strcspn(lookup->syntax->name, "@");
    struct event event = *lookup->blank;
    event.name = arena_printf(arena, "%s%s", probe->name, event.name + typed);
    event.stem = arena_printf(arena, "%s%s", probe->name, event.stem + typed);
    vec_each (site, &probe->sites)
        if (!site->position)
            return fail(lookup->error, "%.200s cannot be probed: %s is damaged, or for another architecture",
                        probe->name, site->file->name);
    watch_strays(lookup, probe->name, false, &probe->sites);
    if (!file_of(lookup))
        notes_add(lookup->resolver->notes, "%.*s is counted in %s.", (int)strcspn(probe->name, ":"),
                  probe->name, probe_sites_file_names(arena, &probe->sites));
    return add_event(lookup, event, &probe->sites);
}

static bool unknown_usdt(const struct lookup *lookup, const usdt_probe_vec *probes)
{
    const char *file = file_of(lookup);
    struct nearest nearest = {.typed = name_of(lookup)};
    vec_each (probe, probes)
        nearest_offer(&nearest, probe->name);
    error_set(lookup->error, "no USDT probe '%.200s' in %.300s", nearest.typed,
              file ? file : "the programs that are counted, or their libraries");
    if (nearest.best)
        return remedy(lookup->error, "did you mean '%s'?", nearest.best);
    return remedy(lookup->error, "xstat --list sdt@FILE shows a file's; if another has it, write %.200s@FILE",
                  nearest.typed);
}

bool probe_resolve_usdt(const struct lookup *lookup)
{
    usdt_probe_vec probes;
    if (!check_usable(lookup, false) ||
        !probe_sites_of_usdt(lookup->resolver, file_of(lookup), &probes, lookup->error))
        return false;
    const size_t before = lookup->events->count;
    const char *pattern = name_of(lookup);
    vec_each (probe, &probes)
        if (fnmatch(pattern, probe->name, 0) == 0 && !add_usdt(lookup, probe))
            return false;
    return lookup->events->count > before || unknown_usdt(lookup, &probes);
}

bool probe_add_to_catalog(struct resolver *resolver, const char *file, catalog *entries, struct error *error)
{
    struct arena *arena = resolver->arena;
    usdt_probe_vec probes;
    if (!probe_sites_of_usdt(resolver, file, &probes, error))
        return false;
    vec_each (probe, &probes)
        vec_push(arena, entries,
                 {.name = file ? arena_printf(arena, "%s@%s", probe->name, file) : probe->name,
                  .kind = "sdt",
                  .description = arena_printf(arena, "%zu site%s in %s", probe->sites.count,
                                              probe->sites.count == 1 ? "" : "s",
                                              probe_sites_file_names(arena, &probe->sites))});
    return true;
}
