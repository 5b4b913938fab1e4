#include "cli/request.h"

#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "base/utf8.h"
#include "cli/cgroups.h"
#include "cli/demands.h"
#include "cli/describe.h"
#include "cli/limit_names.h"
#include "cli/resolver.h"
#include "cli/scope.h"
#include "cli/selection.h"
#include "engine/missing_names.h"
#include "engine/smi.h"
#include "engine/trace/engines.h"
#include "machine/cgroup.h"
#include "perf/kernel.h"
#include "perf/probes.h"
#include "report/order.h"
#include "suite/site.h"

// A request, with all that it points to.
struct owner {
    struct request request;
    struct arena arena;
    struct options options;
    const struct error *no_symbols;
    struct notes notes;
    struct resolver resolver;
    struct target target;
    struct selection selection;
    struct probes *probes; // or NULL
};

// The first event of -e is the one that is profiled.
static bool choose_profiling(const struct options *options, struct owner *owner, struct error *error)
{
    struct profiling *profiling = &owner->request.setup.profiling;
    *profiling = (struct profiling){.top = (size_t)options->profile,
                                    .event = owner->selection.events.items,
                                    .frequency = (uint64_t)options->frequency,
                                    .period = (uint64_t)options->period,
                                    .missing_names = missing_names_new(owner->request.arena)};
    if (options->events.count || options->simulate)
        return true;
    event_vec defaults = {0};
    if (!resolve_list(&owner->resolver, "cycles:P,cpu-clock", ORIGIN_DEFAULT, &defaults, error))
        return false;
    defaults.items[0].name = defaults.items[0].stem;
    profiling->event = &defaults.items[0];
    profiling->substitute = &defaults.items[1];
    return true;
}

// With another target the command only sets the duration, so a name must not be looked up in it.
static const struct error *refusal_of_symbols(const struct options *options, struct arena *arena)
{
    if (!options_name_target(options))
        return NULL;
    const demand_vec demands = demands_of(arena, options, true);
    struct error *refusal = arena_new(arena, struct error);
    return engine_check(&engine_probes, &demands, refusal) ? NULL : refusal;
}

static void aim_probes(const struct options *options, const struct target *target, struct owner *owner)
{
    struct resolver *resolver = &owner->resolver;
    const demand_vec demands = demands_of(resolver->arena, options, target->kind != TARGET_COMMAND);
    resolver->probes_calls = !options->simulate && !options->within && engine_unmet(&engine_probes, &demands);
    resolver->no_probes = owner->no_symbols;
    if (options->simulate) {
        struct error *refusal = arena_new(resolver->arena, struct error);
        error_set(refusal, "a probe does not go with --simulate");
        resolver->no_probes = refusal;
    }
    resolver->probed = scope_of_probes(resolver->arena, options, target, resolver->scope);
}

// Simulators, the tracer and the sampler follow a task to every CPU.
static bool check_cpu_terms(const struct options *options, const event_vec *events, struct error *error)
{
    vec_each (event, events)
        if (event->cpus.count &&
            (options->simulate || options->within || (options->profile && event == events->items)))
            return fail(error,
                        "%s: cpu= does not go with --simulate or --within, nor on the event of --profile",
                        event->name);
    return true;
}

static bool choose_events(const struct options *options, const struct engine *lead, struct owner *owner,
                          struct error *error)
{
    struct request *request = &owner->request;
    struct machine *machine = request->setup.machine;
    struct target typed = {0};
    if (!resolver_from_options(options, machine, &owner->notes, &owner->resolver, error))
        return false;
    owner->resolver.scope = (struct symbol_scope){
        request->setup.command.argv ? request->setup.command.argv[0] : NULL, !options->explain};
    owner->resolver.no_symbols =
        owner->no_symbols ? owner->no_symbols : refusal_of_symbols(options, request->arena);
    if (!scope_choose_target(options, machine, &typed, &owner->notes, error))
        return false;
    aim_probes(options, &typed, owner);
    if (!selection_make(options, lead, &owner->resolver, &typed, &owner->selection, error))
        return false;
    if (!check_cpu_terms(options, &owner->selection.events, error))
        return false;
    owner->target = engine_has(lead, ENGINE_WHOLE_CPUS)
                        ? scope_widen_for_devices(machine, &typed, &owner->selection.events)
                        : typed;
    if (!selection_complete(options, lead, &owner->resolver, &owner->target, &owner->selection, error))
        return false;
    if (!scope_choose_aggregation(options, &owner->target, &request->aggregation, error))
        return false;
    return !(options->profile || options->simulate) || choose_profiling(options, owner, error);
}

static const struct plan *make_plan(const struct options *options, const struct engine *lead,
                                    const struct selection *selection, struct owner *owner)
{
    struct machine *machine = owner->request.setup.machine;
    const bool opens_events = !engine_has(lead, ENGINE_SIMULATES);
    const bool can_ask_kernel = opens_events && (machine_is_host(machine) || !options->explain);
    return plan_make(&(struct plan_request){.machine = machine,
                                            .events = &selection->events,
                                            .metrics = &selection->metrics,
                                            .target = &owner->target,
                                            .fits = can_ask_kernel ? kernel_fits : NULL,
                                            .no_multiplex = options->no_multiplex && opens_events,
                                            .notes = &owner->notes});
}

static bool plan_newcomers(const struct options *options, const struct engine *lead, struct owner *owner,
                           struct error *error)
{
    struct newcomers *newcomers = &owner->request.newcomers;
    newcomers->patterns = cgroups_awaited(options, owner->request.setup.machine);
    newcomers->keeps_totals = options_show_totals(options);
    if (!newcomers->patterns.count)
        return true;
    struct options in_one = *options;
    in_one.each_cgroup = CGROUP_STAND_IN;
    struct selection *selection = arena_new(&owner->arena, struct selection);
    if (!selection_make(&in_one, lead, &owner->resolver, &owner->target, selection, error) ||
        !selection_complete(&in_one, lead, &owner->resolver, &owner->target, selection, error))
        return false;
    if (!probes_define(owner->request.setup.machine, &owner->target, &selection->events, &owner->notes,
                       &owner->probes, error))
        return false;
    newcomers->plan = make_plan(options, lead, selection, owner);
    return true;
}

static bool choose_engines(const struct options *options, const struct engine *lead, struct owner *owner,
                           struct error *error)
{
    struct request *request = &owner->request;
    const demand_vec demands = demands_of(request->arena, options, owner->target.kind != TARGET_COMMAND);
    // Simulators agree on all that went into the plan, so the events can decide among them now.
    if (options->simulate && !options->simulator)
        lead = engine_to_simulate(request->setup.plan, &demands, error);
    if (!lead)
        return false;
    request->engines = engines_for(request->arena, lead, request->setup.plan, options->profile > 0);
    if (options->smi_cost)
        vec_push(request->arena, &request->engines, &engine_smi);
    vec_each (engine, &request->engines)
        if (!engine_check(*engine, &demands, error))
            return false;
    request->setup.no_pmu_hint = describe_simulation(options, &request->setup, &demands);
    return true;
}

static bool check_order(const struct options *options, const struct request *request, struct error *error)
{
    if (!options->sort)
        return true;
    const row_vec rows = limit_names_of_plan(request->arena, request->setup.plan);
    return order_check_name(&(struct ordering){.name = options->sort}, &rows, error);
}

// Only a result of the whole run needs them. --live shows one, but must not grow for ever.
static size_t tasks_to_keep(const struct options *options)
{
    enum { TASKS_KEPT_LIVE = 20000 };
    if (!options->interval_ms || options->summary)
        return SIZE_MAX;
    return options->live ? TASKS_KEPT_LIVE : 0;
}

static bool build(const struct options *options, const struct subject *subject, struct owner *owner,
                  struct error *error)
{
    struct request *request = &owner->request;
    struct setup *setup = &request->setup;
    const demand_vec demands = demands_of(request->arena, options, !setup->command.argv && !options->explain);
    const struct engine *lead =
        options->simulator ? options->simulator : engine_to_lead(options->simulate, &demands);
    if (!engine_check(lead, &demands, error))
        return false;
    setup->machine = machine_new(request->arena, options->sysroot);
    if (engine_has(lead, ENGINE_SIMULATES))
        setup->machine = pmu_view_without_cores(setup->machine);
    if (!choose_events(options, lead, owner, error))
        return false;
    if (!probes_define(setup->machine, &owner->target, &owner->selection.events, setup->notes, &owner->probes,
                       error))
        return false;
    describe_surprises(&owner->selection.events, options->profile ? setup->profiling.event : NULL,
                       setup->notes);
    setup->profiling.keeps_table = subject->describes_machine && !request->aggregation.has_total;
    setup->division = request->aggregation.tasks;
    setup->has_edges = options_have_windows(options);
    setup->tasks_kept = tasks_to_keep(options);
    setup->plan = make_plan(options, lead, &owner->selection, owner);
    if (!plan_newcomers(options, lead, owner, error))
        return false;
    setup->within = owner->selection.within;
    setup->repeats = subject->repeats || setup->plan->pass_count > 1;
    setup->is_whole_command =
        owner->target.kind == TARGET_COMMAND && !options->no_inherit && !options_have_windows(options);
    if (setup->plan->pass_count > 1)
        notes_add(setup->notes,
                  "Each run takes %zu passes of the command, so that no event is multiplexed; the times are "
                  "the first pass's.",
                  setup->plan->pass_count);
    request->header = describe_results(options, setup, subject->describes_machine);
    const char *name = subject->job.name;
    request->header.status = (unsigned)subject->job.status;
    // Commands that are run in turns are the sides of one result.
    request->header.name =
        name && !options->compare && !options->against ? utf8_repair(request->arena, name) : NULL;
    request->name = name ? name : text_join(request->arena, &request->header.command, " ", SIZE_MAX);
    return check_order(options, request, error) && choose_engines(options, lead, owner, error);
}

// NULL for none.
static char *const *argv_of(struct arena *arena, const string_vec *words)
{
    if (!words->count)
        return NULL;
    return memcpy(arena_array(arena, char *, words->count + 1), words->items, words->count * sizeof(char *));
}

// xstat's own paths must mean the same in the command's folder.
static struct options anchored(struct arena *arena, const struct options *options)
{
    struct options copy = *options;
    copy.sysroot = options->sysroot ? file_absolute(arena, options->sysroot) : NULL;
    copy.tables = (string_vec){0};
    vec_each (path, &options->tables)
        vec_push(arena, &copy.tables, file_absolute(arena, *path));
    return copy;
}

static bool build_in_surroundings(const struct options *options, const struct subject *subject,
                                  struct owner *owner, struct error *error)
{
    const struct surroundings *surroundings = &subject->job.surroundings;
    struct visit visit;
    owner->options = surroundings->folder ? anchored(&owner->arena, options) : *options;
    if (!surroundings_enter(surroundings, &visit, error))
        return false;
    const bool is_built = build(&owner->options, subject, owner, error);
    surroundings_leave(&visit);
    return is_built;
}

const struct request *request_make(const struct options *options, const struct subject *subject,
                                   struct error *error)
{
    struct arena arena = {0};
    struct owner *owner = arena_new(&arena, struct owner);
    owner->arena = arena;
    owner->no_symbols = subject->no_symbols;
    owner->notes.arena = &owner->arena;
    owner->request = (struct request){
        .arena = &owner->arena,
        .setup = {.command = subject->command,
                  .surroundings = subject->job.surroundings,
                  .is_deterministic = options->deterministic,
                  .no_affinity = options->no_affinity,
                  .notes = &owner->notes,
                  .log = options->verbose ? stderr : NULL},
        .timing = {options->delay_ms, options->interval_ms, options->timeout_ms,
                   (uint64_t)options->interval_count, options->control,
                   options->simulate || options->save || options->suite || options_want_verdict(options)},
        .input = subject->job.input,
        .pre = subject->job.pre,
        .post = subject->job.post,
        .sync = options->sync,
    };
    owner->request.setup.command.argv = argv_of(&owner->arena, &subject->job.words);
    const struct site *site = subject->job.site;
    if (site)
        owner->request.setup.fence = (struct fence){site->origin, site->tree, site->other_tree};
    if (build_in_surroundings(options, subject, owner, error))
        return &owner->request;
    request_free(&owner->request);
    return NULL;
}

void request_free(const struct request *request)
{
    if (!request)
        return;
    probes_close(((const struct owner *)request)->probes);
    struct arena arena = *request->arena;
    arena_free(&arena);
}
