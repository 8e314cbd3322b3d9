// The rules that give a location another mapping.
#include "mapping/rules.h"

// No link-time address or file offset is as high.
#define BEYOND_ANY_FILE ((uint64_t)1 << 32)

// Who holds each address. Mappings overlap when a profile mixes processes, or has link-time ranges.
struct holders {
    span_list first, last;
};

static struct holders find_holders(const struct normalizer *n) {
    struct holders holders = {0};
    for (size_t i = 0; i < n->count; i++) {
        if (!n->facts[i].has_range || n->facts[i].kind == MAPPING_NOT_CODE)
            continue;
        vec_push(&holders.first, (struct span){n->mappings[i].start, n->mappings[i].limit, i});
        vec_push(&holders.last, (struct span){n->mappings[i].start, n->mappings[i].limit, n->count - i});
    }
    span_list_flatten(&holders.first);
    span_list_flatten(&holders.last);
    return holders;
}

// NO_MAPPING unless all that hold the address would read it alike.
static uint32_t holder_of(const struct normalizer *n, const struct holders *holders, uint64_t address) {
    const struct span *first = spans_find(spans_of(&holders->first), address);
    if (!first)
        return NO_MAPPING;
    const struct mapping *a = &n->mappings[first->value];
    const struct mapping *b = &n->mappings[n->count - spans_find(spans_of(&holders->last), address)->value];
    return is_same_file(a, b) && a->start - a->offset == b->start - b->offset ? (uint32_t)first->value : NO_MAPPING;
}

// Returns the mapping to which a location that lies in no range of its own should move, or NO_MAPPING.
typedef uint32_t choose_function(struct normalizer *n, const struct holders *holders, size_t location);

static bool is_at_home(const struct normalizer *n, size_t location) {
    uint32_t own = n->profile->locations.items[location].mapping;
    return own != NO_MAPPING && n->facts[own].has_range && n->mappings[own].start <= n->addresses[location] &&
           n->addresses[location] < n->mappings[own].limit;
}

static void move_locations(struct normalizer *n, choose_function *choose) {
    struct holders holders = {0};
    bool has_holders = false;
    for (size_t i = 0; i < n->profile->locations.count; i++) {
        if (!n->addresses[i] || is_at_home(n, i))
            continue;
        if (!has_holders)
            holders = find_holders(n);
        has_holders = true;
        uint32_t target = choose(n, &holders, i), *own = &n->profile->locations.items[i].mapping;
        if (target != NO_MAPPING) {
            (target == *own ? rule_notes : rule_changes)(n, target);
            *own = target;
        }
    }
    if (has_holders)
        count_locations(n);
    vec_deinit(&holders.first);
    vec_deinit(&holders.last);
}

static uint32_t choose_for_missing(struct normalizer *n, const struct holders *holders, size_t location) {
    bool has_none = n->profile->locations.items[location].mapping == NO_MAPPING;
    return has_none ? holder_of(n, holders, n->addresses[location]) : NO_MAPPING;
}

// The readers of the other formats have matched each address themselves, and with its own process.
void fill_missing_mappings(struct normalizer *n) {
    if (strcmp(n->profile->format, PROFILE_FORMAT_PPROF) == 0)
        move_locations(n, choose_for_missing);
}

// A named placeholder may hold link-time addresses, which lie in other files' ranges only by chance.
static uint32_t choose_for_catch_all(struct normalizer *n, const struct holders *holders, size_t location) {
    uint32_t own = n->profile->locations.items[location].mapping;
    uint64_t address = n->addresses[location];
    if (own == NO_MAPPING || n->facts[own].has_range)
        return NO_MAPPING;
    bool is_catch_all =
        n->facts[own].kind == MAPPING_UNKNOWN ||
        (n->facts[own].kind == MAPPING_FILE && address >= BEYOND_ANY_FILE && address < n->mappings[own].limit);
    return is_catch_all ? holder_of(n, holders, address) : NO_MAPPING;
}

void empty_catch_alls(struct normalizer *n) {
    move_locations(n, choose_for_catch_all);
}

// A named mapping whose addresses all lie outside it follows a convention, and keeps them.
static uint32_t choose_for_wrong(struct normalizer *n, const struct holders *holders, size_t location) {
    uint32_t own = n->profile->locations.items[location].mapping;
    bool is_mistake = own != NO_MAPPING && n->facts[own].has_range &&
                      (n->facts[own].inside || n->facts[own].kind == MAPPING_ANONYMOUS);
    return is_mistake ? holder_of(n, holders, n->addresses[location]) : NO_MAPPING;
}

void correct_wrong_mappings(struct normalizer *n) {
    move_locations(n, choose_for_wrong);
}

// The signature lies above the bits of a virtual address, of which systems have 48, 47 or 39. Bit 55 is never part
// of it, and tells the kernel's addresses from the user's. Placement checks that the binary is AArch64's.
static uint32_t choose_for_signed(struct normalizer *n, const struct holders *holders, size_t location) {
    static const unsigned address_bits[] = {48, 47, 39};
    uint64_t address = n->addresses[location];
    if (holder_of(n, holders, address) != NO_MAPPING)
        return NO_MAPPING;
    for (size_t i = 0; i < COUNT_OF(address_bits); i++) {
        uint64_t top = UINT64_MAX << address_bits[i], stripped = address >> 55 & 1 ? address | top : address & ~top;
        uint32_t target = holder_of(n, holders, stripped);
        // A plain address of 47 bits is far likelier than a signature that leaves the top 17 alone.
        if (target != NO_MAPPING && (address ^ stripped) >> 47) {
            n->addresses[location] = stripped;
            return target;
        }
    }
    return NO_MAPPING;
}

void strip_pointer_authentication(struct normalizer *n) {
    move_locations(n, choose_for_signed);
}
