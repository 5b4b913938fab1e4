#include "fetch/https.h"

// What replaces CURLOPT_PROTOCOLS is unknown before libcurl 7.85.
#define CURL_DISABLE_DEPRECATION
#include <curl/curl.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/lazy.h"

#define LIBCURL "libcurl.so.4"
#define CURL_CALL(function) LAZY(LIBCURL, function)

enum { STALL_SECONDS = 30, REDIRECTS_MAX = 5, HTTP_OK = 200, HTTP_NOT_FOUND = 404 };

struct receiver {
    FILE *stream;
    size_t room;
    bool overflowed;
};

static size_t receive(char *bytes, size_t one, size_t size, void *context)
{
    struct receiver *receiver = context;
    receiver->overflowed = size > receiver->room;
    if (receiver->overflowed)
        return 0;
    receiver->room -= size;
    return fwrite(bytes, one, size, receiver->stream);
}

static bool set_number(CURL *handle, CURLoption option, long value)
{
    return CURL_CALL(curl_easy_setopt)(handle, option, value) == CURLE_OK;
}

static bool set_pointer(CURL *handle, CURLoption option, const void *value)
{
    return CURL_CALL(curl_easy_setopt)(handle, option, value) == CURLE_OK;
}

static bool configure(CURL *handle)
{
    static const struct {
        CURLoption option;
        long value;
    } numbers[] = {
        {CURLOPT_PROTOCOLS, CURLPROTO_HTTPS},
        {CURLOPT_REDIR_PROTOCOLS, CURLPROTO_HTTPS},
        {CURLOPT_SSL_VERIFYPEER, 1},
        {CURLOPT_SSL_VERIFYHOST, 2},
        {CURLOPT_FOLLOWLOCATION, 1},
        {CURLOPT_MAXREDIRS, REDIRECTS_MAX},
        {CURLOPT_CONNECTTIMEOUT, STALL_SECONDS},
        {CURLOPT_LOW_SPEED_LIMIT, 1},
        {CURLOPT_LOW_SPEED_TIME, STALL_SECONDS},
    };
    for (size_t i = 0; i < LENGTH(numbers); i++)
        if (!set_number(handle, numbers[i].option, numbers[i].value))
            return false;
    const char *authorities = secure_getenv("CURL_CA_BUNDLE");
    if (!authorities || !*authorities)
        authorities = secure_getenv("SSL_CERT_FILE");
    if (authorities && *authorities && !set_pointer(handle, CURLOPT_CAINFO, authorities))
        return false;
    return set_pointer(handle, CURLOPT_USERAGENT, "xstat") &&
           set_pointer(handle, CURLOPT_ACCEPT_ENCODING, "") &&
           CURL_CALL(curl_easy_setopt)(handle, CURLOPT_WRITEFUNCTION, receive) == CURLE_OK;
}

static bool open_handle(struct https *https, struct error *error)
{
    if (!lazy_is_available(LIBCURL)) {
        error_set(error, "downloading needs " LIBCURL ", which is not installed");
        return remedy(error, "install libcurl4, or name a local copy: xstat --get-tables FOLDER");
    }
    https->handle = CURL_CALL(curl_easy_init)();
    if (!https->handle || !configure(https->handle))
        return fail(error, "this libcurl cannot make verified HTTPS connections");
    return true;
}

static bool explain(CURLcode code, const char *detail, struct error *error)
{
    error_set(error, "%s", *detail ? detail : CURL_CALL(curl_easy_strerror)(code));
    switch (code) {
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
        return remedy(error, "for an authority of your own, name its certificate in CURL_CA_BUNDLE");
    case CURLE_UNSUPPORTED_PROTOCOL:
        return remedy(error, "the server redirects to an address that is not https://; name another source");
    case CURLE_OPERATION_TIMEDOUT:
        return remedy(error, "try again, with a longer --timeout if the network is slow");
    default:
        return remedy(error, "try again, or name a mirror or a local copy: xstat --get-tables SOURCE");
    }
}

static bool transfer(const struct https *https, const char *url, struct receiver *receiver, long *status,
                     struct error *error)
{
    CURL *handle = https->handle;
    const size_t limit = receiver->room;
    char detail[CURL_ERROR_SIZE] = "";
    const int64_t ms_left = (https->deadline_ns - clock_now_ns()) / NS_PER_MS;
    const bool is_set =
        set_pointer(handle, CURLOPT_URL, url) && set_pointer(handle, CURLOPT_WRITEDATA, receiver) &&
        set_pointer(handle, CURLOPT_ERRORBUFFER, detail) &&
        set_number(handle, CURLOPT_TIMEOUT_MS, (long)MAX(ms_left, 1)); // 0 would wait for ever
    const CURLcode code = is_set ? CURL_CALL(curl_easy_perform)(handle) : CURLE_FAILED_INIT;
    set_pointer(handle, CURLOPT_ERRORBUFFER, NULL);
    if (receiver->overflowed)
        return fail(error, "larger than the limit of %zu MiB", limit >> 20);
    if (code != CURLE_OK)
        return explain(code, detail, error);
    CURL_CALL(curl_easy_getinfo)(handle, CURLINFO_RESPONSE_CODE, status);
    if (*status != HTTP_OK && *status != HTTP_NOT_FOUND) {
        snprintf(detail, sizeof detail, "the server answered with status %ld", *status);
        return explain(CURLE_HTTP_RETURNED_ERROR, detail, error);
    }
    return true;
}

bool https_get(struct https *https, struct arena *arena, const char *url, size_t limit, struct bytes *body,
               struct error *error)
{
    *body = (struct bytes){0};
    if (!https->handle && !open_handle(https, error))
        return false;
    char *received = NULL;
    size_t size = 0;
    long status = 0;
    struct receiver receiver = {.stream = open_memstream(&received, &size), .room = limit};
    if (!receiver.stream)
        arena_out_of_memory();
    const bool is_answered = transfer(https, url, &receiver, &status, error);
    if (fclose(receiver.stream) != 0)
        arena_out_of_memory();
    if (is_answered && status == HTTP_OK)
        *body = (struct bytes){arena_copy(arena, received, size + 1, 1), size};
    free(received);
    return is_answered;
}

void https_close(struct https *https)
{
    if (https->handle)
        CURL_CALL(curl_easy_cleanup)(https->handle);
    https->handle = NULL;
}
