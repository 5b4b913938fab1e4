#include "engine/translate/builtin.h"

#include <errno.h>
#include <gnu/libc-version.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "engine/simulated.h"
#include "engine/translate/checks.h"
#include "engine/translate/image_make.h"
#include "engine/translate/ledger_make.h"
#include "engine/translate/span_profile.h"
#include "engine/translate/task_shares.h"
#include "symbols/symbol.h"

// The total of an event that is not a function's calls, or NO_INDEX.
static size_t fixed_total_of(const struct event *event)
{
    static const char *const ids[] = {
        [TOTAL_INSTRUCTIONS] = "instructions", [TOTAL_BRANCHES] = "branches", [TOTAL_SYSCALLS] = "syscalls"};
    for (size_t i = 0; i < LENGTH(ids) && event_is_in_user_space(event); i++)
        if (text_equal(event->id, ids[i]))
            return i;
    return NO_INDEX;
}

// Likewise, but also for those that a profile cannot share among functions.
static size_t total_of(const struct event *event)
{
    if (!event_is_in_user_space(event))
        return NO_INDEX;
    switch (event->source) {
    case SOURCE_READ_BYTES:
        return TOTAL_READ_BYTES;
    case SOURCE_WRITTEN_BYTES:
        return TOTAL_WRITTEN_BYTES;
    case SOURCE_ALLOCATIONS:
        return TOTAL_ALLOCATIONS;
    case SOURCE_ALLOCATED_BYTES:
        return TOTAL_ALLOCATED_BYTES;
    default:
        return fixed_total_of(event);
    }
}

static bool covers(const struct plan *plan, const struct counter *counter)
{
    const struct event *event = plan_event_of(plan, counter);
    return event && (total_of(event) != NO_INDEX || event_counts_calls(event));
}

static const char *explain(const struct plan *plan, const struct counter *counter)
{
    if (event_counts_calls(plan_event_of(plan, counter)))
        return "counted at the function's first instruction";
    if (source_is_heap(counter->source))
        return "counted where malloc and its like return";
    if (source_is_io(counter->source))
        return "added up from the results of system calls";
    return "counted in a translated copy of the code";
}

// For each run, because a hook may have built a file again, which gives it another inode.
static bool assign_totals(struct translation *translation, const struct setup *setup, const char *program,
                          struct error *error)
{
    const event_vec *events = setup->plan->events;
    struct site_list *list = &translation->sites;
    struct orders *orders = &translation->orders;
    struct stat file;
    site_list_clear(list);
    for (size_t i = 0; i < events->count; i++) {
        translation->totals[i] = total_of(&events->items[i]);
        orders->counts_allocations |= source_is_heap(events->items[i].source);
        orders->counts_branches |= translation->totals[i] == TOTAL_BRANCHES;
        if (!event_counts_calls(&events->items[i]))
            continue;
        if (i == setup->within)
            orders->window_function = list->function_count;
        translation->totals[i] = TOTAL_FIRST_CALLS + list->function_count;
        if (!site_list_add(setup->machine->arena, list, events->items[i].symbol, error))
            return false;
    }
    site_list_sort(list);
    orders->site_count = (uint32_t)list->sites.count;
    orders->name_count = (uint32_t)list->names.count;
    orders->command_inode = stat(program, &file) == 0 ? file.st_ino : 0;
    return true;
}

// Fills in what depends on this machine alone.
static bool examine_host(struct arena *arena, struct translation *translation, struct error *error)
{
    struct orders *orders = &translation->orders;
    orders->features = model_features_here();
    orders->state_bytes = model_state_bytes_here();
    if (!(orders->features.basic & bit_SSE4_2) || !(orders->features.extended & bit_LAHF_LM)) {
        error_set(error, "the builtin engine needs a CPU with SSE4.2 and LAHF");
        return remedy(error, "use --simulate=valgrind");
    }
    translation->decoder = image_find_decoder(arena, error);
    return translation->decoder != NULL;
}

static bool make_files(struct translation *translation, struct error *error)
{
    struct orders *orders = &translation->orders;
    orders->started_ns = clock_read_ns(CLOCK_REALTIME_COARSE);
    return ledger_make(translation->sites.function_count, orders->has_profile, &orders->layout, error) &&
           image_make(orders, &translation->sites, translation->decoder, &translation->image_fd, error);
}

static void finish(void *state)
{
    const struct translation *translation = state;
    if (translation->orders.layout.fd >= 0)
        close(translation->orders.layout.fd);
    if (translation->image_fd >= 0)
        close(translation->image_fd);
}

static bool is_ready(struct arena *arena, struct error *error)
{
    struct translation translation = {.orders.layout.fd = -1, .image_fd = -1};
    const bool was_made = examine_host(arena, &translation, error) && make_files(&translation, error);
    finish(&translation);
    if (!was_made)
        return false;
    void *code =
        mmap(NULL, LEDGER_PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (code == MAP_FAILED)
        return image_fail_no_executable_memory(error);
    munmap(code, LEDGER_PAGE);
    return true;
}

static void order_fence(struct arena *arena, const struct fence *fence, struct ordered_fence *ordered)
{
    snprintf(ordered->origin, sizeof ordered->origin, "%s", fence->origin);
    snprintf(ordered->tree, sizeof ordered->tree, "%s", fence->tree);
    snprintf(ordered->other_tree, sizeof ordered->other_tree, "%s", fence->other_tree);
    const string_vec searched = surroundings_path_within(arena, fence->tree);
    if (searched.count)
        snprintf(ordered->searched, sizeof ordered->searched,
                 ":%s:", text_join(arena, &searched, ":", SIZE_MAX));
}

static bool make_orders(struct translation *translation, const struct setup *setup, struct error *error)
{
    struct arena *arena = setup->machine->arena;
    translation->totals = arena_array(arena, size_t, setup->plan->events->count);
    translation->orders.has_window = setup->within != NO_INDEX;
    translation->orders.can_drop_profile = !setup->profiling.top;
    translation->orders.divides_tasks = setup->division != TASKS_TOGETHER;
    translation->orders.is_deterministic = setup->is_deterministic;
    if (setup->fence.origin)
        order_fence(arena, &setup->fence, &translation->orders.fence);
    return examine_host(arena, translation, error);
}

static bool takes_profile(const struct translation *translation, const struct setup *setup)
{
    return profiling_is_wanted(&setup->profiling) &&
           (!translation->orders.can_drop_profile ||
            ledger_has_room_for_profile(translation->sites.function_count));
}

static char *const *runner_arguments(struct arena *arena, const char *program, char *const *argv)
{
    string_vec words = {0};
    vec_push(arena, &words, program);
    for (; *argv; argv++)
        vec_push(arena, &words, *argv);
    vec_push(arena, &words, NULL);
    return (char *const *)words.items;
}

// Only what decides which code runs is kept.
static char *const *fixed_environment(struct arena *arena)
{
    static const char *const kept[] = {"PATH", "HOME", "LD_LIBRARY_PATH", "LD_PRELOAD"};
    string_vec variables = {0};
    for (size_t i = 0; i < LENGTH(kept); i++) {
        const char *value = getenv(kept[i]);
        if (value)
            vec_push(arena, &variables, arena_printf(arena, "%s=%s", kept[i], value));
    }
    vec_push(arena, &variables, "LC_ALL=C.UTF-8");
    vec_push(arena, &variables, "TZ=UTC");
    vec_push(arena, &variables, NULL);
    return (char *const *)variables.items;
}

static bool prepare(void *state, struct launch *launch, struct error *error)
{
    struct translation *translation = state;
    const struct setup *setup = launch->setup;
    translation->launch = launch;
    translation->orders.layout.fd = translation->image_fd = -1;
    const char *program = simulated_program(launch, error);
    if (!program)
        return false;
    if (!translation->decoder && !make_orders(translation, setup, error))
        return false;
    if (!assign_totals(translation, setup, program, error))
        return false;
    translation->orders.has_profile = takes_profile(translation, setup);
    if (!make_files(translation, error))
        return false;
    launch->program_fd = translation->image_fd;
    launch->kept_fd = translation->orders.layout.fd;
    launch->argv = runner_arguments(launch->arena, program, launch->argv);
    if (setup->is_deterministic)
        launch->environment = surroundings_apply(launch->arena, fixed_environment(launch->arena),
                                                 &setup->surroundings.variables);
    return true;
}

static void store_counts(const struct translation *translation, const struct ledger_summary *summary,
                         bool is_valid, struct arena *arena, struct counter_readings *readings)
{
    const struct setup *setup = translation->launch->setup;
    const struct plan *plan = setup->plan;
    for (size_t i = 0; i < plan->counters.count; i++) {
        const struct counter *counter = &plan->counters.items[i];
        if (!covers(plan, counter))
            continue;
        const size_t total = translation->totals[counter->event];
        const bool is_whole = translation_counts_whole(setup, counter->event);
        const bool is_counted = is_valid && checks_see_event(translation, summary, counter->event);
        simulated_store(arena, &readings[i], is_whole ? summary->whole[total] : summary->within[total],
                        is_counted);
    }
}

// Of the first event that was named, if functions can share it; else of instructions. NULL if there is a gap.
static const struct profile *make_profile(const struct translation *translation,
                                          const struct ledger_summary *summary, struct arena *arena)
{
    const struct setup *setup = translation->launch->setup;
    static const char *const gaps[] = {
        [GAP_FILE_SIZE] = "they need a sparse file that is larger than ulimit -f allows",
        [GAP_ADDRESS_SPACE] = "they need address space, which ulimit -v limits; --profile takes it anyway",
        [GAP_SPANS] = "the command ran more distinct code than the engine has counters for"};
    const enum profile_gap gap = translation->orders.has_profile ? summary->profile_gap : GAP_FILE_SIZE;
    if (gap != GAP_NONE) {
        notes_add(setup->notes, "The totals are whole, but functions have no counts: %s.", gaps[gap]);
        return NULL;
    }
    const struct event *first = setup->profiling.event;
    const bool is_named = first && first->origin == ORIGIN_TYPED && fixed_total_of(first) != NO_INDEX;
    return span_profile_make(arena, setup, &translation->orders.layout, &summary->spans,
                             is_named ? fixed_total_of(first) : TOTAL_INSTRUCTIONS,
                             is_named ? first->name : "instructions");
}

// glibc picks its memcpy by the features that it sees, and its own code changes with its version.
static const char *describe_model(struct arena *arena, const struct orders *orders)
{
    const struct model_features *here = &orders->features, all = MODEL_FEATURES;
    const char *cpu = "x86-64-v3";
    if (here->basic != all.basic || here->structured != all.structured || here->extended != all.extended)
        cpu = arena_printf(arena, "x86-64 with features %x:%x:%x", here->basic, here->structured,
                           here->extended);
    return arena_printf(arena, "%s " MODEL_VERSION ", %s, glibc %s%s", engine_builtin.signature, cpu,
                        gnu_get_libc_version(), orders->is_deterministic ? SIMULATOR_DETERMINISTIC : "");
}

static bool take(void *state, struct arena *arena, bool whole_run, struct measurement *measurement,
                 struct error *error)
{
    (void)whole_run;
    const struct translation *translation = state;
    const struct launch *launch = translation->launch;
    // Asked first: once none is left, nothing writes to the ledger.
    const bool has_survivors = workload_signal_all(launch->workload, 0) > 0;
    struct ledger_summary summary;
    if (!checks_read_ledger(translation, arena, &summary, error))
        return false;
    const bool is_valid = checks_cover_command(translation, &summary, has_survivors);
    store_counts(translation, &summary, is_valid, arena, measurement->readings);
    if (is_valid && profiling_is_wanted(&launch->setup->profiling))
        measurement->profile = make_profile(translation, &summary, arena);
    if (is_valid)
        notes_add(launch->setup->notes,
                  "Simulated by xstat's builtin engine, in user space only: work done in the kernel does not "
                  "show.");
    simulated_refuse_the_rest(&engine_builtin, launch->setup,
                              "The builtin engine counts user-space instructions, branches, system calls, "
                              "calls, allocations, and bytes read and written.",
                              measurement->readings);
    if (is_valid && translation->orders.divides_tasks) {
        if (!ledger_read_tasks(arena, &translation->orders.layout, &summary))
            return fail(error, "the command has written over the builtin engine's list of its threads");
        measurement->breakdown = task_shares_make(arena, translation, &summary, measurement->readings);
    }
    measurement->ignored_clock = !summary.read_clock;
    measurement->simulator = describe_model(arena, &translation->orders);
    return true;
}

const struct engine engine_builtin = {
    .name = "builtin",
    .signature = "builtin",
    .abilities = ENGINE_LEADS | ENGINE_SIMULATES | ENGINE_WITHIN | ENGINE_REPEATS | ENGINE_PROFILE |
                 ENGINE_DETERMINISTIC | ENGINE_FENCES | ENGINE_BY_TASK,
    .restriction = SIMULATOR_RESTRICTION,
    .default_events = "instructions",
    .state_size = sizeof(struct translation),
    .covers = covers,
    .explain = explain,
    .is_ready = is_ready,
    .prepare = prepare,
    .take = take,
    .finish = finish,
};
