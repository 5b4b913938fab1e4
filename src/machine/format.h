// A PMU's format field, such as "config:0-7,32-35": where a value's bits go in an event's config words. The
// value's lowest bit goes to the mask's lowest, and so on up. A parsed format's mask is never empty.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { CONFIG_WORDS = 4 }; // config, config1, config2, config3

struct format {
    unsigned word;
    uint64_t mask;
};

bool format_parse(const char *text, struct format *format);
uint64_t format_max(struct format format);
void format_store(struct format format, uint64_t value, uint64_t *config);
uint64_t format_load(struct format format, const uint64_t *config);
