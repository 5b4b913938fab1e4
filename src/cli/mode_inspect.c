// --list, --explain and --doctor, which run nothing.
#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "base/text.h"
#include "cli/modes.h"
#include "cli/resolver.h"
#include "cli/scope.h"
#include "doctor/dump.h"
#include "event/probe.h"
#include "metrics/library.h"
#include "report/doctor.h"
#include "report/explain.h"
#include "report/list.h"
#include "report/text.h"

static bool contains(const char *text, const char *pattern)
{
    if (!text)
        return false;
    if (strpbrk(pattern, "*?["))
        return fnmatch(pattern, text, FNM_CASEFOLD) == 0;
    return strcasestr(text, pattern) != NULL;
}

static bool is_kind(const struct catalog_entry *entry, const char *pattern)
{
    static const char *const short_forms[][2] = {
        {"hw", "hardware"}, {"sw", "software"}, {"metrics", "metric"}};
    const char *kind = pattern;
    for (size_t i = 0; i < LENGTH(short_forms); i++)
        if (text_equal(pattern, short_forms[i][0]))
            kind = short_forms[i][1];
    return strcasecmp(entry->kind, kind) == 0;
}

// Not within a word, or "fault" would list the group Default.
static bool is_in_groups(const char *groups, const char *pattern)
{
    const char *found = groups ? strcasestr(groups, pattern) : NULL;
    if (found && found > groups && isalpha((unsigned char)found[-1]) && islower((unsigned char)*found))
        return is_in_groups(found + strcspn(found, ";"), pattern);
    return contains(groups, pattern);
}

static bool is_named(const struct catalog_entry *entry, const char *pattern)
{
    return is_kind(entry, pattern) || contains(entry->name, pattern) || contains(entry->synonym, pattern) ||
           is_in_groups(entry->groups, pattern);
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

static bool list_probes(const struct options *options, struct resolver *resolver, const char *file,
                        catalog *entries, struct error *error)
{
    struct target target = {.kind = TARGET_CPUS};
    if (options_name_target(options) &&
        !scope_choose_target(options, resolver->machine, &target, resolver->notes, error))
        return false;
    resolver->probed = scope_of_probes(options->arena, options, &target, (struct symbol_scope){0});
    return probe_add_to_catalog(resolver, file, entries, error);
}

// `file` is that of sdt@FILE, or NULL.
static bool list_everything(const struct options *options, const char *file, struct notes *notes,
                            catalog *entries, struct error *error)
{
    struct resolver resolver;
    if (!resolver_from_options(options, machine_new(options->arena, options->sysroot), notes, &resolver,
                               error))
        return false;
    if ((file || options_name_target(options)) && !list_probes(options, &resolver, file, entries, error))
        return false;
    if (file)
        return true;
    if (!catalog_add_events(&resolver, entries, error))
        return false;
    const struct library *library = library_new(&resolver, &options->metric_definitions, true, error);
    if (!library)
        return false;
    library_add_to_catalog(library, entries);
    return true;
}

bool mode_list(struct invocation *invocation)
{
    const struct options *options = invocation->options;
    struct error *error = &invocation->error;
    struct notes notes = {.arena = options->arena};
    catalog entries = {0};
    const char *word = options->word_count ? options->words[0] : "";
    const char *at = text_starts_with(word, "sdt") ? strchr(word, '@') : NULL;
    if (!list_everything(options, at ? at + 1 : NULL, &notes, &entries, error))
        return false;
    if (options->word_count) {
        const char *pattern = text_trim(options->arena, word, at ? (size_t)(at - word) : strlen(word));
        const catalog named = matching(options->arena, &entries, pattern, is_named);
        entries = named.count ? named : matching(options->arena, &entries, pattern, is_described);
        if (!entries.count)
            notes_add(&notes, "Nothing matches '%.100s'.", pattern);
    }
    if (!output_begin(&invocation->output, error))
        return false;
    list_write(&invocation->output.report, &entries);
    if (!output_flush(&invocation->output, error))
        return false;
    if (!options->word_count || !entries.count)
        mode_write_remarks(invocation, &notes.lines);
    return true;
}

static void rehearse(const struct request *request)
{
    const struct setup *setup = &request->setup;
    const struct engine *lead = request_lead(request);
    if (!lead->rehearse)
        return;
    if (machine_is_host(setup->machine))
        lead->rehearse(setup);
    else
        notes_add(setup->notes, "Another machine's kernel cannot be asked, so its PMUs are taken to have the "
                                "usual number of counters.");
}

static bool explain(struct invocation *invocation, const struct request *request)
{
    const struct report *report = &invocation->output.report;
    if (!output_begin(&invocation->output, &invocation->error))
        return false;
    rehearse(request);
    explain_write(report, request);
    if (request->header.notes->count)
        fputc('\n', report->out);
    text_write_notes(report, request->header.notes);
    return output_flush(&invocation->output, &invocation->error);
}

bool mode_explain(struct invocation *invocation)
{
    const struct subject subject = mode_subject(invocation);
    const struct request *request = request_make(invocation->options, &subject, &invocation->error);
    const bool explained = request && explain(invocation, request);
    request_free(request);
    return explained;
}

bool mode_doctor(struct invocation *invocation)
{
    const struct options *options = invocation->options;
    struct machine *machine = machine_new(options->arena, options->sysroot);
    if (options->dump && !dump_write(machine, options->dump, &invocation->error))
        return false;
    diagnosis_vec diagnoses = doctor_examine(machine);
    if (options->dump)
        vec_push(options->arena, &diagnoses,
                 {"Dump", "written",
                  arena_printf(options->arena, "%s, for --sysroot; send it with this output", options->dump),
                  HEALTH_GOOD});
    if (!output_begin(&invocation->output, &invocation->error))
        return false;
    doctor_write(&invocation->output.report, &diagnoses);
    return output_flush(&invocation->output, &invocation->error);
}
