#include <assert.h>
#include <string.h>

#include "base/text.h"
#include "cli/help.h"
#include "cli/option_table.h"
#include "engine/table.h"
#include "report/report.h"

// Shell code that prints the names, one on each line.
#define EVENT_NAMES                                                                                          \
    "xstat --list --format=tsv 2>/dev/null | awk -F'\\t' 'NR > 1 && $2 != \"metric\" { print $1 }'"
#define METRIC_NAMES                                                                                         \
    "xstat --list metric --format=tsv 2>/dev/null | awk -F'\\t' '$2 == \"metric\" { print $1 }'"

enum value {
    VALUE_NONE,
    VALUE_EVENTS,
    VALUE_METRICS,
    VALUE_FORMAT,
    VALUE_ENGINE,
    VALUE_FILE,
    VALUE_OTHER,
    VALUE_KINDS
};

static bool is_offered(const struct option_spec *spec)
{
    return spec->help && spec->kind != OPTION_REFUSED;
}

static enum value value_of(const struct option_spec *spec)
{
    if (text_equal(spec->argument, "[ENGINE]"))
        return VALUE_ENGINE;
    if (!spec->argument || spec->argument[0] == '[')
        return VALUE_NONE;
    if (text_equal(spec->argument, "FILE") || text_equal(spec->argument, "DIR"))
        return VALUE_FILE;
    if (text_equal(spec->argument, "FORMAT"))
        return VALUE_FORMAT;
    if (spec->letter == 'e' || text_equal(spec->name, "pfm-events"))
        return VALUE_EVENTS;
    if (spec->letter == 'M')
        return VALUE_METRICS;
    return VALUE_OTHER;
}

// The options that take that kind of value, or with VALUE_KINDS all of them.
static void write_names(FILE *out, enum value value, const char *separator)
{
    const char *before = "";
    for (const struct option_spec *spec = option_table; spec->name; spec++) {
        if (!is_offered(spec) || (value != VALUE_KINDS && value_of(spec) != value))
            continue;
        fprintf(out, "%s--%s", before, spec->name);
        before = separator;
        if (spec->letter)
            fprintf(out, "%s-%c", separator, spec->letter);
    }
}

// Bash splits words at ":" and "=", so the word is taken from the line, and what bash has split off is cut
// away.
static void write_bash(FILE *out, const char *formats, const char *engines)
{
    static const char *const actions[] = {
        [VALUE_EVENTS] = "names=$(" EVENT_NAMES ")",
        [VALUE_METRICS] = "names=$(" METRIC_NAMES ")",
        [VALUE_FORMAT] = "names=$formats",
        [VALUE_ENGINE] = "names=$engines",
        [VALUE_FILE] = "return",
        [VALUE_OTHER] = "return",
    };
    static_assert(LENGTH(actions) == VALUE_KINDS, "each kind of value needs an action");
    fprintf(out,
            "_xstat() {\n"
            "    local line=${COMP_LINE:0:COMP_POINT} formats='%s' engines='%s' names\n"
            "    local word=${line##* }\n"
            "    local before=${line%%\"$word\"}\n"
            "    before=${before%% }\n"
            "    local option=${before##* }\n"
            "    [[ $option == --simulate ]] && option= # its value is never a word of its own\n"
            "    [[ $word == --*=* ]] && option=${word%%%%=*} word=${word#*=}\n"
            "    case $option in\n",
            formats, engines);
    for (enum value value = VALUE_EVENTS; value < VALUE_KINDS; value++) {
        fputs("    ", out);
        write_names(out, value, "|");
        fprintf(out, ") %s ;;\n", actions[value]);
    }
    fputs("    *)\n        if [[ $word != -* ]]; then\n            mapfile -t COMPREPLY < <(compgen -c -- "
          "\"$word\")\n"
          "            return\n        fi\n        names='",
          out);
    write_names(out, VALUE_KINDS, " ");
    fputs("' ;;\n"
          "    esac\n"
          "    local earlier=${word%\"${word##*,}\"}\n"
          "    mapfile -t COMPREPLY < <(compgen -P \"$earlier\" -W \"$names\" -- \"${word##*,}\")\n"
          "    COMPREPLY=(\"${COMPREPLY[@]#\"${word%\"${word##*:}\"}\"}\")\n"
          "}\n"
          "complete -o default -F _xstat xstat\n",
          out);
}

// For use inside single quotes: `quote` stands for each quote, and the characters of `escaped` get a
// backslash.
static void write_help(FILE *out, const char *help, const char *quote, const char *escaped)
{
    for (; *help; help++) {
        if (*help == '\'')
            fputs(quote, out);
        else
            fprintf(out, "%s%c", strchr(escaped, *help) ? "\\" : "", *help);
    }
}

static void write_zsh_option(FILE *out, const struct option_spec *spec, bool is_short)
{
    static const char *const actions[VALUE_KINDS] = {
        [VALUE_NONE] = "",
        [VALUE_EVENTS] = ":events:_xstat_events",
        [VALUE_METRICS] = ":metrics:_xstat_metrics",
        [VALUE_FORMAT] = ":format:_xstat_formats",
        [VALUE_ENGINE] = "::engine:_xstat_engines",
        [VALUE_FILE] = ":file:_files",
        [VALUE_OTHER] = ":value: ",
    };
    const enum value value = value_of(spec);
    if (is_short)
        fprintf(out, "    '*-%c", spec->letter);
    else
        fprintf(out, "    '*--%s", spec->name);
    if (value == VALUE_ENGINE)
        fputs("=-", out);
    else if (value != VALUE_NONE)
        fputc(is_short ? '+' : '=', out);
    fputc('[', out);
    write_help(out, spec->help, "'\\''", "[]:");
    fprintf(out, "]%s' \\\n", actions[value]);
}

static void write_zsh(FILE *out, const char *formats, const char *engines)
{
    fprintf(out,
            "#compdef xstat\n_xstat_events() { compset -P '*,'; compadd -- $(%s) }\n"
            "_xstat_metrics() { compset -P '*,'; compadd -- $(%s) }\n_xstat_formats() { compadd %s "
            "}\n_xstat_engines() { compadd %s }\n_arguments -s -S -A '-*' \\\n",
            EVENT_NAMES, METRIC_NAMES, formats, engines);
    for (const struct option_spec *spec = option_table; spec->name; spec++) {
        if (!is_offered(spec))
            continue;
        write_zsh_option(out, spec, false);
        if (spec->letter)
            write_zsh_option(out, spec, true);
    }
    fputs("    '*::command:_normal'\n", out);
}

static void write_fish(FILE *out, const char *formats, const char *engines)
{
    static const char *const actions[VALUE_KINDS] = {
        [VALUE_NONE] = "",
        [VALUE_EVENTS] = " -x -a '(__fish_complete_list , __xstat_events)'",
        [VALUE_METRICS] = " -x -a '(__fish_complete_list , __xstat_metrics)'",
        [VALUE_FORMAT] = " -x -a '(__xstat_formats)'",
        [VALUE_ENGINE] = " -f -a '(__xstat_engines)'",
        [VALUE_FILE] = " -r",
        [VALUE_OTHER] = " -x",
    };
    fprintf(out,
            "function __xstat_events\n    %s\nend\nfunction __xstat_metrics\n    %s\nend\n"
            "function __xstat_formats\n    printf '%%s\\n' %s\nend\n"
            "function __xstat_engines\n    printf '%%s\\n' %s\nend\n"
            "complete -c xstat -n 'not string match -q -- \"--*=*\" (commandline -ct)' -a "
            "'(__fish_complete_command)'\n",
            EVENT_NAMES, METRIC_NAMES, formats, engines);
    for (const struct option_spec *spec = option_table; spec->name; spec++) {
        if (!is_offered(spec))
            continue;
        fprintf(out, "complete -c xstat -l %s", spec->name);
        if (spec->letter)
            fprintf(out, " -s %c", spec->letter);
        fprintf(out, "%s -d '", actions[value_of(spec)]);
        write_help(out, spec->help, "\\'", "");
        fputs("'\n", out);
    }
}

bool completion_write(FILE *out, const char *shell, struct error *error)
{
    void (*write)(FILE *, const char *, const char *) = NULL;
    if (text_equal(shell, "bash"))
        write = write_bash;
    else if (text_equal(shell, "zsh"))
        write = write_zsh;
    else if (text_equal(shell, "fish"))
        write = write_fish;
    else
        return fail(error, "--completion takes bash, zsh or fish, not '%.40s'", shell);
    struct arena scratch = {0};
    const string_vec engines = engine_simulator_names(&scratch);
    write(out, layout_names(&scratch, " "), text_join(&scratch, &engines, " ", SIZE_MAX));
    arena_free(&scratch);
    return true;
}
