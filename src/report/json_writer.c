#include "report/json_writer.h"

#include "report/escape.h"
#include "report/number.h"

static void begin_member(struct json_writer *writer, const char *key)
{
    if (writer->has_members)
        fputc_unlocked(',', writer->out);
    if (writer->depth && writer->depth <= writer->broken_levels)
        fprintf(writer->out, "\n%*s", 2 * writer->depth, "");
    else if (writer->has_members)
        fputc_unlocked(' ', writer->out);
    if (key) {
        escape_json(writer->out, key);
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
    escape_json(writer->out, value);
}

void json_put_number(struct json_writer *writer, const char *key, double value)
{
    begin_member(writer, key);
    number_write_json(writer->out, value);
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
