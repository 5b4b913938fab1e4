#include "report/merged.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/columns.h"
#include "base/text.h"
#include "report/escape.h"
#include "report/markdown.h"
#include "report/readable.h"
#include "report/text.h"

enum column { FIGURE, TOTAL, LEAST, MEAN, MOST, MOST_IN, REMARK, LINE_COLUMNS };

struct line {
    const char *cells[LINE_COLUMNS];
};

// The headings come first.
typedef VEC(struct line) line_vec;

// How a file's scope is shown, from the longest way to the shortest. Each tells the files apart.
enum brevity { WHOLE_SCOPE, WITHOUT_DOMAIN, WITHOUT_HOST };

struct naming {
    enum brevity brevity;
    size_t domain_length; // of the domain that all hosts have; 0 if they differ
    bool has_ranks;
};

static const char *domain_of(const struct merged_file *file)
{
    return file->host ? strchrnul(file->host, '.') : "";
}

static struct naming naming_of(const struct merged_facts *merged, enum brevity brevity)
{
    struct naming naming = {.brevity = brevity};
    vec_each (file, &merged->files) {
        naming.has_ranks = file->rank.is_known;
        naming.domain_length = strlen(domain_of(file));
        if (!text_equal(domain_of(file), domain_of(merged->files.items))) {
            naming.domain_length = 0;
            break;
        }
    }
    return naming;
}

static const char *scope_text(struct arena *arena, const struct naming *naming, const char *scope)
{
    const size_t host = strcspn(scope, ":");
    if (naming->brevity == WHOLE_SCOPE || !scope[host] || host < naming->domain_length)
        return scope;
    if (naming->brevity == WITHOUT_DOMAIN)
        return arena_printf(arena, "%.*s%s", (int)(host - naming->domain_length), scope, scope + host);
    return arena_printf(arena, "%s%s", naming->has_ranks ? "rank " : "", scope + host + 1);
}

static bool is_number(enum column column)
{
    return column >= TOTAL && column <= MOST;
}

static const char *value_text(struct arena *arena, const struct row *row, double value)
{
    return isnan(value) ? "" : arena_strdup(arena, readable_value(value, row->traits.dimension).text);
}

// A plain count keeps all its digits, as in the report of one run.
static const char *total_text(struct arena *arena, const struct report *report, const struct row *row)
{
    if (!status_has_value(row->status))
        return row->spread && row->spread->files ? "-"
                                                 : arena_printf(arena, "<%s>", status_names[row->status]);
    if (row->key.kind != ROW_EVENT || row->traits.dimension != DIMENSION_NUMBER || row->display.is_fractional)
        return value_text(arena, row, row->value);
    return arena_printf(arena, report->group_digits ? "%'.0f" : "%.0f", row->value);
}

static const char *figure_text(struct arena *arena, const struct report *report, const struct row *row)
{
    const bool is_under_event = row->display.follows_event && !report->metric_only;
    if (is_under_event && row_is_implied_rate(row))
        return "  per second";
    // A built-in metric's unit only spells out its name.
    const bool names_unit = row->key.kind == ROW_EVENT || row->display.notation == NOTATION_NAMED;
    const char *label = row_label(arena, &row->key);
    if (row->key.kind == ROW_EVENT && row->traits.lacks_kernel)
        label = arena_printf(arena, "%s (user)", label);
    if (names_unit && row->traits.dimension == DIMENSION_NUMBER && *row->unit)
        label = arena_printf(arena, "%s, %s", label, row->unit);
    return is_under_event ? arena_printf(arena, "  %s", label) : label;
}

static const char *remark_text(struct arena *arena, const struct row *row, size_t files)
{
    const struct spread *spread = row->spread ? row->spread : &(struct spread){0};
    const enum status status = status_has_value(row->status) ? row->status : spread->status;
    string_vec remarks = {0};
    if (status == STATUS_SCALED && row->running_percent < 100)
        vec_push(arena, &remarks, arena_printf(arena, "scaled, %.2f%%", MIN(row->running_percent, 99.99)));
    else if (status == STATUS_SCALED || status == STATUS_SIMULATED)
        vec_push(arena, &remarks, status_names[status]);
    if (spread->files && spread->files < files)
        vec_push(arena, &remarks, arena_printf(arena, "in %ju of %zu", (uintmax_t)spread->files, files));
    return remarks.count ? arena_printf(arena, "(%s)", text_join(arena, &remarks, "; ", SIZE_MAX)) : "";
}

// Under --sort or --top, each file that is shown follows with its value.
static void add_ranking(struct arena *arena, const struct report *report, const struct result *result,
                        const struct naming *naming, line_vec *lines)
{
    const struct row *key = order_key(result, &report->ordering);
    if (!key)
        return;
    vec_push(arena, lines, {{"", "", "", "", "", "", ""}});
    vec_push(arena, lines, {{arena_printf(arena, "%s in", key->key.name), "", "", "", "", "", ""}});
    vec_each (row, &result->rows)
        if (merged_row_is_of_file(row) && order_is_key(key, row))
            vec_push(arena, lines,
                     {{arena_printf(arena, "  %s", scope_text(arena, naming, row->key.scope)),
                       total_text(arena, report, row), "", "", "", "", remark_text(arena, row, 1)}});
}

static line_vec lines_of(struct arena *arena, const struct report *report, const struct result *result,
                         enum brevity brevity)
{
    const struct naming naming = naming_of(result->merged, brevity);
    line_vec lines = {0};
    vec_push(arena, &lines, {{"figure", "total", "least", "mean", "most", "most in", ""}});
    vec_each (row, &result->rows) {
        const struct spread *spread = row->spread;
        if (!spread || (report->metric_only && row->key.kind == ROW_EVENT))
            continue;
        vec_push(
            arena, &lines,
            {{figure_text(arena, report, row), total_text(arena, report, row),
              value_text(arena, row, spread->least), value_text(arena, row, spread->mean),
              value_text(arena, row, spread->most),
              spread->most_in && spread->most > spread->least ? scope_text(arena, &naming, spread->most_in)
                                                              : "",
              remark_text(arena, row, result->merged->files.count)}});
    }
    add_ranking(arena, report, result, &naming, &lines);
    return lines;
}

// Spaces are written only where something follows them.
static void write_text_line(FILE *out, const struct line *line, const size_t *widths)
{
    int due = 1;
    for (enum column column = 0; column < LINE_COLUMNS; column++) {
        const char *cell = line->cells[column];
        const int padding = (int)(widths[column] - columns_of(cell));
        if (*cell) {
            fprintf(out, "%*s%s", due + (is_number(column) ? padding : 0), "", cell);
            due = is_number(column) ? 0 : padding;
        } else {
            due += padding;
        }
        due += 2;
    }
    fputc('\n', out);
}

// Escapes the cells, and returns the table's width.
static size_t measure(struct arena *arena, line_vec *lines, size_t *widths)
{
    size_t whole = 0;
    for (enum column column = 0; column < LINE_COLUMNS; column++) {
        widths[column] = 0;
        vec_each (line, lines) {
            line->cells[column] = escape_terminal(arena, line->cells[column]);
            widths[column] = MAX(widths[column], columns_of(line->cells[column]));
        }
        whole += widths[column] ? widths[column] + 2 : 0;
    }
    return whole;
}

// On a terminal, the names of the files give way.
static line_vec fitted_lines(struct arena *arena, const struct report *report, const struct result *result,
                             size_t *widths)
{
    enum { NARROWEST = 12 };
    line_vec lines = {0};
    size_t whole = 0;
    for (enum brevity brevity = WHOLE_SCOPE; brevity <= WITHOUT_HOST; brevity++) {
        lines = lines_of(arena, report, result, brevity);
        whole = measure(arena, &lines, widths);
        if (!report->columns || whole <= report->columns)
            return lines;
    }
    if (widths[MOST_IN] > NARROWEST)
        widths[MOST_IN] -= MIN(whole - report->columns, widths[MOST_IN] - NARROWEST);
    vec_each (line, &lines)
        line->cells[MOST_IN] = columns_shorten(arena, line->cells[MOST_IN], widths[MOST_IN], "...");
    return lines;
}

void merged_write_text(const struct report *report, const struct result *result)
{
    struct arena scratch = {0};
    size_t widths[LINE_COLUMNS];
    const line_vec lines = fitted_lines(&scratch, report, result, widths);
    if (result->failure) {
        fprintf(report->out, " %sNOT A WHOLE JOB%s  ", report_colour(report, COLOUR_RED),
                report_colour(report, COLOUR_OFF));
        text_write_wrapped(report, escape_terminal(&scratch, result->failure), sizeof " NOT A WHOLE JOB ");
        fputc('\n', report->out);
    }
    vec_each (line, &lines)
        write_text_line(report->out, line, widths);
    fputc('\n', report->out);
    arena_free(&scratch);
}

void merged_write_markdown(const struct report *report, const struct result *result)
{
    struct arena scratch = {0};
    FILE *out = report->out;
    const line_vec lines = lines_of(&scratch, report, result, WHOLE_SCOPE);
    markdown_write_paragraph(out, result->title);
    if (result->failure)
        markdown_write_title(out, arena_printf(&scratch, "Not a whole job: %s.", result->failure));
    fputc('\n', out);
    vec_each (line, &lines) {
        for (enum column column = 0; column < LINE_COLUMNS; column++)
            markdown_write_cell(out, line->cells[column]);
        fputs(line == lines.items ? "|\n|---|--:|--:|--:|--:|---|---|\n" : "|\n", out);
    }
    arena_free(&scratch);
}

void merged_write_html(const struct page *page, const struct report *report, const struct result *result)
{
    const line_vec lines = lines_of(page->arena, report, result, WHOLE_SCOPE);
    html_put(page, "<h2>Figures</h2>\n<div class=\"scroll\"><table>\n");
    vec_each (line, &lines) {
        const char *element = line == lines.items ? "th" : "td";
        html_put(page, "<tr>");
        for (enum column column = 0; column < LINE_COLUMNS; column++)
            html_put(page, "<%s class=\"%s\">%s</%s>", element, is_number(column) ? "number" : "name",
                     line->cells[column], element);
        html_put(page, "</tr>\n");
    }
    html_put(page, "</table></div>\n");
}
