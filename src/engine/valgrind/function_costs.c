#include "engine/valgrind/function_costs.h"

#include <string.h>

#include "base/text.h"
#include "engine/attribution.h"
#include "engine/missing_names.h"
#include "engine/valgrind/costs.h"
#include "event/modifiers.h"
#include "symbols/pieces.h"

struct reader {
    struct arena *arena, scratch;
    struct function_costs *costs;
    unsigned chosen;                    // the costs that are divided
    const char *names;                  // of the columns
    const char *object, *callee_object; // each up to the end of its line
    size_t function, callee;            // or NO_INDEX
    bool follows_call;                  // the next costs are those of a callee
};

// The first event that was named, if callgrind has it; else NULL, for instructions.
static const struct event *divided_event(const struct setup *setup)
{
    const struct event *first = setup->profiling.event;
    return first && first->origin == ORIGIN_TYPED && costs_of(first) ? first : NULL;
}

static unsigned divided_costs(const struct setup *setup)
{
    const struct event *event = divided_event(setup);
    return event ? costs_of(event) : COST(INSTRUCTIONS);
}

static uint64_t sum_of(const uint64_t costs[static COST_KINDS], unsigned chosen)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < COST_KINDS; i++)
        sum += chosen & 1U << i ? costs[i] : 0;
    return sum;
}

// A name reads "name", "name@@VERSION", "name'2" below the outermost call, or an address if there is none.
static size_t intern(struct reader *reader, const char *object, const char *name)
{
    struct function_costs *costs = reader->costs;
    const size_t name_length = text_starts_with(name, "0x") ? 0 : strcspn(name, "@'\n");
    const size_t object_length = strcspn(object, "\n");
    const char *key =
        arena_printf(&reader->scratch, "%.*s\n%.*s", (int)object_length, object, (int)name_length, name);
    const size_t index = map_intern_string(reader->arena, &costs->index, key, costs->functions.count);
    if (index < costs->functions.count)
        return index;
    struct function_cost cost = {
        .file = PROFILE_NO_FILE, .context = CONTEXT_USER, .has_calls = name_length > 0};
    if (name_length)
        cost.name = arena_strndup(reader->arena, name, name_length);
    if (*object == '/')
        cost.file = arena_strndup(reader->arena, object, object_length);
    vec_push(reader->arena, &costs->functions, {.cost = cost});
    return index;
}

// Callgrind takes a jump to a function's start, or back from its cold part, for a call. So it cannot tell
// recursion from a loop.
static void add_calls(struct reader *reader, uint64_t calls)
{
    const struct function_cost *caller = &reader->costs->functions.items[reader->function].cost;
    struct function_cost *callee = &reader->costs->functions.items[reader->callee].cost;
    if (!callee->name || piece_is_cold(callee->name))
        return;
    if (!caller->name || !text_equal(caller->file, callee->file) ||
        !pieces_belong_together(caller->name, callee->name))
        callee->calls += calls;
    else if (!piece_continues(caller->name, callee->name))
        callee->has_calls = false;
}

// The line starts with a position.
static void add_costs(struct reader *reader, const char *line)
{
    uint64_t costs[COST_KINDS] = {0};
    struct dumped_function *function = &reader->costs->functions.items[reader->function];
    line += strcspn(line, " \n");
    callgrind_add_costs(reader->names, line + strspn(line, " "), costs);
    function->has_run |= costs[COST_INSTRUCTIONS] > 0;
    function->cost.weight += sum_of(costs, reader->chosen);
}

static void read_line(struct reader *reader, const char *line)
{
    const char *value = line + strcspn(line, "= \n");
    value += *value == '=' || *value == ' ';
    if (strchr("0123456789+-*", *line)) {
        if (!reader->follows_call && reader->function != NO_INDEX)
            add_costs(reader, line);
        reader->follows_call = false;
    } else if (text_starts_with(line, "ob=")) {
        reader->object = reader->callee_object = value;
    } else if (text_starts_with(line, "cob=")) {
        reader->callee_object = value;
    } else if (text_starts_with(line, "fn=")) {
        reader->function = intern(reader, reader->object, value);
    } else if (text_starts_with(line, "cfn=")) {
        reader->callee = intern(reader, reader->callee_object, value);
    } else if (text_starts_with(line, "calls=")) {
        if (reader->function != NO_INDEX && reader->callee != NO_INDEX)
            add_calls(reader, strtoull(value, NULL, 10));
        reader->callee_object = reader->object;
        reader->follows_call = true;
    } else if (text_starts_with(line, "events: ")) {
        reader->names = value;
    }
}

void function_costs_add(struct arena *arena, const struct setup *setup, const char *text,
                        struct function_costs *costs)
{
    struct reader reader = {.arena = arena,
                            .costs = costs,
                            .chosen = divided_costs(setup),
                            .names = "",
                            .object = "",
                            .callee_object = "",
                            .function = NO_INDEX,
                            .callee = NO_INDEX};
    for (const char *line = text; *line; line += *line == '\n') {
        read_line(&reader, line);
        line += strcspn(line, "\n");
    }
    arena_free(&reader.scratch);
}

// No call leads to where a program, a thread or a signal's handler starts.
static bool was_entered_unseen(const struct function_cost *function)
{
    return function->name && !function->calls && !piece_is_cold(function->name) &&
           !piece_is_part(function->name);
}

const struct profile *function_costs_profile(struct arena *arena, const struct setup *setup,
                                             const struct function_costs *costs,
                                             const struct callgrind_sums *sums)
{
    function_cost_vec symbols = {0};
    vec_each (function, &costs->functions) {
        struct function_cost cost = function->cost;
        cost.hits = cost.weight;
        cost.has_calls &= !was_entered_unseen(&cost);
        if (function->has_run)
            vec_push(arena, &symbols, cost);
    }
    const struct event *event = divided_event(setup);
    const struct profile *profile =
        attribution_exact(arena, setup, &symbols, event ? event->name : "instructions");
    missing_names_note(setup, profile);
    if (profile->weight == sum_of(sums->costs, divided_costs(setup)))
        return profile;
    notes_add(setup->notes, "No function has a count: Valgrind's do not add up to its total.");
    return NULL;
}
