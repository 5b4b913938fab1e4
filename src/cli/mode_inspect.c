// --list, --explain and --doctor, which run nothing.
#include <fnmatch.h>
#include <string.h>

#include "base/text.h"
#include "cli/job.h"
#include "cli/modes.h"
#include "report/doctor.h"
#include "report/explain.h"
#include "report/list.h"
#include "report/text.h"

static bool contains(const char *text, const char *pattern)
{
    return text && (strpbrk(pattern, "*?[") ? fnmatch(pattern, text, FNM_CASEFOLD) == 0
                                            : strcasestr(text, pattern) != NULL);
}

static bool is_kind(const struct catalog_entry *entry, const char *pattern)
{
    const char *kind = text_equal(pattern, "hw")        ? "hardware"
                       : text_equal(pattern, "sw")      ? "software"
                       : text_equal(pattern, "metrics") ? "metric"
                                                        : pattern;
    return strcasecmp(entry->kind, kind) == 0;
}

static bool is_named(const struct catalog_entry *entry, const char *pattern)
{
    return is_kind(entry, pattern) || contains(entry->name, pattern) || contains(entry->synonym, pattern) ||
           contains(entry->groups, pattern);
}

static bool is_described(const struct catalog_entry *entry, const char *pattern)
{
    return contains(entry->description, pattern);
}

static catalog matching(struct arena *arena, const catalog *all, const char *pattern,
                        bool (*matches)(const struct catalog_entry *, const char *))
{
    catalog found = {0};
    vec_each (entry, all)
        if (matches(entry, pattern))
            vec_push(arena, &found, *entry);
    return found;
}

bool mode_list(struct invocation *invocation)
{
    const struct options *options = invocation->options;
    struct notes *notes = arena_new(options->arena, struct notes);
    notes->arena = options->arena;
    struct resolver resolver;
    catalog entries = {0};
    struct error *error = &invocation->error;
    if (!job_resolver(options, invocation->machine, notes, &resolver, error) ||
        !catalog_add_events(&resolver, &entries, error))
        return false;
    const struct library *library = library_new(&resolver, &options->metric_definitions, true, error);
    if (!library)
        return false;
    library_add_to_catalog(library, &entries);
    if (options->word_count) {
        const char *pattern = text_trim(options->arena, options->words[0], strlen(options->words[0]));
        const catalog named = matching(options->arena, &entries, pattern, is_named);
        entries = named.count ? named : matching(options->arena, &entries, pattern, is_described);
        if (!entries.count)
            notes_add(notes, "Nothing matches '%.100s'.", pattern);
    }
    if (!options->word_count || !entries.count)
        invocation->pending_notes = &notes->lines;
    if (!output_begin(&invocation->output, error))
        return false;
    list_write(&invocation->output.report, &entries);
    return output_flush(&invocation->output, error);
}

// Opens and closes each pass, which adds to the notes whatever the kernel would refuse.
static void rehearse(struct job *job)
{
    int own = OWN_TASK;
    struct error error = {0};
    struct counters_request request = {.machine = job->machine,
                                       .plan = job->session.plan,
                                       .tasks = {.items = &own, .count = 1},
                                       .has_rusage = true,
                                       .notes = &job->notes,
                                       .log = job->session.log};
    for (; request.pass < request.plan->pass_count && !error.status; request.pass++)
        counters_close(counters_open(&request, &error));
    if (error.status)
        notes_add(&job->notes, "This would fail: %s.", error.cause);
}

bool mode_explain(struct invocation *invocation)
{
    const struct options *options = invocation->options;
    const struct report *report = &invocation->output.report;
    struct job *job = job_plan(options, invocation->machine, options->word_count ? options->words : NULL,
                               &invocation->error);
    if (!job || !output_begin(&invocation->output, &invocation->error))
        return false;
    if (!machine_is_host(job->machine))
        notes_add(&job->notes, "Another machine's kernel cannot be asked, so its PMUs are taken to have the "
                               "usual number of counters.");
    else if (!options->simulate)
        rehearse(job);
    explain_write_plan(report, job->session.plan);
    if (options->profile)
        explain_write_sampling(report, job->machine, job->sampling.event);
    if (job->notes.lines.count)
        fputc('\n', report->out);
    text_write_notes(report, &job->notes.lines);
    return output_flush(&invocation->output, &invocation->error);
}

bool mode_doctor(struct invocation *invocation)
{
    const diagnosis_vec diagnoses = doctor_examine(invocation->machine);
    if (!output_begin(&invocation->output, &invocation->error))
        return false;
    doctor_write(&invocation->output.report, &diagnoses);
    return output_flush(&invocation->output, &invocation->error);
}
