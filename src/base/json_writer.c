#include "base/json_writer.h"

#include "base/number.h"
#include "base/utf8.h"

void json_write_string(FILE *out, const char *text)
{
    if (!text) {
        fputs("null", out);
        return;
    }
    fputc_unlocked('"', out);
    for (size_t length = 0; *text; text += length) {
        // Most of a document is plain ASCII, which needs no decoding.
        for (; *text >= ' ' && *text <= '~' && *text != '"' && *text != '\\'; text++)
            fputc_unlocked(*text, out);
        if (!*text)
            break;
        const int32_t code = utf8_decode(text, &length);
        if (code == '"' || code == '\\')
            fputc_unlocked('\\', out);
        if (utf8_is_unsafe(code))
            fprintf(out, "\\u%04x", code == UTF8_INVALID ? 0xfffdU : (unsigned)code);
        else
            for (size_t i = 0; i < length; i++)
                fputc_unlocked(text[i], out);
    }
    fputc_unlocked('"', out);
}

static void begin_member(struct json_writer *writer, const char *key)
{
    if (writer->has_members)
        fputc_unlocked(',', writer->out);
    if (writer->depth && writer->depth <= writer->broken_levels)
        fprintf(writer->out, "\n%*s", 2 * writer->depth, "");
    else if (writer->has_members)
        fputc_unlocked(' ', writer->out);
    if (key) {
        json_write_string(writer->out, key);
        fputs_unlocked(": ", writer->out);
    }
    writer->has_members = true;
}

void json_open(struct json_writer *writer, const char *key, char bracket)
{
    begin_member(writer, key);
    fputc_unlocked(bracket, writer->out);
    writer->depth++;
    writer->has_members = false;
}

void json_close(struct json_writer *writer, char bracket)
{
    if (writer->depth-- <= writer->broken_levels && writer->has_members)
        fprintf(writer->out, "\n%*s", 2 * writer->depth, "");
    fputc_unlocked(bracket, writer->out);
    writer->has_members = writer->depth > 0;
    if (!writer->depth)
        fputc('\n', writer->out);
}

void json_put_string(struct json_writer *writer, const char *key, const char *value)
{
    begin_member(writer, key);
    json_write_string(writer->out, value);
}

static void put_digits(struct json_writer *writer, const char *key, const char *digits)
{
    begin_member(writer, key);
    fputs_unlocked(*digits ? digits : "null", writer->out);
}

void json_put_number(struct json_writer *writer, const char *key, double value)
{
    put_digits(writer, key, number_exact(value).text);
}

void json_put_lossless(struct json_writer *writer, const char *key, double value)
{
    put_digits(writer, key, number_lossless(value).text);
}

void json_put_bool(struct json_writer *writer, const char *key, bool value)
{
    begin_member(writer, key);
    fputs(value ? "true" : "false", writer->out);
}

void json_put_strings(struct json_writer *writer, const char *key, const string_vec *values)
{
    json_open(writer, key, '[');
    vec_each (value, values)
        json_put_string(writer, NULL, *value);
    json_close(writer, ']');
}
