// resolve/resolver.h: what the files of this folder share.
#pragma once

#include "resolve/resolve.h"

// Names and their readable forms, for all binaries and profiles.
struct spellings {
    struct string_pool names;
    str_list readable;  // By the name's number. Empty where the name is its own readable form.
    struct arena arena;
};

// The number of `name`, which is copied. 0 if it cannot be mangled.
uint32_t spellings_add(struct spellings *spellings, struct str name);
// Demangles, in workers, the names that were added since the last call.
void spellings_demangle(struct spellings *spellings, enum demangle_mode mode);
// `name` itself unless it was added before spellings_demangle().
struct str spellings_readable(const struct spellings *spellings, struct str name);
void spellings_deinit(struct spellings *spellings);

// The frames of one address.
struct answer {
    uint32_t first_frame, frame_count;
    bool is_folded;
};

// What a profile calls a function: a name in a source file. Inlined code gives one name several files.
struct known_function {
    uint32_t name, file, start_line;  // The first two are numbers of the lookup's strings.
    uint32_t spelling;                // The name's number in the spellings, or 0 if it is not mangled.
    uint32_t next;                    // Another function of the same name, plus one.
};

struct known_frame {
    uint32_t function, line, column;
};

// One binary's share of the work.
struct lookup {
    const struct binary *binary;
    struct hash_map by_address;  // To an index into `addresses` and `answers`.
    VEC(uint64_t) addresses;
    struct answer *answers;
    VEC(struct known_frame) frames;
    VEC(struct known_function) functions;
    bool has_table;
    struct frame_table table;  // Only its strings and its problem are kept.
};

// The frames of whole functions, for a resolver that is asked again and again.
struct function_cache {
    struct string_pool keys;  // A function's span, with its binary's number as the value.
    str_list tables;          // Encoded. Item n belongs to key n + 1.
};

struct resolver {
    const struct resolve_options *options;
    VEC(struct lookup) lookups;  // By the binary's number.
    struct spellings spellings;
    struct function_cache cache;
    bool has_started_over;
};

// Fills the lookup's table from the cache, and the cache from the binary.
void function_cache_read(struct resolver *resolver, struct lookup *lookup);
void function_cache_deinit(struct function_cache *cache);

// Whether the function of a profile gets a readable name, as it would from pprof.
bool wants_demangling(const struct resolver *resolver, const struct profile *profile, const struct function *function);
