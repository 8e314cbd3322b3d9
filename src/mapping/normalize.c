#include "base/text.h"
#include "mapping/rules.h"

enum { MOST_NAMES_IN_COMMENT = 4, LONGEST_NAME_IN_COMMENT = 200 };

const struct mapping_rule mapping_rules[] = {
    {"deleted-suffix", "dropped \" (deleted)\" from the name",
     "proc(5): Linux adds this marker once a mapped file is unlinked", drop_deleted_suffix},
    {"build-id-spelling", "respelled or dropped the build ID",
     "profilers differ in case, dashes and padding, and some write a word where they have no ID", respell_build_ids},
    {"pseudo-file", "took the name as that of no ordinary file",
     "the kernel, perf and agents name memory without a file in a few known ways", recognize_pseudo_files},
    {"executable-info", "took the segment's address from a comment",
     "Rust's jemalloc profiles have one executableInfo comment for each mapping", read_executable_info},
    {"page-zero", "took the mapping as __PAGEZERO, which holds no code",
     "macOS reserves 4 GiB below a program's __TEXT, and lists them under the program's name", recognize_page_zero},
    {"page-zero-merged", "cut __PAGEZERO off the front of the mapping",
     "pprof merges adjacent mappings of one name, so the text starts 4 GiB into this one", split_merged_page_zero},
    {"placeholder-range", "did not take the range as a load address",
     "no loader maps code at 0: profilers write such ranges when they have rebased addresses or know no mappings",
     recognize_placeholder_ranges},
    {"missing-mapping", "gave locations without a mapping the one that holds their address",
     "in one address space an address lies in one mapping", fill_missing_mappings},
    {"catch-all", "moved locations from a catch-all to the mapping that holds their address",
     "pprof and others add a catch-all for addresses that they could not match", empty_catch_alls},
    {"pointer-authentication", "ignored the signature in the top bits of addresses",
     "AArch64 signs return addresses, and some unwinders do not strip them", strip_pointer_authentication},
    {"wrong-mapping", "moved locations to the mapping that holds their address",
     "the other addresses of their mapping lie in its range, so this is no convention", correct_wrong_mappings},
    {"huge-page-text", "gave anonymous memory to the file whose code was moved there",
     "it ends where the file's code goes on, and the file's offset leaves room for it", adopt_huge_page_text},
    {"loader-name", "took the name of ld.so as standing for the program",
     "/proc/self/exe is ld.so for a program that was started through it", recognize_loader_name},
    {"main-first", "moved the main program to the front", "pprof takes the first mapping as the program",
     move_main_program_first},
};
const size_t mapping_rule_count = COUNT_OF(mapping_rules);

void rule_notes(struct normalizer *n, size_t mapping) {
    n->facts[mapping].fired |= n->rule_bit;
}

void rule_changes(struct normalizer *n, size_t mapping) {
    rule_notes(n, mapping);
    n->facts[mapping].changed |= n->rule_bit;
}

void count_locations(struct normalizer *n) {
    for (size_t i = 0; i < n->count; i++)
        n->facts[i].inside = n->facts[i].outside = 0;
    for (size_t i = 0; i < n->profile->locations.count; i++) {
        uint32_t index = n->profile->locations.items[i].mapping;
        if (index == NO_MAPPING || !n->addresses[i])
            continue;
        bool is_inside = n->mappings[index].start <= n->addresses[i] && n->addresses[i] < n->mappings[index].limit;
        ++*(is_inside ? &n->facts[index].inside : &n->facts[index].outside);
    }
}

bool is_same_file(const struct mapping *a, const struct mapping *b) {
    return str_equal(a->filename, b->filename) && str_equal(a->build_id, b->build_id);
}

void comment_on_repair(struct profile *profile, const char *name, const char *effect, const struct string_pool *files) {
    struct buffer text = {0};
    buffer_format(&text, "psym: %s: %s", name, effect);
    size_t count = files->strings.count, shown = count < MOST_NAMES_IN_COMMENT ? count : MOST_NAMES_IN_COMMENT;
    for (size_t i = 0; i < shown; i++) {
        buffer_append_str(&text, i ? STR(", ") : STR(" ("));
        text_append_printable(&text, str_take(files->strings.items[i], LONGEST_NAME_IN_COMMENT));
    }
    if (count > shown)
        buffer_format(&text, " and %zu more", count - shown);
    if (count)
        buffer_append_byte(&text, ')');
    profile_add_comment(profile, buffer_view(&text));
    buffer_deinit(&text);
}

static void comment_on_rule(const struct normalizer *n, const struct mapping_rule *rule) {
    struct string_pool files = {0};
    bool has_changed = false;
    for (size_t i = 0; i < n->count; i++) {
        if (n->facts[i].changed & n->rule_bit) {
            string_pool_borrow(&files, path_base_name(n->mappings[i].filename));
            has_changed = true;
        }
    }
    if (has_changed)
        comment_on_repair(n->profile, rule->name, rule->effect, &files);
    string_pool_deinit(&files);
}

void normalized_init(struct normalized *out, struct profile *profile) {
    *out = (struct normalized){arena_alloc(&profile->arena, profile->mappings.count, sizeof *out->mappings),
                               profile->mappings.count,
                               arena_alloc(&profile->arena, profile->locations.count, sizeof *out->addresses)};
    for (size_t i = 0; i < profile->mappings.count; i++)
        out->mappings[i] = (struct mapping_facts){.recorded = profile->mappings.items[i], .has_range = true};
    for (size_t i = 0; i < profile->locations.count; i++)
        out->addresses[i] = profile->locations.items[i].address;
}

void normalize(struct profile *profile, struct normalized *normalized) {
    struct normalizer n = {profile, profile->mappings.items, normalized->mappings, normalized->mapping_count,
                           normalized->addresses};
    count_locations(&n);
    for (size_t i = 0; i < mapping_rule_count; i++) {
        n.rule_bit = 1U << i;
        mapping_rules[i].apply(&n);
        comment_on_rule(&n, &mapping_rules[i]);
    }
}
