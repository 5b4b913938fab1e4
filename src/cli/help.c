#include "cli/help.h"

#include <string.h>

#include "cli/option_table.h"
#include "report/text.h"

enum { HELP_COLUMN = 30, HELP_WIDTH = 80 };

static const char brief[] = "Usage: xstat [OPTIONS] [--] COMMAND     count what a command does\n"
                            "\n"
                            "  xstat -e cycles:u,instructions:u CMD  these events; --list shows all\n"
                            "  xstat -r 10 CMD                       the mean and spread of ten runs\n"
                            "  xstat --simulate CMD                  exact instructions, without a PMU\n"
                            "  xstat --profile CMD                   in which functions\n"
                            "  xstat --per-process make -j           in which processes\n"
                            "\n"
                            "  xstat -p PID --children -I 1s         a running service, each second\n"
                            "  xstat -G nginx.service                a cgroup; -a for the whole machine\n"
                            "  xstat --live -a -A                    a full-screen view, a row for each CPU\n"
                            "\n"
                            "  xstat --compare 'CMD A' 'CMD B'       which is faster, with a verdict\n"
                            "  xstat --save FILE CMD                 store a result; --report FILE shows it\n"
                            "  xstat --baseline FILE CMD             exit 1 if it got worse\n"
                            "  xstat --suite FILE --against REV      gate a project against a commit\n"
                            "\n"
                            "  xstat --format=csv -o FILE CMD        or json, markdown, html, prometheus\n"
                            "  xstat --doctor                        what this machine can count\n"
                            "\n"
                            "xstat takes the options of perf stat. xstat --help lists every option, and\n"
                            "man xstat has the event syntax and the exit statuses.\n";

static const char usage[] =
    "Usage: xstat [OPTIONS] [--] COMMAND        count what a command does\n"
    "       xstat [OPTIONS] -p PID|-G NAME|-a   or what is already running\n"
    "       xstat --compare 'CMD A' 'CMD B'...  compare commands, with a verdict\n"
    "       xstat --suite FILE [--against REV]  gate a project's benchmarks\n"
    "       xstat --save FILE -- COMMAND        store a baseline\n"
    "       xstat --baseline FILE -- COMMAND    judge against it\n"
    "       xstat --diff OLD NEW...             judge stored results\n"
    "       xstat --report FILE...              show or merge them, in any layout\n"
    "       xstat --list [PATTERN] | --explain [OPTIONS] | --doctor [--dump DIR]\n"
    "       xstat --get-tables [SOURCE]         install this CPU's events and metrics\n";

static void write_option(FILE *out, const struct option_spec *spec)
{
    int width = spec->letter ? fprintf(out, "  -%c, --%s", spec->letter, spec->name)
                             : fprintf(out, "      --%s", spec->name);
    if (spec->argument && spec->argument[0] == '[')
        width += fprintf(out, "[=%s", spec->argument + 1);
    else if (spec->argument)
        width += fprintf(out, " %s", spec->argument);
    fprintf(out, "%*s ", width < HELP_COLUMN ? HELP_COLUMN - width : 0, "");
    text_write_wrapped(&(struct report){.out = out, .columns = HELP_WIDTH + 1}, spec->help, HELP_COLUMN + 1);
}

void help_write_brief(FILE *out)
{
    fputs(brief, out);
}

void help_write(FILE *out)
{
    fputs(usage, out);
    for (const struct option_spec *spec = option_table; spec->name; spec++) {
        if (spec->kind == OPTION_HEADING)
            fprintf(out, "\n%s:\n", spec->name);
        else if (spec->help && spec->kind != OPTION_REFUSED)
            write_option(out, spec);
    }
    fputs("\nExit status: the command's own; 124 timed out; 125 xstat failed;\n"
          "126 not executable; 127 not found.\n"
          "With a verdict: 0 pass; 1 a limit is broken; 2 inconclusive; 3 cannot be judged.\n"
          "See man xstat for the event syntax and examples.\n",
          out);
}
