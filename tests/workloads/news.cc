// Usage: news N [throw]. Each of N rounds makes 4 allocations, of 120 bytes in all.
#include <cstdint>
#include <cstdlib>
#include <new>

struct alignas(64) aligned {
    char bytes[64];
};

static void *volatile kept;
static volatile std::size_t too_much = PTRDIFF_MAX;

// Deeper on the stack than the call that throws.
__attribute__((noinline)) static void one_round()
{
    delete static_cast<std::int64_t *>(kept = new std::int64_t);
    delete[] static_cast<char *>(kept = new char[16]);
    delete[] static_cast<char *>(kept = new (std::nothrow) char[32]);
    delete static_cast<aligned *>(kept = new aligned);
}

int main(int argc, char **argv)
{
    try {
        if (argc > 2)
            kept = operator new(too_much);
    } catch (const std::bad_alloc &) {
        kept = nullptr;
    }
    for (long i = std::strtol(argv[1], nullptr, 10); i > 0; i--)
        one_round();
}
