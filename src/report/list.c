#include "report/list.h"

#include <sys/param.h>

#include "base/json_writer.h"
#include "base/text.h"
#include "report/escape.h"
#include "report/text.h"

enum { FIELDS = 7, NAME_WIDTH = 36 };

static const char headings[FIELDS][12] = {"name",        "kind",       "pmu",   "synonym",
                                          "description", "definition", "groups"};

struct fields {
    const char *at[FIELDS];
};

static struct fields fields_of(const struct catalog_entry *entry)
{
    return (struct fields){{entry->name, entry->kind, entry->pmu, entry->synonym, entry->description,
                            entry->definition, entry->groups}};
}

static void write_json(FILE *out, const catalog *entries)
{
    struct json_writer json = {.out = out, .broken_levels = 1};
    json_open(&json, NULL, '[');
    vec_each (entry, entries) {
        const struct fields fields = fields_of(entry);
        json_open(&json, NULL, '{');
        for (size_t i = 0; i < FIELDS; i++)
            json_put_string(&json, headings[i], fields.at[i]);
        if (!text_equal(entry->kind, "metric"))
            json_put_bool(&json, "available", !entry->unavailable);
        json_close(&json, '}');
    }
    json_close(&json, ']');
}

static void write_delimited(FILE *out, const catalog *entries, bool is_tsv)
{
    const char separator = is_tsv ? '\t' : ',';
    for (size_t i = 0; i < FIELDS; i++)
        fprintf(out, "%s%c", headings[i], separator);
    fputs("available\n", out);
    vec_each (entry, entries) {
        const struct fields fields = fields_of(entry);
        for (size_t i = 0; i < FIELDS; i++) {
            escape_cell(out, fields.at[i], is_tsv);
            fputc(separator, out);
        }
        if (!text_equal(entry->kind, "metric"))
            fputs(entry->unavailable ? "false" : "true", out);
        fputc('\n', out);
    }
}

static void write_entry(const struct report *report, struct arena *arena, const struct catalog_entry *entry)
{
    const bool has_other_name = entry->synonym && !entry->pmu;
    const char *name =
        has_other_name ? arena_printf(arena, "%s or %s", entry->name, entry->synonym) : entry->name;
    const char *about = *entry->description || !entry->definition ? entry->description : entry->definition;
    const int indent = fprintf(report->out, "  %-*s%s", *about ? NAME_WIDTH : 0, escape_terminal(arena, name),
                               *about ? " " : "");
    text_write_wrapped(report, escape_terminal(arena, about), (size_t)MAX(indent, 0));
    if (!text_equal(entry->kind, "metric"))
        return;
    if (about != entry->definition)
        fprintf(report->out, "      = %s\n", escape_terminal(arena, entry->definition));
    if (entry->groups)
        fprintf(report->out, "      in %s\n", escape_terminal(arena, entry->groups));
}

static void write_text(const struct report *report, const catalog *entries)
{
    struct arena scratch = {0};
    const struct catalog_entry *previous = NULL;
    vec_each (entry, entries) {
        if (!previous || !text_equal(previous->kind, entry->kind) || !text_equal(previous->pmu, entry->pmu))
            fprintf(report->out, "%s%s%s%s%s%s%s\n", previous ? "\n" : "", report_colour(report, COLOUR_BOLD),
                    entry->kind, entry->pmu ? " " : "",
                    entry->pmu ? escape_terminal(&scratch, entry->pmu) : "",
                    entry->unavailable ? " (this machine has no PMU for these):" : ":",
                    report_colour(report, COLOUR_OFF));
        write_entry(report, &scratch, entry);
        previous = entry;
    }
    arena_free(&scratch);
}

void list_write(const struct report *report, const catalog *entries)
{
    if (report->layout == &layout_json)
        write_json(report->out, entries);
    else if (report->layout == &layout_text)
        write_text(report, entries);
    else
        write_delimited(report->out, entries, report->layout == &layout_tsv);
}
