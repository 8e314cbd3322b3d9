// The rules that go by a mapping's start, limit and offset.
#include "mapping/rules.h"

#define PAGE_ZERO_SIZE ((uint64_t)1 << 32)
#define LARGEST_TEXT ((uint64_t)1 << 31)
#define LARGEST_SLIDE ((uint64_t)1 << 32)

static uint64_t size_of(const struct mapping *mapping) {
    return mapping->limit > mapping->start ? mapping->limit - mapping->start : 0;
}

static bool may_be_page_zero(const struct normalizer *n, size_t i) {
    return n->facts[i].kind == MAPPING_FILE && n->mappings[i].offset == 0 && n->mappings[i].start < LARGEST_SLIDE;
}

void recognize_page_zero(struct normalizer *n) {
    struct string_pool mapped_higher = {0};
    for (size_t i = 0; i < n->count; i++)
        if (n->mappings[i].start >= PAGE_ZERO_SIZE)
            string_pool_borrow(&mapped_higher, n->mappings[i].filename);
    for (size_t i = 0; i < n->count; i++) {
        if (may_be_page_zero(n, i) && size_of(&n->mappings[i]) == PAGE_ZERO_SIZE &&
            string_pool_find(&mapped_higher, n->mappings[i].filename) != HASH_MAP_ABSENT) {
            n->facts[i].kind = MAPPING_NOT_CODE;
            rule_notes(n, i);
        }
    }
    string_pool_deinit(&mapped_higher);
}

void split_merged_page_zero(struct normalizer *n) {
    for (size_t i = 0; i < n->count; i++) {
        uint64_t size = size_of(&n->mappings[i]);
        if (may_be_page_zero(n, i) && size > PAGE_ZERO_SIZE && size < PAGE_ZERO_SIZE + LARGEST_TEXT) {
            n->mappings[i].start += PAGE_ZERO_SIZE;
            rule_changes(n, i);
        }
    }
    count_locations(n);
}

void recognize_placeholder_ranges(struct normalizer *n) {
    for (size_t i = 0; i < n->count; i++) {
        struct mapping_facts *facts = &n->facts[i];
        if ((n->mappings[i].start && size_of(&n->mappings[i])) || facts->kind == MAPPING_NOT_CODE)
            continue;
        facts->has_range = false;
        if (!n->mappings[i].filename.size && !facts->build_id.size)
            facts->kind = MAPPING_UNKNOWN;
        rule_notes(n, i);
    }
}

// The neighbour must be code: were it the data after the text, its offset could say nothing of the text's.
static bool continues_text(const struct normalizer *n, const span_list *sorted, size_t at) {
    const struct mapping *hole = &n->mappings[sorted->items[at].value];
    size_t after = sorted->items[at + 1].value;
    const struct mapping *rest = &n->mappings[after], *head = at ? &n->mappings[sorted->items[at - 1].value] : NULL;
    if (n->facts[after].kind != MAPPING_FILE || rest->start != hole->limit || rest->offset < size_of(hole))
        return false;
    return n->facts[after].inside || (head && is_same_file(head, rest) && head->limit == hole->start &&
                                      head->start - head->offset == rest->start - rest->offset);
}

void adopt_huge_page_text(struct normalizer *n) {
    span_list sorted = {0};
    for (size_t i = 0; i < n->count; i++)
        if (n->facts[i].has_range)
            vec_push(&sorted, (struct span){n->mappings[i].start, n->mappings[i].limit, i});
    span_list_sort(&sorted);
    for (size_t at = sorted.count ? sorted.count - 1 : 0; at-- > 0;) {
        size_t i = sorted.items[at].value, after = sorted.items[at + 1].value;
        if (n->facts[i].kind != MAPPING_ANONYMOUS || !n->facts[i].inside || !continues_text(n, &sorted, at))
            continue;
        n->mappings[i].filename = n->mappings[after].filename;
        n->mappings[i].build_id = n->mappings[after].build_id;
        n->mappings[i].offset = n->mappings[after].offset - size_of(&n->mappings[i]);
        n->facts[i].kind = MAPPING_FILE;
        n->facts[i].build_id = n->facts[after].build_id;
        rule_changes(n, i);
    }
    vec_deinit(&sorted);
}

// "executableInfo=TYPE;P_OFFSET;P_VADDR", in the order of the mappings.
void read_executable_info(struct normalizer *n) {
    size_t i = 0;
    vec_for (comment, &n->profile->comments) {
        struct str text = profile_string(n->profile, *comment);
        if (i == n->count || !str_trim_prefix(&text, STR("executableInfo=")))
            continue;
        str_split(&text, ';');
        uint64_t offset;
        n->facts[i].has_stated_address = str_parse_hex(str_split(&text, ';'), &offset) &&
                                         offset == n->mappings[i].offset &&
                                         str_parse_hex(text, &n->facts[i].stated_address);
        if (n->facts[i].has_stated_address)
            rule_notes(n, i);
        i++;
    }
}
