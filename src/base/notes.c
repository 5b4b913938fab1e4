#include "base/notes.h"

#include <stdio.h>

void notes_add(struct notes *notes, const char *format, ...)
{
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    if (map_add_string(notes->arena, &notes->seen, line))
        vec_push(notes->arena, &notes->lines, arena_strdup(notes->arena, line));
}
