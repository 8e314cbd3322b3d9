// The rules that go by a mapping's name or build ID.
#include "base/limits.h"
#include "mapping/rules.h"
#include "object/identity.h"

enum { PERF_ID_BYTES = 20 };

// `list` ends with NULL.
static bool matches_any(struct str text, bool (*matches)(struct str, struct str), const char *const *list) {
    for (; *list; list++)
        if (matches(text, str_from(*list)))
            return true;
    return false;
}

void drop_deleted_suffix(struct normalizer *n) {
    for (size_t i = 0; i < n->count; i++)
        while (str_trim_suffix(&n->mappings[i].filename, STR(" (deleted)")))
            rule_changes(n, i);
}

static bool parse_hex_id(struct arena *arena, struct str text, struct str *bytes) {
    if (!str_trim_prefix(&text, STR("0x")))
        str_trim_prefix(&text, STR("0X"));
    char *digits = arena_alloc(arena, text.size, 1);
    size_t count = 0;
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] != '-' && text.data[i] != '{' && text.data[i] != '}')
            digits[count++] = text.data[i];
    if (!str_from_hex(arena, (struct str){digits, count}, bytes))
        return false;
    bool may_be_padded = bytes->size == PERF_ID_BYTES;
    while (may_be_padded && str_trim_suffix(bytes, STR("\0\0\0\0")))
        continue;
    return true;
}

// Returns the spelling to write, and sets the bytes to compare.
static struct str respell(struct arena *arena, struct str recorded, struct str *bytes) {
    static const char *const placeholders[] = {"unknown", "redacted", "none", "null", "n/a", "", NULL};
    struct str text = str_trim(build_id_key(recorded));
    *bytes = (struct str){0};
    if (matches_any(text, str_equal_ignoring_case, placeholders))
        return (struct str){0};
    if (text.size > 3 * (size_t)LIMIT_BUILD_ID_BYTES)
        return recorded;
    if (parse_hex_id(arena, text, bytes)) {
        if (!build_id_key(*bytes).size || str_equal(*bytes, STR("redacted")))
            *bytes = (struct str){0};
        return str_to_hex(arena, *bytes);
    }
    *bytes = text;  // Go's, or one that no file has.
    return text;
}

void respell_build_ids(struct normalizer *n) {
    for (size_t i = 0; i < n->count; i++) {
        struct str spelling = respell(&n->profile->arena, n->mappings[i].build_id, &n->facts[i].build_id);
        if (!str_equal(spelling, n->mappings[i].build_id))
            rule_changes(n, i);
        n->mappings[i].build_id = spelling;
    }
}

bool is_process_map(struct str name) {
    return str_starts_with(name, STR("perf-")) && str_ends_with(name, STR(".map"));
}

static enum mapping_kind kind_of_name(struct str path) {
    static const char *const anonymous[] = {"//anon",    "[anon", "/anon_hugepage",   "/memfd:", "memfd:", "anon_inode",
                                            "/dev/zero", "/SYSV", "<anonymous-blob>", "[heap]",  "[stack", NULL};
    static const char *const pseudo[] = {"[vsyscall]", "[vvar", "[vectors]", "[sigpage]", "[uprobes]", "[lost]",
                                         "[unknown]",  "[bpf",  "bpf_prog_", "/dev/dri/", NULL};
    static const char *const vdso[] = {"[vdso", "linux-vdso", "linux-gate", NULL};
    struct str name = path_base_name(path);
    if (!path.size || matches_any(path, str_starts_with, anonymous) || str_equal(path, STR("jit")) ||
        is_process_map(name))
        return MAPPING_ANONYMOUS;
    if (matches_any(path, str_starts_with, pseudo))
        return MAPPING_PSEUDO;
    if (matches_any(name, str_starts_with, vdso))
        return MAPPING_VDSO;
    if (str_starts_with(path, STR("[kernel.kallsyms]")) || str_equal(path, STR("[kernel]")) ||
        str_starts_with(name, STR("vmlinux")))
        return MAPPING_KERNEL;
    if (str_starts_with(path, STR("[")) || str_ends_with(name, STR(".ko")) || str_contains(name, STR(".ko.")))
        return MAPPING_MODULE;
    return MAPPING_FILE;
}

void recognize_pseudo_files(struct normalizer *n) {
    for (size_t i = 0; i < n->count; i++) {
        enum mapping_kind kind = kind_of_name(n->mappings[i].filename);
        // A program may be run from a memfd, and some profiles have IDs and no names.
        n->facts[i].kind = kind == MAPPING_ANONYMOUS && n->facts[i].build_id.size ? MAPPING_FILE : kind;
        if (n->facts[i].kind != MAPPING_FILE && n->mappings[i].filename.size)
            rule_notes(n, i);
    }
}

static bool is_loader(struct str path) {
    static const char *const prefixes[] = {"ld-linux", "ld-musl", "ld.so", "ld64.so", "ld-2.", NULL};
    return matches_any(path_base_name(path), str_starts_with, prefixes);
}

// The real ld.so is mapped once, so a second file or load under its name is the program. Profilers that ask the
// loader list the program first.
void recognize_loader_name(struct normalizer *n) {
    size_t first = 0;
    while (first < n->count && !is_loader(n->mappings[first].filename))
        first++;
    size_t end = first;
    while (end < n->count && is_same_file(&n->mappings[end], &n->mappings[first]) &&
           (end == first || n->mappings[end].offset > n->mappings[end - 1].offset || !n->facts[end].has_range))
        end++;
    bool has_second = false;
    for (size_t i = end; i < n->count; i++)
        has_second |= is_loader(n->mappings[i].filename);
    for (size_t i = first; first == 0 && i < end; i++) {
        n->facts[i].is_first_loader = true;
        n->facts[i].has_loader_name = has_second;
        if (has_second)
            rule_notes(n, i);
    }
}

static bool is_library(struct str path) {
    static const char *const suffixes[] = {".so", ".dylib", ".bundle", ".node", ".dll", ".DLL", "/dyld", NULL};
    static const char *const marks[] = {".so.", ".so_", NULL};
    return matches_any(path, str_ends_with, suffixes) || matches_any(path_base_name(path), str_contains, marks) ||
           str_contains(path, STR(".framework/"));
}

static bool may_be_program(const struct normalizer *n, size_t i) {
    return n->facts[i].kind == MAPPING_FILE && (n->facts[i].has_loader_name || !is_library(n->mappings[i].filename));
}

// Of the first program's mappings, the one with the most locations is its text.
void move_main_program_first(struct normalizer *n) {
    size_t program = 0;
    while (program < n->count && !may_be_program(n, program))
        program++;
    if (program == 0 || program == n->count)
        return;
    for (size_t i = program + 1; i < n->count; i++)
        if (may_be_program(n, i) && is_same_file(&n->mappings[i], &n->mappings[program]) &&
            n->facts[i].inside > n->facts[program].inside)
            program = i;
    n->profile->main_mapping = (uint32_t)program;
    rule_changes(n, program);
}
