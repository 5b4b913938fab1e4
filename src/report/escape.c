#include "report/escape.h"

#include <ctype.h>
#include <string.h>

#include "base/utf8.h"

static bool is_plain_ascii(const char *text)
{
    while (*text >= ' ' && *text <= '~')
        text++;
    return !*text;
}

static const char *escape_unsafe(struct arena *arena, const char *text, const char *kept)
{
    if (is_plain_ascii(text))
        return text;
    char *escaped = arena_alloc(arena, strlen(text) + 1, 4), *end = escaped;
    for (size_t length = 0; *text; text += length) {
        const bool is_kept = !utf8_is_unsafe(utf8_decode(text, &length)) || strchr(kept, *text);
        for (size_t i = 0; i < length; i++)
            end += snprintf(end, sizeof "\\x00", is_kept ? "%c" : "\\x%02x", (unsigned char)text[i]);
    }
    return escaped;
}

const char *escape_terminal(struct arena *arena, const char *text)
{
    return escape_unsafe(arena, text, "");
}

static void write_field(FILE *out, const char *guard, const char *text, const char *separator)
{
    if (!strpbrk(text, "\"\n") && !strstr(text, separator) && !(*guard && strchr(separator, *guard))) {
        fputs_unlocked(guard, out);
        fputs_unlocked(text, out);
        return;
    }
    fprintf(out, "\"%s", guard);
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', out);
        fputc(*text, out);
    }
    fputc('"', out);
}

void escape_csv_field(FILE *out, const char *text, const char *separator)
{
    write_field(out, "", text, separator);
}

static const char *formula_guard(const char *text)
{
    const char first = text[strspn(text, " \t\n")];
    return first && strchr("=+-@", first) ? "'" : "";
}

void escape_csv_text(FILE *out, const char *text, const char *separator)
{
    struct arena scratch = {0};
    write_field(out, formula_guard(text), escape_unsafe(&scratch, text, "\n\t"), separator);
    arena_free(&scratch);
}

// A reader that knows CSV would take a leading quote as the start of a quoted field.
static void write_tsv_text(FILE *out, const char *text)
{
    struct arena scratch = {0};
    fputs(text[0] == '"' ? "'" : formula_guard(text), out);
    for (const char *at = escape_unsafe(&scratch, text, "\n\t"); *at; at++) {
        if (*at == '\t' || *at == '\n')
            fputs(*at == '\t' ? "\\t" : "\\n", out);
        else
            fputc_unlocked(*at, out);
    }
    arena_free(&scratch);
}

void escape_markdown(FILE *out, const char *text)
{
    struct arena scratch = {0};
    const char *safe = escape_terminal(&scratch, text);
    for (const char *at = safe; *at; at++) {
        const bool is_inside_word =
            at > safe && isalnum((unsigned char)at[-1]) && isalnum((unsigned char)at[1]);
        if (strchr("\\`*[]<>|~&$#!", *at) || (*at == '_' && !is_inside_word))
            fputc('\\', out);
        fputc(*at, out);
        // A forge would notify the user of that name, whatever the escapes.
        if (*at == '@' && isalnum((unsigned char)at[1]) && (at == safe || !isalnum((unsigned char)at[-1])))
            fputs("<!---->", out);
    }
    arena_free(&scratch);
}

void escape_cell(FILE *out, const char *text, bool is_tsv)
{
    if (!text)
        return;
    if (is_tsv)
        write_tsv_text(out, text);
    else
        escape_csv_text(out, text, ",");
}

const char *escape_prometheus(struct arena *arena, const char *text)
{
    text = escape_unsafe(arena, text, "\n");
    char *escaped = arena_alloc(arena, strlen(text) + 1, 2), *end = escaped;
    for (; *text; text++) {
        if (strchr("\\\"\n", *text))
            *end++ = '\\';
        *end++ = (char)(*text == '\n' ? 'n' : *text);
    }
    return escaped;
}
