// mapping/normalize.h: repairs of mappings that need only the profile, each a named rule with its evidence.
// On a healthy profile no rule changes anything. docs/mappings.md explains them to users.
#pragma once

#include "profile/profile.h"

enum mapping_kind {
    MAPPING_FILE,
    MAPPING_KERNEL,
    MAPPING_MODULE,
    MAPPING_VDSO,
    MAPPING_ANONYMOUS,  // Memory without a file, as a JIT compiler uses.
    MAPPING_UNKNOWN,    // It has no name, and no range to believe.
    MAPPING_PSEUDO,     // Named, but no file can stand for it: [vsyscall].
    MAPPING_NOT_CODE,
};

// What the rules have found out about a mapping.
struct mapping_facts {
    struct mapping recorded;
    enum mapping_kind kind;
    bool has_range;        // Its start and limit may be where the code really was.
    bool has_loader_name;  // It bears the name of ld.so, but is the program that ld.so started.
    bool is_first_loader;  // It bears that name and is listed first, so it may be that program.
    struct str build_id;   // As bytes. Empty if it has none that a file could have.
    bool has_stated_address;
    uint64_t stated_address;   // The link-time address of its start, where a comment states it.
    uint32_t inside, outside;  // Its locations, by whether its range holds their address.
    uint32_t fired, changed;   // A bit for each rule that concerned it, and for each that changed the profile.
};

struct normalized {
    struct mapping_facts *mappings;  // One for each mapping that the profile had. They live in its arena.
    size_t mapping_count;
    uint64_t *addresses;  // For each location, without any pointer-authentication bits.
};

struct normalizer;

struct mapping_rule {
    const char *name;
    const char *effect;    // What it does, for people.
    const char *evidence;  // Why that is right.
    void (*apply)(struct normalizer *normalizer);
};

extern const struct mapping_rule mapping_rules[];
extern const size_t mapping_rule_count;

// Takes every mapping as it stands. There is nothing to free.
void normalized_init(struct normalized *out, struct profile *profile);
// Applies the rules in order, and leaves one comment in the profile for each that changed it.
void normalize(struct profile *profile, struct normalized *normalized);

// Whether a base name is that of a JIT compiler's symbol map: perf-PID.map.
bool is_process_map(struct str name);

// Adds "psym: NAME: EFFECT (FILE, FILE and N more)" to the comments.
void comment_on_repair(struct profile *profile, const char *name, const char *effect, const struct string_pool *files);
