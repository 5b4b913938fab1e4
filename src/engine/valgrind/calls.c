#include "engine/valgrind/calls.h"

#include "engine/simulated.h"
#include "symbols/symbol.h"

// Calls by which a function may be left without returning. Callgrind ends the window there, and does not say
// so.
static const char *const ways_out[] = {"exit",     "_Exit",      "execve",        "longjmp",
                                       "_longjmp", "siglongjmp", "__longjmp_chk", "__cxa_throw"};

// Calls that switch to another stack, whose work callgrind may leave inside the window or outside it.
static const char *const stack_switches[] = {"swapcontext", "setcontext", "jump_fcontext", "runtime.mcall",
                                             "runtime.morestack"};

static const struct event *window_of(const struct setup *setup)
{
    return setup->within == NO_INDEX ? NULL : &setup->plan->events->items[setup->within];
}

// Callgrind turns counting on at each name that it is given, and off again if one leads to another.
static bool refuse(const struct setup *setup, const struct event *event, struct error *error)
{
    const struct symbol_site *site = event->symbol;
    if (site->is_ifunc) {
        error_set(error, "Valgrind cannot follow %s: it is an IFUNC, which only picks the real function",
                  site->name);
        return remedy(error, "use --simulate=builtin, leave out --simulate, or name the implementation; "
                             "xstat --profile shows which it is");
    }
    if (event == window_of(setup) && site->next && !site->next->is_reentry) {
        error_set(error, "Valgrind cannot count within %s: the compiler has cloned it as %s", site->name,
                  site->next->linker_name);
        return remedy(error, "use --simulate=builtin, or mark the function noipa");
    }
    return true;
}

bool calls_prepare(struct arena *arena, const struct setup *setup, struct callgrind_sums *sums,
                   struct error *error)
{
    vec_each (event, setup->plan->events) {
        if (!event_counts_calls(event))
            continue;
        if (!refuse(setup, event, error))
            return false;
        for (const struct symbol_site *entry = event->symbol; entry && !entry->is_reentry;
             entry = entry->next)
            vec_push(arena, &sums->functions, {.name = entry->linker_name, .object = entry->path});
    }
    for (size_t i = 0; window_of(setup) && i < LENGTH(stack_switches); i++)
        vec_push(arena, &sums->functions, {.name = stack_switches[i]});
    for (size_t i = 0; window_of(setup) && i < LENGTH(ways_out); i++)
        vec_push(arena, &sums->functions, {.name = ways_out[i]});
    return true;
}

// `name` is the very string that was asked for, since two events may name functions alike.
static const struct function_calls *calls_of(const struct callgrind_sums *sums, const char *name)
{
    vec_each (function, &sums->functions)
        if (function->name == name)
            return function;
    abort();
}

// The window goes by name alone, so there any namesake is a rival.
static bool check_rivals(const struct setup *setup, const struct callgrind_sums *sums,
                         const struct event *event)
{
    const struct symbol_site *site = event->symbol;
    vec_each (object, &calls_of(sums, site->linker_name)->other_objects) {
        const string_vec files = {.items = (const char *[]){"", *object}, .count = 2};
        if (event != window_of(setup) && (!site->bindings || !symbol_bind(setup->machine, site, &files)))
            continue;
        notes_add(setup->notes,
                  "Not counted: %s. %s has a function of that name too, and Valgrind cannot tell which is "
                  "meant; use --simulate=builtin.",
                  event->name, *object);
        return false;
    }
    return true;
}

static bool check_copies(const struct setup *setup, const struct callgrind_sums *sums,
                         const struct event *event)
{
    const struct symbol_site *site = event->symbol;
    vec_each (object, &sums->objects) {
        if (!symbol_may_be_copied(site) || !symbol_file_is_nameless(setup->machine, *object))
            continue;
        notes_add(setup->notes, SYMBOL_HIDDEN_NOTE, event->name, *object, site->name, site->path);
        return false;
    }
    return true;
}

// Callgrind takes each jump to a function's first instruction for a call, though not for an outermost one.
static bool check_reentries(const struct setup *setup, const struct event *event)
{
    const struct symbol_site *site = event == window_of(setup) ? NULL : event->symbol;
    while (site && !site->is_reentry)
        site = site->next;
    if (site)
        notes_add(setup->notes,
                  "Not counted: %s. It branches to its own start or to a clone, which Valgrind takes for a "
                  "call; use --simulate=builtin.",
                  event->name);
    return !site;
}

uint64_t calls_sum(const struct setup *setup, const struct callgrind_sums *sums, const struct event *event)
{
    uint64_t sum = 0;
    for (const struct symbol_site *entry = event->symbol; entry && !entry->is_reentry; entry = entry->next) {
        const struct function_calls *calls = calls_of(sums, entry->linker_name);
        sum += calls->outermost + (event == window_of(setup) ? 0 : calls->recursive);
    }
    return sum;
}

bool calls_count(const struct setup *setup, const struct callgrind_sums *sums, const struct event *event,
                 uint64_t *count)
{
    *count = 0;
    if (!check_rivals(setup, sums, event) || !check_copies(setup, sums, event) ||
        !check_reentries(setup, event))
        return false;
    *count = calls_sum(setup, sums, event);
    if (!*count)
        notes_add(setup->notes,
                  "Not counted: %s. Valgrind saw no call; it was not called, was inlined, or goes by "
                  "another name.",
                  event->name);
    return *count != 0;
}

bool calls_check_window(const struct setup *setup, const struct callgrind_sums *sums)
{
    uint64_t count = 0;
    if (!window_of(setup))
        return true;
    for (size_t i = 0; i < LENGTH(stack_switches); i++) {
        if (!calls_of(sums, stack_switches[i])->outermost)
            continue;
        notes_add(setup->notes,
                  "Not counted: the function made a switch of stacks, as a coroutine does, so no "
                  "total would be right.");
        return false;
    }
    for (size_t i = 0; i < LENGTH(ways_out); i++)
        if (calls_of(sums, ways_out[i])->outermost)
            notes_add(setup->notes,
                      "The function reached %s (calls: %ju); a call that never returned is counted up to "
                      "where it was left.",
                      ways_out[i], (uintmax_t)calls_of(sums, ways_out[i])->outermost);
    return calls_count(setup, sums, window_of(setup), &count);
}
