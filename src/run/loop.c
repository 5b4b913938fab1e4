#include "run/loop.h"

#include <unistd.h>

#include "base/clock.h"

static const size_t *shuffled(struct arena *arena, size_t count)
{
    size_t *order = arena_array(arena, size_t, count);
    for (size_t i = 1; i < count; i++) {
        const size_t other = (size_t)random() % (i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    return order;
}

// A file that captures stderr holds only the last run's.
static bool clear_capture(const struct command *command, struct error *error)
{
    if (command->stderr_fd < 0)
        return true;
    if (ftruncate(command->stderr_fd, 0) < 0 || lseek(command->stderr_fd, 0, SEEK_SET) < 0)
        return fail(error, "cannot capture a command's stderr: %m");
    return true;
}

static bool run_one(const struct loop *loop, struct arena *arena, struct run *run, struct loop_end *end,
                    struct error *error)
{
    struct benchmark *benchmark = &loop->benchmarks[end->benchmark];
    struct listener listener = loop->listener;
    if (end->is_warmup)
        listener.interval = NULL;
    end->run_failed = !clear_capture(&benchmark->request->setup.command, error) ||
                      !benchmark_run(benchmark, &listener, arena, run, error);
    if (loop->count > 1)
        benchmark_make_way(benchmark);
    const bool is_partial = loop->needs_whole_command && !end->is_warmup && run->outcome.left_survivors;
    end->outcome = run->outcome;
    end->is_clean = !end->run_failed && !is_partial && outcome_is_clean(&run->outcome);
    return !end->run_failed;
}

static bool run_round(const struct loop *loop, struct arena *arena, struct loop_end *end, struct error *error)
{
    struct run *runs = arena_array(arena, struct run, loop->count);
    const size_t *order = shuffled(arena, loop->count);
    for (size_t i = 0; i < loop->count; i++) {
        struct benchmark *benchmark = &loop->benchmarks[order[i]];
        end->benchmark = order[i];
        if (!run_one(loop, arena, &runs[order[i]], end, error))
            return false;
        if (end->is_clean)
            continue;
        if (loop->keeps_unclean_run && end->outcome.has_run && !benchmark->series.runs)
            benchmark_keep(benchmark, &runs[order[i]]);
        return true;
    }
    for (size_t i = 0; i < loop->count; i++) {
        if (end->is_warmup)
            benchmark_note_warmup(&loop->benchmarks[i], &runs[i]);
        else
            benchmark_keep(&loop->benchmarks[i], &runs[i]);
    }
    return true;
}

static bool run_rounds(const struct loop *loop, struct loop_end *end, struct error *error)
{
    if (loop->count > 1)
        srandom((unsigned)clock_now_ns());
    for (size_t rounds = 1;; rounds++) {
        const bool is_warmup = rounds <= loop->warmups;
        *end =
            (struct loop_end){.round = is_warmup ? rounds : rounds - loop->warmups, .is_warmup = is_warmup};
        const int64_t start_ns = clock_now_ns();
        struct arena scratch = {0};
        const bool ran = run_round(loop, &scratch, end, error);
        arena_free(&scratch);
        if (!ran || !end->is_clean)
            return ran;
        if (is_warmup)
            continue;
        const enum loop_step step =
            loop->after_round(loop->listener.context, end->round, clock_now_ns() - start_ns, error);
        if (step != LOOP_GO_ON)
            return step == LOOP_ENOUGH;
    }
}

bool loop_run(const struct loop *loop, struct loop_end *end, struct error *error)
{
    const struct setup *setup = &loop->benchmarks->request->setup;
    struct arena scratch = {0};
    struct input shared =
        input_open(setup->repeats && setup->command.argv && !loop->benchmarks->request->input);
    struct input *own = arena_array(&scratch, struct input, loop->count);
    for (size_t i = 0; i < loop->count; i++) {
        own[i] = input_named(loop->benchmarks[i].request->input, setup->repeats);
        loop->benchmarks[i].input = own[i].path ? &own[i] : &shared;
    }
    const bool ran = run_rounds(loop, end, error);
    for (size_t i = 0; i < loop->count; i++)
        loop->benchmarks[i].input = NULL;
    input_close(&shared);
    arena_free(&scratch);
    return ran;
}
