// Makes one run's image: see image.h.
#pragma once

#include "base/error.h"
#include "engine/translate/site_list.h"

// The path of the Zydis library that xstat was built for; NULL if it is not installed.
const char *image_find_decoder(struct arena *arena, struct error *error);

// The caller closes `*fd` unless it is negative, also after a failure.
bool image_make(const struct orders *orders, const struct site_list *list, const char *decoder, int *fd,
                struct error *error);

bool image_fail_no_executable_memory(struct error *error);
