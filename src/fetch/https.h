// Downloads over HTTPS and nothing else, through libcurl, which is loaded on first use. Certificates are
// always verified: against the system's authorities, or those in $CURL_CA_BUNDLE or $SSL_CERT_FILE.
#pragma once

#include "base/error.h"

struct bytes {
    const char *data; // with a NUL after them; NULL if there is no such file
    size_t size;
};

// One connection serves many files. A zeroed one is ready, once it has a deadline.
struct https {
    void *handle;
    int64_t deadline_ns; // for all of them, by clock_now_ns
};

// A file that the server does not have is no failure. An error does not name the address.
bool https_get(struct https *https, struct arena *arena, const char *url, size_t limit, struct bytes *body,
               struct error *error);
void https_close(struct https *https);
