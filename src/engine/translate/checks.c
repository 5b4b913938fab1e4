#include "engine/translate/checks.h"

#include <errno.h>
#include <string.h>

#include "engine/translate/image_make.h"
#include "symbols/symbol.h"

static bool fail_damaged(struct error *error)
{
    error_set(error, "the builtin engine's counts were overwritten while the command ran");
    return remedy(error, "the command may write through a stray pointer; try --simulate=valgrind");
}

static bool check_exec(const struct launch *launch, struct error *error)
{
    const int cause = launch->workload->program_fd_error;
    if (!cause)
        return true;
    if (cause == EACCES || cause == EPERM)
        return image_fail_no_executable_memory(error);
    if (cause == E2BIG)
        return workload_fail_to_run(launch->setup->command.argv[0], cause, error);
    error_set(error, "cannot start the builtin engine: %s", strerror(cause));
    return remedy(error, "use --simulate=valgrind");
}

static bool fail_at_fence(const struct ledger_summary *summary, struct error *error)
{
    if (summary->fault == FAULT_LOST_PROGRAM) {
        error_set(error, "%.600s, " FENCE_LOST_PROGRAM, summary->fault_text);
        error_set_remedy(error, FENCE_LOST_PROGRAM_REMEDY);
    } else {
        error_set(error,
                  "%.600s, in your own tree and not the side's copy, so both sides would use the same files",
                  summary->fault_text);
        error_set_remedy(error,
                         "an editable install, npm link, an rpath or go.work may lead there. Put the "
                         "side's own first: for Python, env: {PYTHONPATH: src}; or install in the build");
    }
    error->status = EXIT_CANNOT_JUDGE;
    return false;
}

static bool check_faults(const struct launch *launch, const struct ledger_summary *summary,
                         struct error *error)
{
    if (summary->fault == FAULT_NO_EXECUTABLE_MEMORY)
        return image_fail_no_executable_memory(error);
    if (summary->fault == FAULT_NO_ADDRESS_SPACE) {
        error_set(error, "the builtin engine was refused memory in one of the command's processes");
        return remedy(error, "it shares the process's limits: raise ulimit -v or -d, or vm.max_map_count");
    }
    if (summary->fault == FAULT_STRAYED || summary->fault == FAULT_LOST_PROGRAM)
        return fail_at_fence(summary, error);
    if (summary->fault != FAULT_NONE) {
        error_set(error, "the builtin engine stopped: %.600s", summary->fault_text);
        return remedy(error,
                      "this is a %s of the engine, not a fault of the command; use --simulate=valgrind",
                      summary->fault == FAULT_UNSUPPORTED ? "limit" : "defect or limit");
    }
    if (summary->start_error)
        return workload_fail_to_run(launch->setup->command.argv[0], summary->start_error, error);
    return true;
}

// A 0 must mean that nothing happened, not that nothing could be seen.
static bool could_see_calls(const struct translation *translation, const struct ledger_summary *summary,
                            size_t index)
{
    const struct setup *setup = translation->launch->setup;
    const struct event *event = &setup->plan->events->items[index];
    const size_t total = translation->totals[index];
    if (*summary->nameless_program && symbol_may_be_copied(event->symbol))
        notes_add(setup->notes, SYMBOL_HIDDEN_NOTE, event->name, summary->nameless_program,
                  event->symbol->name, event->symbol->path);
    else if (!summary->was_loaded[total - TOTAL_FIRST_CALLS])
        notes_add(setup->notes, "Not counted: %s. The command never loaded %s.", event->name,
                  event->symbol->path);
    else if (!summary->whole[total] && !symbol_is_reachable(setup->machine, event->symbol))
        notes_add(setup->notes,
                  "Not counted: %s. Nothing in %s calls it, so any calls were inlined; mark it noinline.",
                  event->name, event->symbol->path);
    else
        return true;
    return false;
}

static bool could_see_allocations(const struct setup *setup, const struct ledger_summary *summary,
                                  const struct event *event)
{
    static const char *const reasons[] = {
        [HIDDEN_NAMELESS] =
            "is static, and has no symbol for malloc. Do not strip it, or link it dynamically",
        [HIDDEN_GO] = "is a Go program, which has a heap of its own. Count calls:runtime.mallocgc",
        [HIDDEN_RUST] = "is a Rust program that is not known to use malloc. Build it with symbols, without "
                        "LTO, and with the default allocator",
        [HIDDEN_UNREAD] = "has a file that the engine could not search for malloc: it is over 1 GiB, or "
                          "ulimit -v is too low",
    };
    if (!source_is_heap(event->source) || summary->hidden_allocator == HIDDEN_NONE)
        return true;
    notes_add(setup->notes, "Not counted: %s. %.600s %s.", event->name, summary->hidden_program,
              reasons[summary->hidden_allocator]);
    return false;
}

static bool check_window(const struct translation *translation, const struct ledger_summary *summary)
{
    const struct setup *setup = translation->launch->setup;
    const char *function = setup->plan->events->items[setup->within].symbol->name;
    const uint64_t calls = summary->whole[translation->totals[setup->within]];
    if (summary->switched_stacks) {
        notes_add(setup->notes,
                  "Not counted: a call of %s went on after a switch of stacks, as in a coroutine, or a "
                  "goroutine that was pre-empted or whose stack grew, so no total would be right. Count the "
                  "whole command, or use --profile.",
                  function);
        return false;
    }
    if (!could_see_calls(translation, summary, setup->within))
        return false;
    if (!calls)
        notes_add(setup->notes, "Not counted: %s was never called.", function);
    else if (summary->never_returned)
        notes_add(setup->notes,
                  "Some calls of %s never returned (exit, exec, longjmp or an exception); each is counted up "
                  "to where it was left.",
                  function);
    if (summary->elsewhere)
        notes_add(setup->notes,
                  "While %s ran, other threads of its process ran at least %ju instructions, which are not "
                  "included.",
                  function, (uintmax_t)summary->elsewhere);
    return calls > 0;
}

bool checks_cover_command(const struct translation *translation, const struct ledger_summary *summary,
                          bool has_survivors)
{
    const struct setup *setup = translation->launch->setup;
    if (summary->untranslated)
        notes_add(setup->notes, "Not counted: %.600s, so it ran natively and its work is missing.",
                  summary->untranslated_text);
    else if (!summary->records_used)
        notes_add(setup->notes, "Not counted: the command ended before the engine could start it.");
    else if (has_survivors)
        notes_add(setup->notes, "Not counted: a process outlived the command, so the counts would depend on "
                                "timing. Have the command wait for its children.");
    else if (summary->filtered)
        notes_add(setup->notes,
                  "Not counted: a process was killed under its own seccomp filter, perhaps for a "
                  "system call of the engine's. Turn its sandbox off.");
    else
        return setup->within == NO_INDEX || check_window(translation, summary);
    return false;
}

bool checks_read_ledger(const struct translation *translation, struct arena *arena,
                        struct ledger_summary *summary, struct error *error)
{
    if (!check_exec(translation->launch, error))
        return false;
    if (!ledger_read_summary(arena, &translation->orders.layout, translation->orders.has_window, summary))
        return fail_damaged(error);
    return check_faults(translation->launch, summary, error);
}

bool checks_see_event(const struct translation *translation, const struct ledger_summary *summary,
                      size_t event)
{
    const struct setup *setup = translation->launch->setup;
    if (!could_see_allocations(setup, summary, &setup->plan->events->items[event]))
        return false;
    return translation->totals[event] < TOTAL_FIRST_CALLS || could_see_calls(translation, summary, event);
}
