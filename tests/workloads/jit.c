// A JIT with a known number of page faults in its code. It takes steps in turn:
//   run SLOT PAGES   faults in that many pages, from code at 0x70000000 + SLOT * 0x100
//   sh COMMAND       runs it with the path of this process's perf map in $MAP
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { CODE_ADDRESS = 0x70000000, SLOT_BYTES = 0x100, CODE_BYTES = 0x10000 };

// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl*): from the linker
extern const char __start_template[], __stop_template[];

__attribute__((section("template"), used)) static void touch(volatile char *bytes, size_t size, size_t step)
{
    for (size_t at = 0; at < size; at += step)
        bytes[at] = 1;
}

static void run(char *code, size_t pages)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE), size = pages * page;
    char *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(bytes, size, MADV_NOHUGEPAGE);
    memcpy(code, __start_template, (size_t)(__stop_template - __start_template));
    __builtin___clear_cache(code, code + SLOT_BYTES);
    ((__typeof__(touch) *)code)(bytes, size, page);
    munmap(bytes, size);
}

int main(int argc, char **argv)
{
    char map[32];
    snprintf(map, sizeof map, "/tmp/perf-%d.map", getpid());
    setenv("MAP", map, 1);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the tests write this address into maps
    char *code = mmap((void *)CODE_ADDRESS, CODE_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
    if (code == MAP_FAILED)
        return 1;
    for (int i = 1; i + 1 < argc; i += 2) {
        if (strcmp(argv[i], "run") == 0 && i + 2 < argc) {
            run(code + strtoul(argv[i + 1], NULL, 10) * SLOT_BYTES, strtoul(argv[i + 2], NULL, 10));
            i++;
        } else if (system(argv[i + 1]) != 0) { // NOLINT(cert-env33-c): the test's own command
            return 1;
        }
    }
    return 0;
}
