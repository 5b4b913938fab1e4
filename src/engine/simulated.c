#include "engine/simulated.h"

#include <errno.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

const char *simulated_program(const struct launch *launch, struct error *error)
{
    const char *name = launch->argv[0], *program = process_find_program(launch->arena, name);
    if (program && access(program, X_OK) == 0 && !file_is_folder(program))
        return program;
    workload_fail_to_run(name, program ? EACCES : ENOENT, error);
    return NULL;
}

void simulated_store(struct arena *arena, struct counter_readings *readings, uint64_t count, bool is_valid)
{
    readings_set_single(arena, readings, count, 0);
    readings->context = CONTEXT_USER;
    readings->status = is_valid ? STATUS_SIMULATED : STATUS_NOT_COUNTED;
}

void simulated_refuse_the_rest(const struct engine *engine, const struct setup *setup, const char *reason,
                               struct counter_readings *readings)
{
    enum { NAMES_SHOWN = 4 };
    const struct plan *plan = setup->plan;
    struct arena scratch = {0};
    string_vec names = {0};
    for (size_t i = 0; i < plan->counters.count; i++) {
        const struct counter *counter = &plan->counters.items[i];
        if (engine->covers(plan, counter))
            continue;
        readings[i].status = STATUS_NOT_SUPPORTED;
        if (counter->event != NO_INDEX)
            vec_push(&scratch, &names, plan_event_of(plan, counter)->name);
    }
    if (names.count)
        notes_add(setup->notes, "Not supported: %s. %s", text_join(&scratch, &names, ", ", NAMES_SHOWN),
                  reason);
    arena_free(&scratch);
}
