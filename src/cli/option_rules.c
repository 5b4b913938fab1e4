// Which options go together. What an engine cannot do is refused by its abilities, in engine/table.c.
#include "cli/options.h"

#include <sys/param.h>

#include "base/file.h"
#include "base/text.h"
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

bool options_check_commands(const struct options *o, struct error *error)
{
    const struct {
        const char *option;
        size_t count;
        bool is_hook;
    } lists[] = {{"--name", o->names.count, false},
                 {"--input", o->inputs.count, false},
                 {"--cwd", o->folders.count, false},
                 {"--status", o->statuses.count, false},
                 {"--setup", o->setups.count, true},
                 {"--pre and --post", MAX(o->pre.count, o->post.count), true},
                 {"--pre and --post", MIN(o->pre.count, o->post.count), true}};
    for (size_t i = 0; i < LENGTH(lists); i++)
        if (lists[i].count > 1 && !(o->compare && lists[i].count == o->word_count))
            return fail(error, "give %s once, or with --compare once for each command%s", lists[i].option,
                        lists[i].is_hook ? "; join steps with &&" : "");
    vec_each (name, &o->names)
        if (!**name)
            return fail(error, "--name needs a name that is not empty");
    return true;
}

static bool check_jobs(const struct options *o, struct error *error)
{
    const bool has_surroundings =
        o->inputs.count || o->folders.count || o->variables.count || o->statuses.count;
    const struct rule rules[] = {
        {o->names.count && (o->diff || o->suite),
         "--name names one benchmark, so it does not go with --diff or --suite"},
        {(has_surroundings || o->setups.count) && o->diff,
         "--diff runs no command, so it does not go with --input, --cwd, --env, --status or --setup"},
        {has_surroundings && !o->word_count && !o->suite,
         "--input, --cwd, --env and --status need a command"},
        {o->parameters.count && !o->compare,
         "--parameter goes with --compare; a suite's file has the key parameters"},
    };
    return options_check_commands(o, error) && check_rules(rules, LENGTH(rules), error);
}

static bool check_suite(const struct options *o, struct error *error)
{
    const struct rule rules[] = {
        {(o->against || o->jobs) && !o->suite, "--against and --jobs go with --suite FILE"},
        {o->against && o->baseline, "choose one of --against and --baseline"},
        {o->suite && (o->list || o->doctor || o->compare || o->diff || o->report || o->explain),
         "--suite does not go with --list, --doctor, --compare, --diff, --report or --explain"},
        {o->suite && (o->separator || o->json),
         "-x and -j have no layout for a suite; use --format=csv or --format=json"},
        {o->suite && (o->sort || o->top), NO_ORDER_IN_SUITES},
        {o->suite && (o->interval_ms || o->repeat == 0), "-I and -r 0 do not go with --suite"},
    };
    return check_rules(rules, LENGTH(rules), error);
}

static bool check_modes(const struct options *o, struct error *error)
{
    const bool judges = options_want_verdict(o) || o->save || o->suite;
    const int modes = o->list + o->doctor + o->compare + o->diff + o->report + (o->baseline != NULL);
    const struct rule rules[] = {
        {modes > 1, "choose one of --list, --doctor, --compare, --diff, --report and --baseline"},
        {o->profile && (o->list || o->doctor), "--profile does not go with --list or --doctor"},
        {(o->sort || o->top) && (o->list || o->doctor), "--sort and --top do not go with --list or --doctor"},
        {o->list && o->word_count > 1, "--list takes one pattern"},
        {o->doctor && o->word_count, "--doctor takes no command"},
        {o->dump && !o->doctor, "--dump goes with --doctor"},
        {o->diff && o->word_count < 2, "--diff takes two files or more, oldest first: --diff OLD NEW"},
        {o->diff && o->labels.count, "--diff measures nothing, so it does not go with --label"},
        {o->report && !o->word_count, "--report takes a file, or several to merge: --report FILE..."},
        {(o->compare || o->diff) && (o->save || o->explain),
         "--save and --explain do not go with --compare or --diff"},
        {(o->compare || o->diff) && (o->separator || o->json),
         "-x and -j have no layout for a comparison; use --format=csv or --format=json"},
        {judges && !options_have_command(o) && !o->compare,
         "--save, --baseline, --max and --min need a command"},
        {judges && (o->interval_ms || o->repeat == 0),
         "-I and -r 0 do not go with --compare, --save, --baseline or limits"},
        {has_relative_limit(o) && !o->compare && !o->diff && !o->baseline && !o->suite,
         "a limit in percent needs something to be a percentage of: add --baseline FILE, or use --compare or "
         "--against"},
        {o->no_scale && options_want_verdict(o),
         "--no-scale leaves out a part of a multiplexed count, so nothing is judged with it"},
        {(o->shell || o->show_output) && !o->compare && !o->suite,
         "--shell and --show-output go with --compare or --suite"},
        {o->budget_seconds > 0 && (!judges || o->repeat != UNSET),
         "--budget goes with --compare, --save, --baseline or limits, in place of -r"},
        {(o->frequency || o->period) && !o->profile, "-F and -c go with --profile"},
        {o->frequency && o->period, "choose one of -F and -c"},
    };
    return check_rules(rules, LENGTH(rules), error);
}

static bool check_tasks(const struct options *o, struct error *error)
{
    const bool divides_cpus = o->no_aggregation || o->per_core || o->cache_level != UNSET || o->per_cluster ||
                              o->per_die || o->per_socket || o->per_node;
    const struct rule rules[] = {
        {o->per_process && (o->per_thread || divides_cpus),
         "choose one of --per-process, -A and the other --per- options"},
        {o->per_process && (o->cgroups.count || o->each_cgroup),
         "--per-process does not go with -G or --for-each-cgroup; use it with -a, or with -p and a service's "
         "processes"},
        {options_total_tasks(o) && (options_want_verdict(o) || o->suite),
         "processes and threads differ from run to run, so --per-process and --per-thread do not go with "
         "limits, "
         "--baseline, --compare or --suite; judge the total without them"},
        {options_total_tasks(o) && o->no_multiplex && !o->simulate,
         "--no-multiplex reruns the command with other processes, so it does not go with --per-process or "
         "--per-thread; count fewer events at once"},
        {options_total_tasks(o) && o->simulate && o->profile,
         "a simulator divides its counts by function or by task, so choose one of --profile and "
         "--per-process or "
         "--per-thread"},
    };
    return check_rules(rules, LENGTH(rules), error);
}

static bool check_counting(const struct options *o, struct error *error)
{
    const bool has_command = options_have_command(o), is_attached = o->pids || o->tids;
    const bool has_cgroups = o->cgroups.count || o->each_cgroup;
    const struct rule rules[] = {
        {o->all_user && o->all_kernel, "choose one of --all-user and --all-kernel"},
        {o->deterministic && !o->simulate, "--deterministic goes with --simulate"},
        {o->simulate && (o->frequency || o->period),
         "--simulate counts every instruction, so its profile does not go with -F or -c"},
        {o->profile && o->no_multiplex && !o->simulate,
         "--profile samples one whole run, so it does not go with --no-multiplex"},
        {o->pids && o->tids, "choose one of -p and -t"},
        {o->children && !o->pids, "--children goes with -p; a command's children are always counted"},
        {o->children && o->no_inherit, "choose one of --children and -i"},
        {o->cgroups.count && o->each_cgroup, "choose one of -G and --for-each-cgroup"},
        {has_cgroups && (is_attached || o->per_thread),
         "cgroups are counted on CPUs, so they do not go with -p, -t or --per-thread"},
        {o->per_thread && !is_attached && !o->all_cpus && !options_total_tasks(o),
         "--per-thread needs a command, -p, -t or -a"},
        {o->no_events && (o->events.count || o->metrics.count || o->metric_definitions.count),
         "-n counts nothing, so it does not go with -e, -M or --metric"},
        {options_repeat(o) && !has_command, "-r and --warmup need a command"},
        {o->table && o->repeat < 2, "--table needs -r 2 or more"},
        {(o->interval_count || o->interval_clear) && !o->interval_ms,
         "--interval-count and --interval-clear need -I"},
        {o->timeout_ms && o->interval_ms && !o->live,
         "choose one of --timeout and -I; --interval-count limits intervals"},
        {o->no_multiplex && (!has_command || is_attached || o->interval_ms),
         "--no-multiplex reruns a command, so it needs one, and does not go with -p, -t or -I"},
    };
    return check_rules(rules, LENGTH(rules), error) && check_tasks(o, error);
}

static bool check_live(const struct options *o, struct error *error)
{
    const struct rule rules[] = {
        {o->list || o->doctor || o->explain || o->report || o->suite || o->save || options_want_verdict(o),
         "--live watches one count, so it does not go with another mode, --save or limits"},
        {options_repeat(o) || o->no_multiplex || o->pre.count || o->post.count,
         "--live watches one run, so it does not go with -r, --warmup, --no-multiplex, --pre or --post"},
        {o->quiet || o->interval_clear || o->no_events,
         "--live does not go with --quiet, --interval-clear or -n"},
    };
    return !o->live || check_rules(rules, LENGTH(rules), error);
}

static bool overwrites_a_result(const struct options *o)
{
    for (size_t i = 0; o->diff && i < o->word_count; i++)
        if (file_is_same(o->output, o->words[i]))
            return true;
    return o->baseline && file_is_same(o->output, o->baseline);
}

static bool check_snapshot(const struct options *o, struct error *error)
{
    const struct rule rules[] = {
        {o->append, "--format=prometheus replaces its file, so it does not go with --append"},
        {o->sort || o->top,
         "--format=prometheus does not go with --sort or --top; rank in the query, with topk()"},
        {o->compare || o->diff || o->suite, "--format=prometheus has no layout for a comparison or a suite; "
                                            "count each command with its own --name"},
        {o->repeat == 0 || (o->interval_ms && options_repeat(o)),
         "--format=prometheus keeps the totals of one run, so it does not go with -r 0, nor with -I beside "
         "-r or "
         "--warmup"},
    };
    return check_rules(rules, LENGTH(rules), error);
}

static bool check_output(const struct options *o, struct error *error)
{
    const struct layout *layout = o->format ? layout_find(o->format) : NULL;
    if (o->format && !layout) {
        error_set(error, "unknown format '%.40s'", o->format);
        return remedy(error, "the formats are %s", layout_names(o->arena, ", "));
    }
    if (layout && layout->is_snapshot && !check_snapshot(o, error))
        return false;
    const struct rule rules[] = {
        {(o->separator != NULL) + o->json + (o->format != NULL) > 1, "choose one of -x, -j and --format"},
        {o->separator && !*o->separator, "-x needs a separator that is not empty"},
        {o->separator && o->big_num && !o->no_big_num, "-B groups digits, which -x cannot hold"},
        {o->output && overwrites_a_result(o), "-o would overwrite the stored result that is being judged"},
        {o->suite && ((o->output && file_is_same(o->output, o->suite)) ||
                      (o->save && file_is_same(o->save, o->suite))),
         "-o or --save would overwrite the suite's file"},
        {o->list && (o->separator || o->json), "--list has no -x or -j; it has --format=json, csv and tsv"},
        {o->output && o->log_fd != UNSET, "choose one of -o and --log-fd"},
        {layout && !layout->can_stream && (o->interval_ms || o->repeat == 0),
         "that format holds one result, so it does not go with -I or -r 0"},
        {layout && layout->is_one_page && o->append,
         "a page is one whole document, so it does not go with --append; save each result, and show them all "
         "with --diff"},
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

// Any other option would be ignored, and the call is likely to be a mistyped count.
static bool check_get_tables(const struct options *options, struct error *error)
{
    vec_each (given, &options->given) {
        const char *name = given->spec->name;
        if (text_equal(name, "get-tables") || text_equal(name, "sysroot") || text_equal(name, "timeout") ||
            text_equal(name, "quiet"))
            continue;
        error_set(error, "--get-tables does not go with --%s", name);
        return remedy(error, "it takes --sysroot, --timeout and --quiet");
    }
    return options->word_count <= 1 || fail(error, "--get-tables takes one source, and no command");
}

bool options_check_call(const struct options *options, struct error *error)
{
    if (options->get_tables)
        return check_get_tables(options, error);
    if (!check_live(options, error))
        return false;
    return check_suite(options, error) && check_jobs(options, error) && check_output(options, error);
}

bool options_check(const struct options *options, struct error *error)
{
    if (options->get_tables)
        return check_get_tables(options, error);
    if (!check_live(options, error))
        return false;
    if (!check_suite(options, error) || !check_modes(options, error) || !check_jobs(options, error))
        return false;
    if (!(options->report ? check_report(options, error) : check_counting(options, error)))
        return false;
    return check_output(options, error);
}
