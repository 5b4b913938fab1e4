// The kernel cannot write to a guarded page (see pages.h), and by the time that it finds out, it may have
// taken the data from a socket or the status from a child. So guards are lifted first, wherever a call may
// write.
#pragma once

#include "engine/translate/runner/entry.h"

void buffers_allow_writing(const struct call *call);
