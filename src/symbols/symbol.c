#include "symbols/symbol.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "symbols/demangle.h"
#include "symbols/entries.h"
#include "symbols/libraries.h"
#include "symbols/symtab.h"

enum { CANDIDATES_SHOWN = 8 };

// What a name has been found to mean in other files.
struct bindings {
    bool is_code;
    struct map index;                      // by a file's role and path
    VEC(const struct symbol_site *) sites; // NULL where the file has none
};

struct search {
    struct arena *arena;
    struct machine *machine;
    const char *name;
    const char *word; // the name's last identifier, which a mangled name must hold
    uint64_t address; // nonzero if the name is an address
    bool is_code;
    const char *version; // the one that the command imports
    string_vec files;
    bool is_unordered; // nothing tells which library the loader would ask first
    struct bindings *bindings;
};

static const char *last_identifier(struct arena *arena, const char *name)
{
    size_t end = strcspn(name, "(<"), start = end;
    while (start && (isalnum((unsigned char)name[start - 1]) || name[start - 1] == '_'))
        start--;
    const char *word = arena_strndup(arena, name + start, end - start);
    return text_equal(word, "operator") || text_equal(word, "new") || text_equal(word, "delete") ? "" : word;
}

static bool is_mangled(const char *name)
{
    return name[0] == '_' && (name[1] == 'Z' || name[1] == 'R');
}

static bool is_named(const struct search *search, const struct elf_symbol *symbol)
{
    if (search->address)
        return symbol->address == search->address;
    if (strcmp(symbol->name, search->name) == 0)
        return true;
    if (!is_mangled(symbol->name) || !strstr(symbol->name, search->word) || strstr(symbol->name, ".cold"))
        return false;
    struct arena scratch = {0};
    const bool same =
        text_equal(demangle(&scratch, symbol->name, false), search->name) ||
        (strchr(search->name, '(') && text_equal(demangle(&scratch, symbol->name, true), search->name));
    arena_free(&scratch);
    return same;
}

static bool is_wanted_kind(const struct search *search, const struct elf_symbol *symbol)
{
    if (search->is_code)
        return elf_symbol_is_code(symbol);
    return symbol->kind == SYMBOL_VARIABLE || symbol->kind == SYMBOL_THREAD_LOCAL;
}

static bool is_wanted_version(const struct search *search, const struct elf_symbol *symbol)
{
    return search->version && symbol->version ? text_equal(symbol->version, search->version)
                                              : !symbol->is_old_version;
}

// A function whose every call went to a clone has no other symbol.
static bool is_named_clone(const struct search *search, const struct elf_symbol *symbol)
{
    if (search->address || !strchr(symbol->name, '.') || !strstr(symbol->name, search->word))
        return false;
    struct arena scratch = {0};
    struct elf_symbol stem = *symbol;
    stem.name = arena_strndup(&scratch, symbol->name, entries_stem_length(symbol->name));
    const bool is_same = strlen(stem.name) < strlen(symbol->name) && is_named(search, &stem);
    arena_free(&scratch);
    return is_same;
}

static bool has_stem_of(const elf_symbol_vec *symbols, const struct elf_symbol *clone)
{
    const size_t length = entries_stem_length(clone->name);
    vec_each (symbol, symbols)
        if (entries_stem_length(symbol->name) == length && strncmp(symbol->name, clone->name, length) == 0)
            return true;
    return false;
}

// The matches at distinct addresses.
static elf_symbol_vec collect(struct search *search, const elf_symbol_vec *symbols, bool locals_too)
{
    elf_symbol_vec matches = {0}, clones = {0};
    struct map addresses = {0};
    vec_each (symbol, symbols) {
        if (symbol->kind == SYMBOL_IMPORT && symbol->version && !search->version && is_named(search, symbol))
            search->version = arena_strdup(search->arena, symbol->version);
        if (!is_wanted_kind(search, symbol) || !(locals_too || symbol->is_global))
            continue;
        if (!text_equal(symbol->name, search->name) && is_named_clone(search, symbol))
            vec_push(search->arena, &clones, *symbol);
        else if (is_named(search, symbol) && is_wanted_version(search, symbol) &&
                 map_add(search->arena, &addresses, &symbol->address, sizeof symbol->address))
            vec_push(search->arena, &matches, *symbol);
    }
    vec_each (clone, &clones)
        if (!has_stem_of(&matches, clone))
            vec_push(search->arena, &matches, *clone);
    return matches;
}

static bool ambiguous(const struct search *search, const char *path, const elf_symbol_vec *matches,
                      struct error *error)
{
    string_vec lines = {0};
    vec_each (match, matches)
        vec_push(search->arena, &lines,
                 arena_printf(search->arena, "%.100s  (%#jx)", demangle(search->arena, match->name, true),
                              (uintmax_t)match->address));
    error_set(error, "'%.200s' is ambiguous: %s has %zu of that name", search->name, path, matches->count);
    return remedy(error, "give one in full%s:\n  %s", search->is_code ? ", or its address" : "",
                  text_join(search->arena, &lines, "\n  ", CANDIDATES_SHOWN));
}

static bool take_match(const struct search *search, const char *path, const struct symtab *symtab,
                       const elf_symbol_vec *matches, struct symbol_site *site, struct error *error)
{
    const struct elf_symbol *symbol = matches->items;
    if (matches->count > 1)
        return ambiguous(search, path, matches, error);
    if (symbol->kind == SYMBOL_THREAD_LOCAL)
        return fail(error, "%.200s is thread-local, so it has no one address to watch", search->name);
    const struct symbol_site common = {.name = search->name, .path = path, .bindings = search->bindings};
    const bool names_one_entry = search->address || entries_stem_length(search->name) < strlen(search->name);
    *site = entries_of(search->arena, symtab, symbol, !names_one_entry, common);
    return true;
}

// Succeeds, and leaves the site without a path, if the file has no such symbol.
static bool search_file(struct search *search, const char *path, bool locals_too, struct symbol_site *site,
                        struct error *error)
{
    struct symtab symtab;
    if (!symtab_open(&symtab, search->machine, path, locals_too))
        return fail(error, "%s is not an ELF file that can be read", path);
    const elf_symbol_vec matches = collect(search, &symtab.symbols, locals_too);
    bool valid = true;
    if (matches.count)
        valid = take_match(search, path, &symtab, &matches, site, error);
    symtab_close(&symtab);
    return valid;
}

static bool search_libraries(struct search *search, bool locals_too, struct symbol_site *site,
                             struct error *error)
{
    for (size_t i = 1; i < search->files.count && (!site->path || search->is_unordered); i++) {
        const char *earlier = site->path;
        if (!search_file(search, search->files.items[i], locals_too, site, error))
            return false;
        if (earlier && earlier != site->path) {
            error_set(error, "'%.200s' is ambiguous: both %s and %s have it", search->name, earlier,
                      site->path);
            return remedy(error, "write %.200s@%s, or the other", search->name, text_basename(site->path));
        }
    }
    return true;
}

// The loader's order first: the command's own symbols, then what its libraries export. A library's local
// symbols count only if no file exports the name.
static bool search_files(struct search *search, struct symbol_site *site, struct error *error)
{
    *site = (struct symbol_site){0};
    if (!search_file(search, search->files.items[0], true, site, error))
        return false;
    if (!site->path && !search_libraries(search, false, site, error))
        return false;
    return site->path || search_libraries(search, true, site, error);
}

// A short identifier occurs in too many names, so it counts only at a name's start.
static bool resembles(const struct search *search, const char *name)
{
    enum { DISTINCTIVE_LENGTH = 4 };
    return strlen(search->word) >= DISTINCTIVE_LENGTH || text_starts_with(name, search->name);
}

static void add_similar(const struct search *search, const char *path, string_vec *similar)
{
    struct symtab symtab;
    if (!symtab_open(&symtab, search->machine, path, false))
        return;
    struct nearest nearest = {.typed = search->name};
    vec_each (symbol, &symtab.symbols) {
        if (!is_wanted_kind(search, symbol))
            continue;
        if (!*search->word || !strstr(symbol->name, search->word))
            nearest_offer(&nearest, symbol->name);
        else if (similar->count < CANDIDATES_SHOWN &&
                 resembles(search, demangle(&symtab.scratch, symbol->name, true)))
            vec_push(search->arena, similar, demangle(search->arena, symbol->name, true));
    }
    if (nearest.best)
        vec_push(search->arena, similar, arena_strdup(search->arena, nearest.best));
    symtab_close(&symtab);
}

static bool not_found(const struct search *search, struct error *error)
{
    string_vec similar = {0}, distinct = {0};
    struct map seen = {0};
    vec_each (path, &search->files)
        add_similar(search, *path, &similar);
    vec_each (name, &similar)
        if (map_add_string(search->arena, &seen, *name))
            vec_push(search->arena, &distinct, *name);
    error_set(error, "no %s '%.200s' in %s%s", search->is_code ? "function" : "variable", search->name,
              search->files.items[0], search->files.count > 1 ? " or its libraries" : "");
    return remedy(error,
                  "%s%s%sit may have been inlined or stripped; if another file has it, write NAME@FILE",
                  distinct.count ? "candidates: " : "",
                  text_join(search->arena, &distinct, ", ", CANDIDATES_SHOWN), distinct.count ? "\n" : "");
}

// FILE is a path, or the start of the name of one of the command's libraries.
static bool choose_files(struct search *search, struct symbol_scope scope, const char *file,
                         struct error *error)
{
    char real[PATH_MAX];
    if (file && realpath(file, real)) {
        vec_push(search->arena, &search->files, arena_strdup(search->arena, real));
        return true;
    }
    string_vec all;
    if (!libraries_of_command(search->machine, scope.command, scope.will_run, &all, error))
        return false;
    vec_each (path, &all)
        if (!file || text_starts_with(text_basename(*path), file))
            vec_push(search->arena, &search->files, *path);
    if (!search->files.count)
        return fail(error, "'%.200s' is neither a file nor a library that %s starts with", file,
                    scope.command);
    return true;
}

static struct search search_for(struct machine *machine, const char *text, bool is_code)
{
    struct search search = {.arena = machine->arena, .machine = machine, .is_code = is_code};
    search.name = text_trim(search.arena, text, strcspn(text, "@"));
    search.word = last_identifier(search.arena, search.name);
    text_to_u64(search.name, &search.address);
    return search;
}

bool symbol_find_function(struct machine *machine, const string_vec *files, bool is_ordered, const char *name,
                          struct symbol_site *site, struct error *error)
{
    struct search search = search_for(machine, name, true);
    search.files = *files;
    search.is_unordered = !is_ordered;
    return search_files(&search, site, error);
}

bool symbol_explain_absence(struct machine *machine, const string_vec *files, const char *name,
                            struct error *error)
{
    struct search search = search_for(machine, name, true);
    search.files = *files;
    return not_found(&search, error);
}

bool symbol_locate(struct machine *machine, struct symbol_scope scope, const char *text, bool is_code,
                   struct symbol_site *site, struct error *error)
{
    struct arena *arena = machine->arena;
    const char *file = strchr(text, '@');
    struct search search = search_for(machine, text, is_code);
    if (!file && !search.address)
        search.bindings =
            arena_copy(arena, &(struct bindings){.is_code = is_code}, 1, sizeof(struct bindings));
    if (!scope.command)
        return fail(error, "a symbol can be counted only in a command that xstat starts");
    if (!choose_files(&search, scope, file ? file + 1 : NULL, error))
        return false;
    if (!search_files(&search, site, error))
        return false;
    return site->path || not_found(&search, error);
}

// A name that is ambiguous there, or a file that cannot be read, binds nothing.
static const struct symbol_site *bind_in(struct machine *machine, const struct symbol_site *site,
                                         const char *path, bool is_program)
{
    struct arena *arena = machine->arena, scratch = {0};
    struct bindings *bindings = site->bindings;
    const char *key = arena_printf(&scratch, "%d%s", is_program, path);
    const size_t index = map_intern_string(arena, &bindings->index, key, bindings->sites.count);
    arena_free(&scratch);
    if (index < bindings->sites.count)
        return bindings->sites.items[index];
    struct search search = {.arena = arena,
                            .machine = machine,
                            .name = site->name,
                            .word = last_identifier(arena, site->name),
                            .is_code = bindings->is_code,
                            .bindings = bindings};
    struct symbol_site *found = arena_new(arena, struct symbol_site);
    search_file(&search, arena_strdup(arena, path), is_program, found, &(struct error){0});
    vec_push(arena, &bindings->sites, found->path ? found : NULL);
    return *vec_last(&bindings->sites);
}

const struct symbol_site *symbol_bind(struct machine *machine, const struct symbol_site *site,
                                      const string_vec *files)
{
    if (!site->bindings)
        return site;
    for (size_t i = 0; i < files->count; i++) {
        const struct symbol_site *bound =
            text_equal(files->items[i], site->path) ? site : bind_in(machine, site, files->items[i], i == 0);
        if (bound)
            return bound;
    }
    return NULL;
}

bool symbol_may_be_copied(const struct symbol_site *site)
{
    return site->bindings && symbol_file_is_library(site->path);
}

bool symbol_file_is_library(const char *path)
{
    return strstr(text_basename(path), ".so") != NULL;
}

bool symbol_file_has_function(struct machine *machine, const char *path, const char *name, bool is_program)
{
    struct symtab symtab;
    if (!symtab_open(&symtab, machine, path, is_program))
        return false;
    struct arena *scratch = &symtab.scratch;
    struct search search = {
        .arena = scratch, .name = name, .word = last_identifier(scratch, name), .is_code = true};
    const bool has_it = collect(&search, &symtab.symbols, is_program).count > 0;
    symtab_close(&symtab);
    return has_it;
}

bool symbol_file_is_nameless(struct machine *machine, const char *path)
{
    struct symtab symtab;
    if (!symtab_open(&symtab, machine, path, true))
        return false;
    bool is_nameless = !elf_file_interpreter(symtab.file);
    vec_each (symbol, &symtab.symbols)
        is_nameless &= !elf_symbol_is_code(symbol);
    symtab_close(&symtab);
    return is_nameless;
}

uint64_t symbol_offset(struct machine *machine, const char *path, const char *linker_name)
{
    struct symtab symtab;
    if (!symtab_open(&symtab, machine, path, false))
        return 0;
    uint64_t offset = 0;
    vec_each (symbol, &symtab.symbols)
        if (text_equal(symbol->name, linker_name))
            offset = symtab_offset(&symtab, symbol);
    symtab_close(&symtab);
    return offset;
}

bool symbol_is_reachable(struct machine *machine, const struct symbol_site *site)
{
    struct elf_file *file = elf_file_open(machine, site->path);
    bool reachable = false;
    for (; file && site && !reachable; site = site->next)
        reachable = !site->is_reentry && elf_file_refers_to(file, site->address);
    elf_file_close(file);
    return reachable;
}
