// perf's --control protocol: another program sends "enable", "disable" or "ping", one to a line, and may get
// "ack" back on a second fd. When the channel ends or fails, `fd` becomes -1.
#pragma once

#include "base/error.h"

enum control_command { CONTROL_NONE, CONTROL_ENABLE, CONTROL_DISABLE, CONTROL_PING, CONTROL_UNKNOWN };

struct control {
    int fd, ack_fd; // or -1
    char pending[256];
    size_t length;
};

// Takes "fd:CONTROL[,ACK]" or "fifo:CONTROL[,ACK]", or NULL for no channel.
bool control_open(struct arena *arena, const char *text, struct control *control, struct error *error);

// Call when the fd is readable; then take commands until there is none.
void control_receive(struct control *control);
enum control_command control_next(struct control *control);
void control_acknowledge(const struct control *control);
