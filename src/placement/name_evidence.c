// The names that a profile has already are those of the binary's symbols.
#include "placement/evidence.h"
#include "symbols/demangle.h"

enum { MOST_NAMES = 256 };

// A demangled name cannot be told from a wrong one without more work than it is worth.
static bool looks_like_symbol(struct str name, const struct function_symbol *symbol) {
    return !str_contains(name, STR(" ")) && !str_contains(name, STR("::")) && !str_contains(name, STR("(")) &&
           may_be_mangled(name) == may_be_mangled(symbol->names[0]);
}

// Some profilers give each inlined frame a location of its own, so one right name at an address is enough.
void test_names(const struct site *site, struct trial *trial) {
    const struct profile *profile = site->scene->profile;
    enum { RIGHT, WRONG };
    span_list results = {0};
    vec_for (index, &site_region(site)->locations) {
        const struct location *location = &profile->locations.items[*index];
        struct function_symbol symbol;
        uint64_t link;
        if (results.count == MOST_NAMES || location_state(profile, location) == LOCATION_BLANK ||
            !site_locate(site, trial, *index, &link) || !binary_function_at(trial->binary, link, &symbol))
            continue;
        const struct line *outermost = &profile->lines.items[location->first_line + location->line_count - 1];
        const struct function *function = &profile->functions.items[outermost->function];
        struct str name = profile_string(profile, function->system_name ? function->system_name : function->name);
        if (is_name_of(name, &symbol) || looks_like_symbol(name, &symbol))
            vec_push(&results, (struct span){link, link + 1, is_name_of(name, &symbol) ? RIGHT : WRONG});
    }
    span_list_flatten(&results);
    vec_for (result, &results) {
        trial->evidence.names++;
        trial->evidence.bad_names += result->value == WRONG;
    }
    vec_deinit(&results);
}
