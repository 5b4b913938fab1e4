#include "machine/identity.h"

#include <regex.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"

// The first CPU's entry fits, and the kernel does not compose the others.
enum { CPUINFO_BYTES = 4096 };

static const char *field(struct arena *arena, const string_vec *lines, const char *key)
{
    const size_t length = strlen(key);
    vec_each (line, lines) {
        if (strncmp(*line, key, length) != 0)
            continue;
        const char *colon = *line + length + strspn(*line + length, " \t");
        if (*colon == ':')
            return text_trim(arena, colon + 1, strlen(colon + 1));
    }
    return "";
}

static unsigned number(struct arena *arena, const string_vec *lines, const char *key)
{
    return (unsigned)strtoul(field(arena, lines, key), NULL, 0);
}

static void identify_x86(struct machine *machine, const string_vec *lines, struct cpu_identity *cpu)
{
    struct arena *arena = machine->arena;
    cpu->family = number(arena, lines, "cpu family");
    cpu->model = number(arena, lines, "model");
    cpu->id = arena_printf(arena, "%s-%u-%X-%X", cpu->vendor, cpu->family, cpu->model,
                           number(arena, lines, "stepping"));
    cpu->name = field(arena, lines, "model name");
    cpu->virtualized = strstr(field(arena, lines, "flags"), "hypervisor") != NULL;
    cpu->has_avx2 = strstr(field(arena, lines, "flags"), "avx2") != NULL;
    // "cpu MHz" follows the governor; the delay loop is calibrated to twice the TSC's rate.
    const char *rated = strstr(cpu->name, "@ ");
    cpu->mhz = rated ? strtod(rated + 2, NULL) * 1000 : strtod(field(arena, lines, "bogomips"), NULL) / 2;
}

static void identify_other(struct machine *machine, const string_vec *lines, struct cpu_identity *cpu)
{
    // Mapfiles give a MIDR without its variant and revision.
    const uint64_t midr_model_bits = 0xff0ffff0;
    const char *midr = machine_read(machine, "/sys/devices/system/cpu/cpu0/regs/identification/midr_el1");
    const char *pvr = strstr(field(machine->arena, lines, "revision"), "pvr ");
    uint64_t value = 0;
    if (midr && text_to_u64(midr, &value)) {
        cpu->id = arena_printf(machine->arena, "0x%016jx", (uintmax_t)(value & midr_model_bits));
        cpu->name = arena_printf(machine->arena, "Arm, MIDR %s", midr);
    } else if (pvr && strlen(pvr) >= sizeof "pvr 0080 0200" - 1) {
        cpu->id = arena_printf(machine->arena, "0x%.4s%.4s", pvr + 4, pvr + 9);
        cpu->name = field(machine->arena, lines, "cpu");
    }
}

const struct cpu_identity *identity_of(struct machine *machine)
{
    if (machine->identity)
        return machine->identity;
    const char *text = file_read(machine->arena, machine_path(machine, "/proc/cpuinfo"), CPUINFO_BYTES, NULL);
    const string_vec lines = text_split(machine->arena, text ? text : "", "\n");
    struct cpu_identity *cpu = arena_new(machine->arena, struct cpu_identity);
    *cpu = (struct cpu_identity){.vendor = field(machine->arena, &lines, "vendor_id"), .id = "", .name = ""};
    if (*cpu->vendor)
        identify_x86(machine, &lines, cpu);
    else
        identify_other(machine, &lines, cpu);
    machine->identity = cpu;
    return cpu;
}

bool identity_matches(struct machine *machine, const char *pattern)
{
    const char *id = identity_of(machine)->id;
    // Compiling is slow and most rows are another CPU's, so try the pattern's literal start first.
    const size_t literal = strcspn(pattern, "[(.*+?{\\|^$");
    const bool has_bare_branch = strchr(pattern, '|') && !strchr(pattern, '(');
    const bool last_is_optional = literal && pattern[literal] && strchr("*?{", pattern[literal]);
    if (!*id || (!has_bare_branch && strncasecmp(pattern, id, literal - last_is_optional) != 0))
        return false;
    // Counted repeats can make a short pattern compile to a huge one, and no mapfile nests them.
    if (strlen(pattern) > 256 || strchr(pattern, '{') != strrchr(pattern, '{'))
        return false;
    regex_t regex;
    const char *whole = arena_printf(machine->arena, "^(%s)(-[0-9A-F]+)?$", pattern);
    if (regcomp(&regex, whole, REG_EXTENDED | REG_ICASE | REG_NOSUB) != 0)
        return false;
    const bool matches = regexec(&regex, id, 0, NULL, 0) == 0;
    regfree(&regex);
    return matches;
}
