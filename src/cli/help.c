#include "cli/help.h"

#include <string.h>

#include "cli/option_table.h"

enum { HELP_COLUMN = 30 };

static void write_option(FILE *out, const struct option_spec *spec)
{
    int width = spec->letter ? fprintf(out, "  -%c, --%s", spec->letter, spec->name)
                             : fprintf(out, "      --%s", spec->name);
    if (spec->argument && spec->argument[0] == '[')
        width += fprintf(out, "[=%s", spec->argument + 1);
    else if (spec->argument)
        width += fprintf(out, " %s", spec->argument);
    fprintf(out, "%*s %s\n", width < HELP_COLUMN ? HELP_COLUMN - width : 0, "", spec->help);
}

void help_write(FILE *out)
{
    fputs(USAGE, out);
    for (const struct option_spec *spec = option_table; spec->name; spec++) {
        if (spec->kind == OPTION_HEADING)
            fprintf(out, "\n%s:\n", spec->name);
        else if (spec->help && spec->kind != OPTION_REFUSED)
            write_option(out, spec);
    }
    fputs("\nExit status: the command's own; 124 timed out; 125 xstat failed; 126 not executable; 127 not "
          "found.\n"
          "With a verdict: 0 pass; 1 a limit is broken; 2 inconclusive; 3 cannot be judged.\n"
          "See man xstat for the event syntax and examples.\n",
          out);
}
