// Which options go together. What an engine cannot do is refused by its abilities, in engine/table.c.
#include "cli/options.h"

#include "base/file.h"
#include "cli/option_table.h"
#include "report/report.h"

struct rule {
    bool is_broken;
    const char *message;
};

static bool check_rules(const struct rule *rules, size_t count, struct error *error)
{
    for (size_t i = 0; i < count; i++)
        if (rules[i].is_broken)
            return fail(error, "%s", rules[i].message);
    return true;
}

static bool has_relative_limit(const struct options *options)
{
    vec_each (limit, &options->limits)
        if (limit->is_relative)
            return true;
    return false;
}

static bool fits_commands(const struct options *options, const string_vec *hooks)
{
    return hooks->count <= 1 || (options->compare && hooks->count == options->word_count);
}

static bool check_modes(const struct options *o, struct error *error)
{
    const bool judges = options_want_verdict(o) || o->save;
    const int modes = o->list + o->doctor + o->compare + o->diff + o->report + (o->baseline != NULL);
    const struct rule rules[] = {
        {modes > 1, "choose one of --list, --doctor, --compare, --diff, --report and --baseline"},
        {o->profile && (o->list || o->doctor), "--profile does not go with --list or --doctor"},
        {o->list && o->word_count > 1, "--list takes one pattern"},
        {o->doctor && o->word_count, "--doctor takes no command"},
        {o->compare && o->word_count < 2,
         "--compare needs at least two commands, each in quotes: --compare 'gzip -1 f' 'gzip -9 f'"},
        {o->diff && o->word_count != 2, "--diff takes two files: --diff OLD NEW"},
        {o->diff && o->labels.count, "--diff measures nothing, so it does not go with --label"},
        {o->report && o->word_count != 1, "--report takes one file: --report FILE"},
        {(o->compare || o->diff) && (o->save || o->explain),
         "--save and --explain do not go with --compare or --diff"},
        {(o->compare || o->diff) && (o->separator || o->json),
         "-x and -j have no layout for a comparison; use --format=csv or --format=json"},
        {judges && !o->word_count && !o->explain, "--save, --baseline, --max and --min need a command"},
        {judges && (o->interval_ms || o->repeat == 0),
         "-I and -r 0 do not go with --compare, --save, --baseline or limits"},
        {has_relative_limit(o) && !o->compare && !o->diff && !o->baseline,
         "a limit in percent needs something to be a percentage of: add --baseline FILE, or use --compare"},
        {o->name && (o->compare || o->diff),
         "--name names one benchmark, so it does not go with --compare or --diff"},
        {o->name && !*o->name, "--name needs a name that is not empty"},
        {!fits_commands(o, &o->pre) || !fits_commands(o, &o->post),
         "give --pre and --post once, or with --compare once for each command; join steps with &&"},
        {o->no_scale && options_want_verdict(o),
         "--no-scale leaves out a part of a multiplexed count, so nothing is judged with it"},
        {(o->shell || o->show_output) && !o->compare, "--shell and --show-output go with --compare"},
        {o->budget_seconds > 0 && (!judges || o->repeat != UNSET),
         "--budget goes with --compare, --save, --baseline or limits, in place of -r"},
        {(o->frequency || o->period) && !o->profile, "-F and -c go with --profile"},
        {o->frequency && o->period, "choose one of -F and -c"},
    };
    return check_rules(rules, LENGTH(rules), error);
}

static bool check_counting(const struct options *o, struct error *error)
{
    const bool has_command = o->word_count || o->explain, is_attached = o->pids || o->tids;
    const bool has_cgroups = o->cgroups.count || o->each_cgroup;
    const struct rule rules[] = {
        {o->all_user && o->all_kernel, "choose one of --all-user and --all-kernel"},
        {o->deterministic && !o->simulate, "--deterministic goes with --simulate"},
        {o->simulate && (o->frequency || o->period),
         "--simulate counts every instruction, so its profile does not go with -F or -c"},
        {o->profile && o->no_multiplex && !o->simulate,
         "--profile samples one whole run, so it does not go with --no-multiplex"},
        {o->pids && o->tids, "choose one of -p and -t"},
        {o->cgroups.count && o->each_cgroup, "choose one of -G and --for-each-cgroup"},
        {has_cgroups && (is_attached || o->per_thread),
         "cgroups are counted on CPUs, so they do not go with -p, -t or --per-thread"},
        {o->per_thread && !is_attached && !o->all_cpus, "--per-thread needs -p, -t or -a"},
        {o->no_events && (o->events.count || o->metrics.count || o->metric_definitions.count),
         "-n counts nothing, so it does not go with -e, -M or --metric"},
        {options_repeat(o) && !has_command, "-r and --warmup need a command"},
        {o->table && o->repeat < 2, "--table needs -r 2 or more"},
        {(o->interval_count || o->interval_clear) && !o->interval_ms,
         "--interval-count and --interval-clear need -I"},
        {o->timeout_ms && o->interval_ms,
         "choose one of --timeout and -I; --interval-count limits intervals"},
        {o->no_multiplex && (!has_command || is_attached || o->interval_ms),
         "--no-multiplex reruns a command, so it needs one, and does not go with -p, -t or -I"},
    };
    return check_rules(rules, LENGTH(rules), error);
}

static bool overwrites_a_result(const struct options *o)
{
    for (size_t i = 0; o->diff && i < o->word_count; i++)
        if (file_is_same(o->output, o->words[i]))
            return true;
    return o->baseline && file_is_same(o->output, o->baseline);
}

static bool check_output(const struct options *o, struct error *error)
{
    const struct layout *layout = o->format ? layout_find(o->format) : NULL;
    if (o->format && !layout) {
        error_set(error, "unknown format '%.40s'", o->format);
        return remedy(error, "the formats are %s", layout_names(o->arena, ", "));
    }
    const struct rule rules[] = {
        {(o->separator != NULL) + o->json + (o->format != NULL) > 1, "choose one of -x, -j and --format"},
        {o->separator && !*o->separator, "-x needs a separator that is not empty"},
        {o->separator && o->big_num && !o->no_big_num, "-B groups digits, which -x cannot hold"},
        {o->output && overwrites_a_result(o), "-o would overwrite the stored result that is being judged"},
        {o->list && (o->separator || o->json), "--list has no -x or -j; it has --format=json, csv and tsv"},
        {o->output && o->log_fd != UNSET, "choose one of -o and --log-fd"},
        {layout && !layout->can_stream && (o->interval_ms || o->repeat == 0),
         "that format holds one result, so it does not go with -I or -r 0"},
        {(o->explain || o->doctor) && o->format, "--explain and --doctor have only a text layout"},
        {o->list && layout && layout != &layout_json && layout != &layout_csv && layout != &layout_tsv,
         "--list has the formats json, csv and tsv"},
    };
    return check_rules(rules, LENGTH(rules), error);
}

// A stored result is shown as it was measured, so an option that would be ignored is refused.
static bool check_report(const struct options *options, struct error *error)
{
    vec_each (given, &options->given) {
        if (given->spec->shapes_output)
            continue;
        error_set(error, "--report measures nothing, so it does not go with --%s", given->spec->name);
        return remedy(error, "it takes the options that choose a layout and where it goes");
    }
    return true;
}

bool options_check(const struct options *options, struct error *error)
{
    if (!check_modes(options, error))
        return false;
    if (!(options->report ? check_report(options, error) : check_counting(options, error)))
        return false;
    return check_output(options, error);
}
