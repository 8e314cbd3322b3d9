// The names that a profile brings along.
#include "placement/placement.h"
#include "symbols/alias.h"

// Profilers write these where they have failed.
static bool is_placeholder(struct str text) {
    static const char *const words[] = {"", "?", "??", "???", "??:?", "??:0", "<unknown>", "[unknown]", "(unknown)"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (str_equal_ignoring_case(text, str_from(words[i])))
            return true;
    // An address, perhaps after the name of its binary.
    size_t at = str_find(text, STR("0x"));
    uint64_t address;
    bool is_last_word = at == 0 || (at < text.size && (text.data[at - 1] == ' ' || text.data[at - 1] == '+'));
    return is_last_word && str_parse_hex(str_drop(text, at), &address);
}

static bool has_name(const struct profile *profile, const struct location *location, const struct function *function) {
    struct str binary = {0};
    if (location->mapping != NO_MAPPING)
        binary = path_base_name(profile->mappings.items[location->mapping].filename);
    struct str name = profile_string(profile, function->name);
    if (is_placeholder(name))
        name = profile_string(profile, function->system_name);
    // Some name a miss after its library. A program may well have a function of its own name.
    return !is_placeholder(name) && !(str_equal(name, binary) && str_contains(binary, STR(".so")));
}

enum location_state location_state(const struct profile *profile, const struct location *location) {
    for (uint32_t i = 0; i < location->line_count; i++) {
        const struct line *line = &profile->lines.items[location->first_line + i];
        const struct function *function = &profile->functions.items[line->function];
        if (has_name(profile, location, function))
            return location->line_count == 1 && !line->line &&
                           is_placeholder(profile_string(profile, function->filename))
                       ? LOCATION_ONLY_NAMED
                       : LOCATION_COMPLETE;
    }
    return LOCATION_BLANK;
}

bool is_name_of(struct str name, const struct function_symbol *symbol) {
    struct str plain = name_without_clone_suffix(name), bare = plain;
    str_trim_prefix(&bare, STR("_"));  // Mach-O's.
    for (size_t i = 0; name.size && i < symbol->name_count; i++) {
        struct str alias = name_without_clone_suffix(symbol->names[i]);
        if (str_equal(alias, plain) || str_equal(alias, bare))
            return true;
    }
    return false;
}
