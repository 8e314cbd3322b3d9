// mapping/rules.h: what a rule has to work with. To add one, write it beside its kind, and give it a row in the
// table in normalize.c.
#pragma once

#include "base/span.h"
#include "mapping/normalize.h"

struct normalizer {
    struct profile *profile;
    struct mapping *mappings;
    struct mapping_facts *facts;
    size_t count;
    uint64_t *addresses;
    uint32_t rule_bit;
};

// The running rule concerns this mapping, and with the second has changed the profile.
void rule_notes(struct normalizer *n, size_t mapping);
void rule_changes(struct normalizer *n, size_t mapping);

// Fills `inside` and `outside`.
void count_locations(struct normalizer *n);
bool is_same_file(const struct mapping *a, const struct mapping *b);

// name_rules.c
void drop_deleted_suffix(struct normalizer *n);
void respell_build_ids(struct normalizer *n);
void recognize_pseudo_files(struct normalizer *n);
void recognize_loader_name(struct normalizer *n);
void move_main_program_first(struct normalizer *n);

// range_rules.c
void recognize_placeholder_ranges(struct normalizer *n);
void recognize_page_zero(struct normalizer *n);
void split_merged_page_zero(struct normalizer *n);
void adopt_huge_page_text(struct normalizer *n);
void read_executable_info(struct normalizer *n);

// location_rules.c
void fill_missing_mappings(struct normalizer *n);
void empty_catch_alls(struct normalizer *n);
void correct_wrong_mappings(struct normalizer *n);
void strip_pointer_authentication(struct normalizer *n);
