// Reading UTF-8 that may be invalid. Names come from users, the kernel and other people's files, so every
// writer of text decodes them here before it decides what to escape.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/arena.h"

enum { UTF8_INVALID = -1 };

// The code point at the start of the text, or UTF8_INVALID. `length` gets its bytes: 1 if it is invalid.
int32_t utf8_decode(const char *text, size_t *length);

// True for UTF8_INVALID, for controls, and for the marks that reorder the text around them.
bool utf8_is_unsafe(int32_t code);

// The text with U+FFFD for each invalid byte, as it comes back from JSON. Texts that are to be different keys
// there must differ in this form.
const char *utf8_repair(struct arena *arena, const char *text);
