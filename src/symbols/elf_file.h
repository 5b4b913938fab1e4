// The symbols and segments of an ELF file, through libelf, which is loaded on first use. An address is where
// something is linked, before any relocation; an offset is its position in the file. To walk the symbols, use
// symbols/symtab.h.
#pragma once

#include "machine/machine.h"
#include "symbols/unwind_table.h"

enum symbol_kind { SYMBOL_FUNCTION, SYMBOL_IFUNC, SYMBOL_VARIABLE, SYMBOL_THREAD_LOCAL, SYMBOL_IMPORT };

// Its strings last until the file is closed.
struct elf_symbol {
    const char *name;
    const char *version; // or NULL
    uint64_t address, size;
    enum symbol_kind kind;
    bool is_global;
    bool is_old_version; // not the one that new programs link to
};

typedef VEC(struct elf_symbol) elf_symbol_vec;

static inline bool elf_symbol_is_code(const struct elf_symbol *symbol)
{
    return symbol->kind == SYMBOL_FUNCTION || symbol->kind == SYMBOL_IFUNC;
}

// NULL if the file is missing, is not ELF, or is too damaged to read.
struct elf_file *elf_file_open(struct machine *machine, const char *path);
void elf_file_close(struct elf_file *file);

// Those of .dynsym, then of .symtab. With `use_debug_file`, a stripped file's are sought by its build id.
elf_symbol_vec elf_file_symbols(struct elf_file *file, struct arena *arena, bool use_debug_file);

// For a stripped file, these take a debug file that has its build id: at a path, or under a root's
// /usr/lib/debug.
void elf_file_use_debug_file(struct elf_file *file, const char *path);
void elf_file_seek_debug_file(struct elf_file *file, const char *root);
bool elf_file_is_stripped(const struct elf_file *file); // and has no debug file yet

const char *elf_file_build_id(const struct elf_file *file, struct arena *arena); // in hexadecimal, or NULL
unsigned elf_file_machine(const struct elf_file *file);
size_t elf_file_word_size(const struct elf_file *file);

// Each is empty if the file has none.
struct linked_bytes elf_file_section(const struct elf_file *file, const char *name);
struct linked_bytes elf_file_note(const struct elf_file *file, const char *owner, uint32_t type);
struct linked_bytes elf_file_unwind_table(const struct elf_file *file);

// A word that the loader sets to a symbol's address, or else to what an IFUNC's resolver returns.
struct elf_slot {
    uint64_t address, resolver;
    const char *name;
};

typedef VEC(struct elf_slot) elf_slot_vec;

elf_slot_vec elf_file_slots(const struct elf_file *file, struct arena *arena);

const char *elf_file_interpreter(const struct elf_file *file); // or NULL

// Whether its loader would run code that the file names, even when it is only asked to list the libraries.
bool elf_file_names_auditor(const struct elf_file *file);

// The bytes that are linked there; NULL if they are not all in the file, or it is for another architecture.
const uint8_t *elf_file_code(const struct elf_file *file, uint64_t address, uint64_t size);

// The address at which the file's first byte is linked.
uint64_t elf_file_base(const struct elf_file *file);
bool elf_file_address_of(const struct elf_file *file, uint64_t offset, uint64_t *address);
uint64_t elf_file_offset_of(const struct elf_file *file, uint64_t address); // 0 if it has none

// Whether any code or data in the file leads to the address.
bool elf_file_refers_to(const struct elf_file *file, uint64_t address);

typedef VEC(struct linked_bytes) elf_note_vec;

// Every note of that kind, where elf_file_note gives the first.
elf_note_vec elf_file_notes(const struct elf_file *file, struct arena *arena, const char *owner,
                            uint32_t type);
