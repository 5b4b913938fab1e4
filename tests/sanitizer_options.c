// Linked into each sanitized program. Up to GCC 13 and LLVM 16, ASan misreads a loaded library's thread-local
// data when it lies 16 bytes into a page, and the leak check then crashes.
const char *sanitizer_options(void) __asm__("__asan_default_options");

const char *sanitizer_options(void)
{
    return "intercept_tls_get_addr=0";
}
