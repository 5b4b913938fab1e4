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

static const char *midr_text(struct machine *machine, int cpu)
{
    return machine_read(machine, "/sys/devices/system/cpu/cpu%d/regs/identification/midr_el1", cpu);
}

static string_vec lines_of(struct machine *machine, const char *path)
{
    const char *text = file_read(machine->arena, machine_path(machine, "%s", path), CPUINFO_BYTES, NULL);
    return text_split(machine->arena, text ? text : "", "\n");
}

// Adds each word of the text, or what follows its "=".
static void add_words(struct arena *arena, const char *text, bool only_values, string_vec *words)
{
    const string_vec all = text_split(arena, text, " ");
    vec_each (word, &all) {
        const char *equals = strchr(*word, '=');
        if (**word && (equals || !only_values))
            vec_push(arena, words, equals ? equals + 1 : *word);
    }
}

// "IBM,3931,701,A01,3.7,002f": the maker, type and model, then the counter facility's version and
// authorization.
static void identify_s390(struct machine *machine, struct cpu_identity *cpu)
{
    struct arena *arena = machine->arena;
    const string_vec system = lines_of(machine, "/proc/sysinfo"),
                     levels = lines_of(machine, "/proc/service_levels");
    string_vec words = {0};
    add_words(arena, field(arena, &system, "Manufacturer"), false, &words);
    add_words(arena, field(arena, &system, "Type"), false, &words);
    cpu->name = text_join(arena, &words, " ", SIZE_MAX);
    add_words(arena, field(arena, &system, "Model"), false, &words);
    add_words(arena, field(arena, &levels, "CPU-MF"), true, &words);
    cpu->id = text_join(arena, &words, ",", SIZE_MAX);
    cpu->vendor = "";
}

static void identify_riscv(struct arena *arena, const string_vec *lines, struct cpu_identity *cpu)
{
    cpu->id = arena_printf(arena, "%s-%s-%s", field(arena, lines, "mvendorid"),
                           field(arena, lines, "marchid"), field(arena, lines, "mimpid"));
    cpu->name = field(arena, lines, *field(arena, lines, "uarch") ? "uarch" : "isa");
}

static void identify_other(struct machine *machine, const string_vec *lines, struct cpu_identity *cpu)
{
    const char *midr = midr_text(machine, 0);
    const char *pvr = strstr(field(machine->arena, lines, "revision"), "pvr ");
    uint64_t value = 0;
    if (midr && text_to_u64(midr, &value)) {
        cpu->id = arena_printf(machine->arena, "0x%016jx", (uintmax_t)(value & MIDR_MODEL));
        cpu->is_arm = true;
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
    const string_vec lines = lines_of(machine, "/proc/cpuinfo");
    struct cpu_identity *cpu = arena_new(machine->arena, struct cpu_identity);
    *cpu = (struct cpu_identity){.vendor = field(machine->arena, &lines, "vendor_id"), .id = "", .name = ""};
    if (text_equal(cpu->vendor, "IBM/S390"))
        identify_s390(machine, cpu);
    else if (*cpu->vendor)
        identify_x86(machine, &lines, cpu);
    else if (*field(machine->arena, &lines, "mvendorid"))
        identify_riscv(machine->arena, &lines, cpu);
    else
        identify_other(machine, &lines, cpu);
    machine->identity = cpu;
    return cpu;
}

static uint64_t midr_of(struct machine *machine, int cpu)
{
    const char *text = midr_text(machine, cpu);
    uint64_t midr = 0;
    return text && text_to_u64(text, &midr) ? midr : 0;
}

uint64_t identity_midr(struct machine *machine, const struct pmu *core)
{
    if (!identity_of(machine)->is_arm)
        return 0;
    const pmu_vec *cores = pmu_cores(machine);
    if (!core && cores->count)
        core = cores->items[0];
    if (!core || !core->cpus.count)
        return midr_of(machine, 0);
    // Some firmware describes one PMU for big and little cores, which are numbered in blocks. An offline CPU
    // has no MIDR.
    uint64_t first = 0, last = 0;
    for (size_t i = 0; !first && i < core->cpus.count; i++)
        first = midr_of(machine, core->cpus.items[i]);
    for (size_t i = core->cpus.count; first && !last && i--;)
        last = midr_of(machine, core->cpus.items[i]);
    return (first ^ last) & MIDR_MODEL ? 0 : first;
}

static bool is_stepping(const char *text)
{
    return text[0] == '-' && text[1] && !text[1 + strspn(text + 1, "0123456789ABCDEF")];
}

static bool id_matches(struct machine *machine, const char *pattern)
{
    const char *id = identity_of(machine)->id;
    // Compiling is slow and most rows are another CPU's, so try the pattern's literal start first.
    const size_t literal = strcspn(pattern, "[(.*+?{\\|^$");
    const bool has_bare_branch = strchr(pattern, '|') && !strchr(pattern, '(');
    const bool last_is_optional = literal && pattern[literal] && strchr("*?{", pattern[literal]);
    if (!*id || (!has_bare_branch && strncasecmp(pattern, id, literal - last_is_optional) != 0))
        return false;
    if (!pattern[literal])
        return !id[literal] || is_stepping(id + literal);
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

bool identity_core_matches(struct machine *machine, const struct pmu *core, const char *pattern)
{
    uint64_t wanted = 0;
    if (!identity_of(machine)->is_arm || !text_to_u64(pattern, &wanted))
        return id_matches(machine, pattern);
    const uint64_t midr = identity_midr(machine, core);
    return midr && !((midr ^ wanted) & MIDR_MODEL) && (midr & MIDR_REVISION) >= (wanted & MIDR_REVISION);
}

bool identity_matches(struct machine *machine, const char *pattern)
{
    return identity_core_matches(machine, NULL, pattern);
}
