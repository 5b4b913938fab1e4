#include "engine/translate/ledger_read.h"

#include <errno.h>
#include <sys/param.h>
#include <unistd.h>

// A bool that holds neither 0 nor 1 must not be read as one.
#define FLAG(field) (*(const unsigned char *)&(field) != 0)

static bool read_at(const struct ledger_layout *layout, void *bytes, size_t size, uint64_t at)
{
    return pread(layout->fd, bytes, size, (off_t)at) == (ssize_t)size;
}

static uint64_t record_at(const struct ledger_layout *layout, uint32_t index)
{
    return layout->records_at + index * layout->record_bytes;
}

// It will be printed, so control characters are taken out.
static const char *bounded_text(struct arena *arena, const char text[static LEDGER_TEXT])
{
    char *copy = arena_strndup(arena, text, LEDGER_TEXT);
    for (char *at = copy; *at; at++)
        if ((unsigned char)*at < ' ' || *at == '\177')
            *at = '?';
    return copy;
}

static bool read_reports(struct arena *arena, const struct ledger_layout *layout,
                         struct ledger_summary *summary)
{
    const size_t size = offsetof(struct ledger, was_loaded) + layout->function_count * sizeof(bool);
    const struct ledger *ledger = arena_alloc(arena, 1, size);
    if (!read_at(layout, (void *)ledger, size, 0))
        return false;
    if (ledger->fault > FAULT_INTERNAL || ledger->start_error < 0 ||
        ledger->hidden_allocator > HIDDEN_UNREAD || ledger->profile_gap > GAP_SPANS)
        return false;
    bool *was_loaded = arena_array(arena, bool, layout->function_count);
    for (size_t i = 0; i < layout->function_count; i++)
        was_loaded[i] = FLAG(ledger->was_loaded[i]);
    *summary = (struct ledger_summary){
        .start_error = ledger->start_error,
        .fault = (enum ledger_fault)ledger->fault,
        .fault_text = bounded_text(arena, ledger->fault_text),
        .untranslated_text = bounded_text(arena, ledger->untranslated_text),
        .nameless_program = bounded_text(arena, ledger->nameless_program),
        .hidden_allocator = (enum hidden_allocator)ledger->hidden_allocator,
        .hidden_program = bounded_text(arena, ledger->hidden_program),
        .untranslated = ledger->untranslated,
        .filtered = ledger->filtered,
        .records_used = ledger->records_used,
        .switched_stacks = FLAG(ledger->switched_stacks),
        .read_clock = FLAG(ledger->read_clock),
        .was_loaded = was_loaded,
        .profile_gap = (enum profile_gap)ledger->profile_gap,
    };
    return true;
}

static void add_spans(const counted_span_vec *spans, uint64_t *totals)
{
    vec_each (span, spans) {
        totals[TOTAL_INSTRUCTIONS] += span->runs * (uint64_t)__builtin_popcountll(span->starts);
        totals[TOTAL_BRANCHES] += span->ends_in_branch ? span->runs : 0;
    }
}

static void add_totals(const struct ledger_layout *layout, const struct ledger_record *record,
                       uint64_t *whole, uint64_t *within)
{
    for (size_t i = 0; i < layout->total_count; i++) {
        whole[i] += ledger_sum(&record->totals[i]);
        within[i] += ledger_within(record, &record->totals[i]);
    }
}

static bool sum_records(struct arena *arena, const struct ledger_layout *layout, bool has_window,
                        struct ledger_summary *summary)
{
    const size_t size = ledger_span_counters_at(layout->total_count);
    struct ledger_record *record = arena_alloc(arena, 1, size);
    uint64_t *whole = arena_array(arena, uint64_t, layout->total_count);
    uint64_t *within = arena_array(arena, uint64_t, layout->total_count);
    summary->whole = whole;
    if (!has_window)
        add_spans(&summary->spans, whole);
    summary->within = within;
    for (uint32_t index = 0; index < summary->records_used; index++) {
        if (!read_at(layout, record, size, record_at(layout, index)) || record->is_within > 1)
            return false;
        summary->elsewhere += record->elsewhere;
        summary->never_returned += record->left_early + record->is_within;
        add_totals(layout, record, whole, within);
    }
    return true;
}

// Adds one record's counters to `runs`. A thread runs few of a program's spans, so holes are skipped.
static bool add_span_counters(const struct ledger_layout *layout, uint32_t record, uint64_t *runs,
                              size_t count)
{
    uint64_t chunk[LEDGER_PAGE / sizeof *runs];
    const uint64_t start = record_at(layout, record) + ledger_span_counters_at(layout->total_count);
    for (size_t next = 0; next < count;) {
        const off_t data = lseek(layout->fd, (off_t)(start + next * sizeof *runs), SEEK_DATA);
        if (data < 0)
            return errno == ENXIO;
        next = ((uint64_t)data - start) / sizeof *runs;
        if (next >= count)
            break;
        const size_t to_page_end = (LEDGER_PAGE - (size_t)data % LEDGER_PAGE) / sizeof *runs;
        const size_t length = MIN(count - next, to_page_end);
        if (!read_at(layout, chunk, length * sizeof *runs, (uint64_t)data))
            return false;
        for (size_t i = 0; i < length; i++)
            runs[next++] += chunk[i];
    }
    return true;
}

static bool read_spans(struct arena *arena, struct arena *scratch, const struct ledger_layout *layout,
                       uint32_t records_used, counted_span_vec *spans)
{
    uint32_t count = 0;
    if (!read_at(layout, &count, sizeof count, LEDGER_SPANS_AT + offsetof(struct ledger_spans, count)))
        return false;
    // One more than the count, since span 0 is not used. One that was never made has no runs.
    const size_t length = MIN((size_t)count + 1, (size_t)LEDGER_SPANS);
    struct ledger_span *items = arena_array(scratch, struct ledger_span, length);
    uint64_t *runs = arena_array(scratch, uint64_t, length);
    if (!read_at(layout, items, length * sizeof *items,
                 LEDGER_SPANS_AT + offsetof(struct ledger_spans, items)))
        return false;
    for (uint32_t record = 0; record < records_used; record++)
        if (!add_span_counters(layout, record, runs, length))
            return false;
    for (size_t i = 1; i < length; i++) {
        const struct ledger_span *span = &items[i];
        if (!runs[i])
            continue;
        if (span->file >= LEDGER_FILES || !span->starts)
            return false;
        vec_push(arena, spans,
                 {span->offset, span->starts, runs[i], span->file, FLAG(span->ends_in_branch),
                  FLAG(span->ends_in_syscall)});
    }
    return true;
}

bool ledger_read_summary(struct arena *arena, const struct ledger_layout *layout, bool has_window,
                         struct ledger_summary *summary)
{
    if (!read_reports(arena, layout, summary))
        return false;
    // A runner that met a fault may have left anything half done, and no count will be used.
    if (summary->fault != FAULT_NONE)
        return true;
    if (summary->records_used > layout->record_capacity)
        return false;
    struct arena scratch = {0};
    const bool has_spans = layout->records_at > LEDGER_SPANS_AT;
    const bool is_sound =
        !has_spans || read_spans(arena, &scratch, layout, summary->records_used, &summary->spans);
    arena_free(&scratch);
    return is_sound && sum_records(arena, layout, has_window, summary);
}

bool ledger_read_tasks(struct arena *arena, const struct ledger_layout *layout,
                       struct ledger_summary *summary)
{
    const size_t size = ledger_span_counters_at(layout->total_count);
    struct ledger_record *record = arena_alloc(arena, 1, size);
    const struct ledger_task *task = &record->task;
    for (uint32_t index = 0; index < summary->records_used; index++) {
        if (!read_at(layout, record, size, record_at(layout, index)) || task->process > index)
            return false;
        uint64_t *whole = arena_array(arena, uint64_t, layout->total_count);
        uint64_t *within = arena_array(arena, uint64_t, layout->total_count);
        add_totals(layout, record, whole, within);
        vec_push(arena, &summary->tasks,
                 {task->id, task->process, task->execs, arena_strndup(arena, task->name, LEDGER_NAME),
                  arena_strndup(arena, task->program, LEDGER_NAME), whole, within});
    }
    return true;
}

bool ledger_read_file(const struct ledger_layout *layout, uint16_t number, struct ledger_file *file)
{
    if (!read_at(layout, file, sizeof *file, offsetof(struct ledger, files) + number * sizeof *file))
        return false;
    file->path[LEDGER_TEXT - 1] = '\0';
    return true;
}
