#include "engine/simulated.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "engine/table.h"

// execvp tells a name that the PATH has, but not as a program, from one that it lacks.
static bool is_in_path(struct arena *arena, const char *name)
{
    const char *search = getenv("PATH");
    if (!search || !*name || strchr(name, '/'))
        return false;
    const string_vec folders = text_split(arena, search, ":");
    vec_each (folder, &folders)
        if (access(arena_printf(arena, "%s/%s", **folder ? *folder : ".", name), F_OK) == 0)
            return true;
    return false;
}

const char *simulated_program(const struct launch *launch, struct error *error)
{
    const char *name = launch->argv[0], *program = process_find_program(launch->arena, name);
    if (program && access(program, X_OK) == 0 && !file_is_folder(program))
        return program;
    workload_fail_to_run(name, program || is_in_path(launch->arena, name) ? EACCES : ENOENT, error);
    return NULL;
}

void simulated_store(struct arena *arena, struct counter_readings *readings, uint64_t count, bool is_valid)
{
    readings_set_single(arena, readings, count, 0);
    readings->context = CONTEXT_USER;
    readings->status = is_valid ? STATUS_SIMULATED : STATUS_NOT_COUNTED;
}

static void note_not_supported(struct arena *scratch, const string_vec *names, const char *reason,
                               struct notes *notes)
{
    enum { NAMES_SHOWN = 4 };
    if (names->count)
        notes_add(notes, "Not supported: %s. %s", text_join(scratch, names, ", ", NAMES_SHOWN), reason);
}

static const char *suggest(struct arena *scratch, const struct engine *engine)
{
    return arena_printf(scratch, "That takes --simulate=%s.", engine->name);
}

void simulated_refuse_the_rest(const struct engine *engine, const struct setup *setup, const char *reason,
                               struct counter_readings *readings)
{
    const struct plan *plan = setup->plan;
    struct arena scratch = {0};
    string_vec by_none = {0}, by_another = {0};
    const struct engine *another = NULL;
    for (size_t i = 0; i < plan->counters.count; i++) {
        const struct counter *counter = &plan->counters.items[i];
        if (engine->covers(plan, counter))
            continue;
        readings[i].status = STATUS_NOT_SUPPORTED;
        if (counter->event == NO_INDEX)
            continue;
        const struct engine *able = engine_to_simulate_counter(plan, counter);
        string_vec *names = able ? &by_another : &by_none;
        vec_push(&scratch, names, plan_counter_name(plan, counter));
        if (able)
            another = able;
    }
    if (another)
        note_not_supported(&scratch, &by_another, suggest(&scratch, another), setup->notes);
    note_not_supported(&scratch, &by_none, reason, setup->notes);
    arena_free(&scratch);
}

void simulated_refuse_unsimulated(const struct plan *plan, const struct counter *counter, struct notes *notes,
                                  struct counter_readings *readings)
{
    const char *name = plan_counter_name(plan, counter);
    const bool can_simulate = engine_to_simulate_counter(plan, counter);
    readings->status = STATUS_NOT_SUPPORTED;
    if (counter->source == SOURCE_SYSCALLS)
        notes_add(notes, "Not supported: %s. %s the tracepoint raw_syscalls:sys_enter.", name,
                  can_simulate ? "Add --simulate, or count" : "Count");
    else
        notes_add(notes, "Not supported: %s. %s.", name,
                  can_simulate ? "Add --simulate"
                               : "It takes the builtin engine of --simulate, which is for x86-64");
}
