#include "cli/option_table.h"

#include <limits.h>
#include <string.h>

#include "base/quantity.h"
#include "base/text.h"
#include "base/utf8.h"
#include "engine/table.h"
#include "machine/topology.h"

bool option_parse_number(const char *name, const char *text, int64_t min, int64_t max, int64_t *value,
                         struct error *error)
{
    char *end = NULL;
    *value = strtoll(text, &end, 10);
    if (end == text || end[strspn(end, WHITESPACE)] || *value < min || *value > max)
        return fail(error, "--%s takes a whole number from %jd to %jd, not '%.40s'", name, (intmax_t)min,
                    (intmax_t)max, text);
    return true;
}

// A plain number is in `unit`.
static bool parse_duration(const char *name, const char *text, const char *unit, double *value,
                           struct error *error)
{
    struct quantity quantity;
    if (quantity_parse(text, &quantity, error) && quantity_convert(quantity, unit, value, error))
        return true;
    return within_context(error, "--%s takes a number of %s, or a time such as 1.5s, not '%.40s'", name, unit,
                          text);
}

bool option_parse_milliseconds(const struct option_spec *spec, const char *text, int64_t *value,
                               struct error *error)
{
    double ms = 0;
    if (!parse_duration(spec->name, text, "milliseconds", &ms, error))
        return false;
    if (ms < (double)spec->min || ms > (double)spec->max || ms != (double)(int64_t)ms)
        return fail(error, "--%s takes a whole number of milliseconds from %jd to %jd, not '%.40s'",
                    spec->name, (intmax_t)spec->min, (intmax_t)spec->max, text);
    *value = (int64_t)ms;
    return true;
}

static bool add_events(struct options *options, const char *list, struct error *error)
{
    (void)error;
    vec_push(options->arena, &options->events, {.list = list});
    return true;
}

static bool add_filter(struct options *options, const char *filter, struct error *error)
{
    if (!options->events.count)
        return fail(error, "--filter must follow the -e that names its tracepoints");
    const char **kept = &vec_last(&options->events)->filter;
    *kept = *kept ? arena_printf(options->arena, "(%s) && (%s)", *kept, filter) : filter;
    return true;
}

static bool add_cgroups(struct options *options, const char *list, struct error *error)
{
    (void)error;
    vec_push(options->arena, &options->cgroups, {list, options->events.count});
    return true;
}

static bool set_cache_level(struct options *options, const char *level, struct error *error)
{
    enum { DEEPEST = 4 };
    options->cache_level = CACHE_LAST_LEVEL;
    if (!level)
        return true;
    return option_parse_number("per-cache", level + (level[0] == 'L' || level[0] == 'l'), 1, DEEPEST,
                               &options->cache_level, error);
}

static bool set_profile(struct options *options, const char *top, struct error *error)
{
    return option_parse_number("profile", top ? top : "10", 1, INT_MAX, &options->profile, error);
}

static bool set_simulate(struct options *options, const char *engine, struct error *error)
{
    options->simulate = true;
    if (!engine)
        return true;
    options->simulator = engine_simulator_named(options->arena, engine, error);
    return options->simulator != NULL;
}

static bool clear_simulate(struct options *options, const char *nothing, struct error *error)
{
    (void)nothing, (void)error;
    options->simulate = false;
    options->simulator = NULL;
    return true;
}

static bool set_smi_cost(struct options *options, const char *nothing, struct error *error)
{
    (void)nothing, (void)error;
    options->smi_cost = options->metric_only = true;
    return true;
}

static bool ignore(struct options *options, const char *argument, struct error *error)
{
    (void)options, (void)argument, (void)error;
    return true;
}

static bool add_limit(struct options *options, const char *text, bool is_max, struct error *error)
{
    struct limit limit;
    if (!limit_parse(options->arena, text, is_max, &limit, error))
        return false;
    vec_push(options->arena, &options->limits, limit);
    return true;
}

static bool add_max(struct options *options, const char *text, struct error *error)
{
    return add_limit(options, text, true, error);
}

static bool add_min(struct options *options, const char *text, struct error *error)
{
    return add_limit(options, text, false, error);
}

// A key that is given again takes the later value.
static bool add_label(struct options *options, const char *text, struct error *error)
{
    text = text_skip_bom(text);
    const size_t length = strcspn(text, "=");
    const char *key = text_trim(options->arena, text, length);
    if (!text[length] || !*key) {
        error_set(error, "--label takes KEY=VALUE, not '%.40s'", text);
        return remedy(error, "for example: --label commit=3f2a9c1");
    }
    if (!text_equal(key, utf8_repair(options->arena, key))) {
        error_set(error, "--label: the key '%.40s' is not valid UTF-8, so JSON cannot hold it", key);
        return remedy(error, "convert it with iconv, or write it in ASCII");
    }
    const char *value = text_trim(options->arena, text + length + 1, strlen(text + length + 1));
    vec_each (label, &options->labels) {
        if (text_equal(label->key, key)) {
            label->value = value;
            return true;
        }
    }
    vec_push(options->arena, &options->labels, {key, value});
    return true;
}

static bool add_status(struct options *options, const char *text, struct error *error)
{
    int64_t status = 0;
    if (!option_parse_number("status", text, 0, UCHAR_MAX, &status, error))
        return false;
    vec_push(options->arena, &options->statuses, (int)status);
    return true;
}

static bool add_variable(struct options *options, const char *text, struct error *error)
{
    if (!surroundings_is_variable(text))
        return fail(error, "--env takes NAME=VALUE, not '%.40s'", text);
    vec_push(options->arena, &options->variables, text);
    return true;
}

static bool add_parameter(struct options *options, const char *text, struct error *error)
{
    const size_t length = strcspn(text, "=");
    if (!text[length]) {
        error_set(error, "--parameter takes NAME=VALUE,VALUE, not '%.40s'", text);
        return remedy(error, "for example: --compare --parameter level=1,9 'gzip -{level} -c f'");
    }
    const struct parameter parameter = {text_trim(options->arena, text, length),
                                        text_split(options->arena, text + length + 1, ",")};
    return parameters_add(options->arena, &options->parameters, parameter, error);
}

static bool set_budget(struct options *options, const char *text, struct error *error)
{
    double *seconds = &options->budget_seconds;
    if (!parse_duration("budget", text, "seconds", seconds, error))
        return false;
    if (*seconds <= 0 || *seconds >= 1e9)
        return fail(error, "--budget takes a number of seconds above 0, not '%.40s'", text);
    return true;
}

#define FIELD(option_kind, field) .kind = (option_kind), .offset = offsetof(struct options, field)
#define FLAG(field) FIELD(OPTION_FLAG, field)
#define COUNTED(field) FIELD(OPTION_COUNTED, field)
#define TEXT(field) FIELD(OPTION_TEXT, field)
#define LIST(field) FIELD(OPTION_LIST, field)
#define NUMBER(field, least, most) FIELD(OPTION_NUMBER, field), .min = (least), .max = (most)
#define MILLISECONDS(field, least) FIELD(OPTION_MILLISECONDS, field), .min = (least), .max = INT_MAX
#define CUSTOM(function) .kind = OPTION_CUSTOM, .handle = (function)
#define HEADING(text)                                                                                        \
    {                                                                                                        \
        .name = (text), .kind = OPTION_HEADING                                                               \
    }
#define REFUSED(option, short_form, value, reason)                                                           \
    {                                                                                                        \
        option, short_form, value, reason, .kind = OPTION_REFUSED                                            \
    }
#define FIGURES .chooses_figures = true
#define SHOWS .shapes_output = true, CALL
#define PATTERN .takes_pattern = true
#define JOB .is_for_job = true
#define CALL .is_for_whole_call = true

#define NO_TPEBS "xstat does not sample Intel's retirement latency"

// clang-format off
const struct option_spec option_table[] = {
    HEADING("Events"),
    {"event", 'e', "LIST", "count these: cycles:u,{cs,faults},cpu/event=0x3c/,calls:malloc", CUSTOM(add_events), FIGURES},
    {"pfm-events", 0, "LIST", "the same; -e takes libpfm4's names too", CUSTOM(add_events), FIGURES},
    {"filter", 0, "EXPR", "filter the tracepoints of the -e before it", CUSTOM(add_filter), FIGURES},
    {"detailed", 'd', NULL, "add cache events; -dd and -ddd add more", COUNTED(detail), FIGURES},
    {"null", 'n', NULL, "count nothing, only time the command", FLAG(no_events), FIGURES},
    {"group", 'g', NULL, "put all events in one group", FLAG(one_group), FIGURES},
    {"all-user", 0, NULL, "count every event in user space only", FLAG(all_user), FIGURES},
    {"all-kernel", 0, NULL, "count every event in the kernel only", FLAG(all_kernel), FIGURES},
    {"cputype", 0, "TYPE", "use only this core type, such as core or atom", TEXT(core_type), FIGURES},
    {"pmu-filter", 0, "PMU", "of the PMUs that have an event, use only this one", TEXT(pmu_filter), FIGURES},
    {"bpf-counters", 0, NULL, "accepted; it changes no count", CUSTOM(ignore)},
    {"bpf-attr-map", 0, "PATH", "likewise", CUSTOM(ignore)},
    {"no-multiplex", 0, NULL, "rerun the command so that no count is an estimate", FLAG(no_multiplex), FIGURES},
    {"within", 0, "SYMBOL", "count only between a function's entry and its return", TEXT(within), FIGURES},
    {"simulate", 0, "[ENGINE]", "count exactly, without a PMU; builtin or valgrind", CUSTOM(set_simulate)},
    {"no-simulate", 0, NULL, NULL, CUSTOM(clear_simulate)},
    {"deterministic", 0, NULL, "makes secrets guessable: fixes randomness, time and environment", FLAG(deterministic)},
    {"tables", 0, "DIR", "load a vendor's JSON events and metrics, or one file", LIST(tables)},
    {"sysroot", 0, "DIR", "read /sys and /proc under DIR", TEXT(sysroot)},

    HEADING("Metrics"),
    {"metrics", 'M', "LIST", "compute these metrics or groups: cpi,MPKI:u,gflops", LIST(metrics), FIGURES},
    {"metric", 0, "NAME=FORMULA", "define a metric and compute it", LIST(metric_definitions), FIGURES},
    {"topdown", 0, NULL, "show where the pipeline's slots go", FLAG(topdown), FIGURES},
    {"td-level", 0, "N", "go down to this top-down level; -v opens every branch", NUMBER(topdown_level, 0, 6), FIGURES},
    {"transaction", 'T', NULL, "show the metrics of transactional memory", FLAG(transaction), FIGURES},
    {"smi-cost", 0, NULL, "show the share of cycles that the firmware's interrupts take", CUSTOM(set_smi_cost), FIGURES},
    {"metric-only", 0, NULL, "show metrics and no counts", FLAG(metric_only), SHOWS},
    {"metric-no-group", 0, NULL, "do not group a metric's events", FLAG(metric_no_group)},
    {"metric-no-merge", 0, NULL, "do not share events between metrics", FLAG(metric_no_merge)},
    {"metric-no-threshold", 0, NULL, "do not add events for thresholds", FLAG(metric_no_threshold)},

    HEADING("Targets"),
    {"all-cpus", 'a', NULL, "count everything on every CPU", FLAG(all_cpus)},
    {"cpu", 'C', "LIST", "count everything on these CPUs: 0,2-3", TEXT(cpus)},
    {"pid", 'p', "LIST", "count these running processes", TEXT(pids)},
    {"children", 0, NULL, "with -p, count their running descendants too", FLAG(children)},
    {"tid", 't', "LIST", "count these running threads", TEXT(tids)},
    {"no-inherit", 'i', NULL, "leave out new children and threads", FLAG(no_inherit), FIGURES},
    {"cgroup", 'G', "LIST", "count each event in its cgroup, or all in one", CUSTOM(add_cgroups)},
    {"for-each-cgroup", 0, "LIST", "count every event in each cgroup; a regex matches new ones too", TEXT(each_cgroup)},
    {"no-affinity", 0, NULL, "never move to a CPU to read its counters", FLAG(no_affinity)},

    HEADING("Aggregation"),
    {"no-aggr", 'A', NULL, "a row for each CPU", FLAG(no_aggregation)},
    {"per-process", 0, NULL, "a row for each process; text sums them by program", FLAG(per_process)},
    {"per-thread", 0, NULL, "a row for each thread", FLAG(per_thread)},
    {"per-core", 0, NULL, "a row for each core", FLAG(per_core)},
    {"per-cluster", 0, NULL, "a row for each cluster", FLAG(per_cluster)},
    {"per-cache", 0, "[LEVEL]", "a row for each cache, by default of the last level", CUSTOM(set_cache_level)},
    {"per-die", 0, NULL, "a row for each die", FLAG(per_die)},
    {"per-socket", 0, NULL, "a row for each socket", FLAG(per_socket)},
    {"per-node", 0, NULL, "a row for each NUMA node", FLAG(per_node)},
    {"percore-show-thread", 0, NULL, "repeat a percore event's total for each CPU of the core", FLAG(show_each_thread)},
    {"no-merge", 0, NULL, "a row for each instance of a PMU, and each CPU", FLAG(no_merge)},
    {"hybrid-merge", 0, NULL, "one row for all core types", FLAG(hybrid_merge)},
    {"no-scale", 0, NULL, "do not correct counts for multiplexing", FLAG(no_scale)},

    HEADING("Runs and time"),
    {"repeat", 'r', "N", "run N times and show the mean; 0 runs for ever", NUMBER(repeat, 0, INT_MAX)},
    {"warmup", 0, "N", "first run N times without keeping the counts", NUMBER(warmup, 0, INT_MAX)},
    {"table", 0, NULL, "with -r, list each run's wall time", FLAG(table), SHOWS},
    {"sync", 'S', NULL, "flush file systems before each run", FLAG(sync)},
    {"delay", 'D', "TIME", "start counting after TIME (ms, or 2s); -1 waits for --control", MILLISECONDS(delay_ms, -1)},
    {"control", 0, "fd:N[,ACK]", "read enable and disable from an fd, or fifo:PATH[,ACK]", TEXT(control)},
    {"timeout", 0, "TIME", "end the command after TIME (ms, or 2s)", MILLISECONDS(timeout_ms, 10)},
    {"interval-print", 'I', "TIME", "show the counts of every TIME (ms, or 2s)", MILLISECONDS(interval_ms, 0)},
    {"interval-count", 0, "N", "stop after N intervals", NUMBER(interval_count, 0, INT_MAX)},
    {"interval-clear", 0, NULL, "clear the screen before each interval", FLAG(interval_clear), SHOWS},
    {"live", 0, NULL, "watch the intervals (1 s, or -I) in a full-screen view", FLAG(live), CALL},
    {"summary", 0, NULL, "show the totals after the intervals", FLAG(summary)},
    {"no-csv-summary", 0, NULL, "leave the word summary out of -x rows", FLAG(no_csv_summary), SHOWS},

    HEADING("The command"),
    {"name", 0, "NAME", "name the benchmark; a baseline of another name is not judged", LIST(names), CALL},
    {"input", 0, "FILE", "give each run this file as standard input", LIST(inputs), JOB},
    {"cwd", 0, "DIR", "run the command and its hooks in this folder", LIST(folders), JOB},
    {"env", 0, "NAME=VALUE", "set this variable for the command and its hooks", CUSTOM(add_variable), JOB},
    {"status", 0, "N", "the exit status that counts as success (0)", CUSTOM(add_status), JOB},
    {"setup", 0, "CMD", "run this shell command once, before the first run", LIST(setups), JOB},
    {"pre", 0, "CMD", "run this shell command before each run", LIST(pre), JOB},
    {"post", 0, "CMD", "run this shell command after each run", LIST(post), JOB},

    HEADING("Profile"),
    {"profile", 0, "[N]", "after the counts, show the top N functions (10)", CUSTOM(set_profile)},
    {"freq", 'F', "HZ", "take this many samples a second", NUMBER(frequency, 1, INT_MAX)},
    {"count", 'c', "N", "take a sample every N events", NUMBER(period, 1, INT64_MAX - 1)},

    HEADING("Compare and gate"),
    {"suite", 0, "FILE", "run the benchmarks of a YAML file, or those that are named", TEXT(suite), CALL},
    {"against", 0, "REVISION", "with --suite, build that commit too, and judge the change", TEXT(against), CALL},
    {"jobs", 0, "N", "with --suite, simulate at most N benchmarks at once", NUMBER(jobs, 1, INT_MAX), CALL},
    {"compare", 0, NULL, "run the commands in turns, and compare each with the first", FLAG(compare), CALL},
    {"parameter", 0, "NAME=LIST", "with --compare, put each value in place of {NAME}", CUSTOM(add_parameter), CALL},
    {"shell", 0, NULL, "with --compare, run each command through sh", FLAG(shell)},
    {"show-output", 0, NULL, "with --compare or --suite, let the output through", FLAG(show_output), CALL},
    {"save", 0, "FILE", "store the result, with every sample", TEXT(save), CALL, PATTERN},
    {"baseline", 0, "FILE", "measure again what FILE holds, and judge the change", TEXT(baseline), CALL, PATTERN},
    {"diff", 0, NULL, "judge the change between stored results; show their history", FLAG(diff), CALL},
    {"max", 0, "NAME=LIMIT", "fail above a change (+2%) or a level (1500, 100ms, 50MB, 2G)", CUSTOM(add_max)},
    {"min", 0, "NAME=LIMIT", "fail below a change (-5%) or a level", CUSTOM(add_min)},
    {"budget", 0, "TIME", "without -r, repeat for at most TIME (seconds, or 2m; 10)", CUSTOM(set_budget)},

    HEADING("Output"),
    {"format", 0, "FORMAT", "csv, tsv, json, markdown, html, prometheus, github-benchmark or bencher", TEXT(format), SHOWS},
    {"report", 0, NULL, "show the result that FILE stores; merge several", FLAG(report), SHOWS},
    {"label", 0, "KEY=VALUE", "store this with the result; may be repeated", CUSTOM(add_label)},
    {"field-separator", 'x', "SEP", "perf's CSV layout", TEXT(separator), SHOWS},
    {"json-output", 'j', NULL, "perf's JSON layout", FLAG(json), SHOWS},
    {"output", 'o', "FILE", "write to FILE; %h, %p, %q{VAR}: host, process id, variable", TEXT(output), SHOWS, PATTERN},
    {"append", 0, NULL, "add to the end of that file", FLAG(append), SHOWS},
    {"log-fd", 0, "N", "write to this file descriptor", NUMBER(log_fd, 0, INT_MAX), SHOWS},
    {"big-num", 'B', NULL, "group digits as the locale does (the default in text)", FLAG(big_num), SHOWS},
    {"no-big-num", 0, NULL, "do not group digits", FLAG(no_big_num), SHOWS},
    {"sort", 0, "EVENT", "show the largest first: scopes by this event or metric", TEXT(sort), SHOWS},
    {"top", 0, "N", "show only the N largest scopes, or events of each unit", NUMBER(top, 1, INT_MAX), SHOWS},
    {"hide-zero-events", 0, NULL, "leave out events that counted 0", FLAG(hide_zeros), SHOWS},
    {"verbose", 'v', NULL, "show each attempt to open an event, raw counts and notes", COUNTED(verbose), SHOWS},
    {"quiet", 0, NULL, "show nothing but errors", FLAG(quiet), CALL},

    HEADING("Finding out"),
    {"list", 0, NULL, "list the events and metrics that match PATTERN", FLAG(list), CALL},
    {"explain", 0, NULL, "show attrs, groups, CPUs and passes; run nothing", FLAG(explain), CALL},
    {"doctor", 0, NULL, "check the counters; show what can be counted, and what adds noise", FLAG(doctor), CALL},
    {"dump", 0, "DIR", "with --doctor, write this machine as a sysroot, for a bug report", TEXT(dump), CALL},
    {"get-tables", 0, NULL, "install this CPU's tables from their makers, or from SOURCE", FLAG(get_tables), CALL},
    {"completion", 0, "SHELL", "print completions for bash, zsh or fish", TEXT(completion), CALL},
    {"help", 'h', NULL, "show this; -h shows one screen of examples", FLAG(help), CALL},
    {"version", 'V', NULL, "show the version", FLAG(version), CALL},

    REFUSED("bpf-prog", 'b', "ID", "xstat does not count BPF programs"),
    REFUSED("iostat", 0, "[PORTS]", "name the uncore_iio events with -e, or their metrics with --tables and -M"),
    REFUSED("record-tpebs", 0, NULL, NO_TPEBS),
    REFUSED("tpebs-mode", 0, "MODE", NO_TPEBS),
    {0},
};
// clang-format on

const size_t option_table_length = LENGTH(option_table);
