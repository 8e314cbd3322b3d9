#include "symbols/dwarf/scopes.h"

#include "base/limits.h"
#include "symbols/dwarf/ranges.h"

enum { LONGEST_REFERENCE_CHAIN = 16, DEEPEST_NESTING = 4 * LIMIT_INLINE_DEPTH };

// Where a function's entry may hide, in the order of the search. Compilers put most at the top of the unit or in
// namespaces, and lambdas inside other functions. The types, which are most of a unit, seldom hold one.
enum hiding_place { IN_NAMESPACE, IN_FUNCTION, IN_TYPE, HIDING_PLACES };

// The wanted addresses within one scope. A span's value becomes 1 once a child has taken all of it.
struct level {
    span_list wanted;
    size_t open;
};

struct walk {
    struct unit *unit;
    struct frame_table *table;
    struct unit_scopes *out;
    VEC(struct level) levels;  // By inline depth. Level 0 is the unit.
    span_list ranges;
    span_list calls;                          // The last byte of each, with the scope that states it.
    VEC(uint64_t) unsearched[HIDING_PLACES];  // The offsets of entries that have children.
    uint64_t finished;                        // Counts scopes as the walk leaves them.
};

static struct function_facts read_facts(struct unit *unit, struct entry entry, int hops);

static struct function_facts facts_at(struct unit *unit, uint64_t offset, int hops) {
    uint32_t index = hash_map_get(&unit->facts_by_offset, offset);
    if (index != HASH_MAP_ABSENT)
        return unit->facts.items[index];
    struct entry entry = entry_at(unit, offset);
    struct function_facts facts = entry.die ? read_facts(unit, entry, hops) : (struct function_facts){0};
    entry_release(entry);
    hash_map_add(&unit->facts_by_offset, offset, (uint32_t)unit->facts.count);
    vec_push(&unit->facts, facts);
    return facts;
}

// A copy of a function refers to its abstract origin, and a definition to its declaration. The nearest fact wins.
static struct function_facts read_facts(struct unit *unit, struct entry entry, int hops) {
    struct function_facts facts = {.linkage_name = entry_string(unit, entry, FIELD_LINKAGE_NAME),
                                   .line = (uint32_t)entry_number(unit, entry, FIELD_DECL_LINE)};
    if (!facts.linkage_name.size)
        facts.name = entry_string(unit, entry, FIELD_NAME);
    if ((facts.linkage_name.size && facts.line) || hops == LONGEST_REFERENCE_CHAIN)
        return facts;
    enum field link = entry_has(entry, FIELD_ABSTRACT_ORIGIN) ? FIELD_ABSTRACT_ORIGIN : FIELD_SPECIFICATION;
    uint64_t offset;
    struct unit *other = entry_reference(unit, entry, link, &offset);
    if (!other)
        return facts;
    struct function_facts further = facts_at(other, offset, hops + 1);
    if (other->failed)
        unit_fail(unit, other->err.text);
    return (struct function_facts){facts.linkage_name.size ? facts.linkage_name : further.linkage_name,
                                   facts.name.size ? facts.name : further.name, facts.line ? facts.line : further.line};
}

// Fills the level below `depth` with the addresses of `entry` that are still wanted. False if there are none.
static bool take_addresses(struct walk *walk, struct entry entry, size_t depth) {
    if (walk->levels.count == depth + 1)
        vec_push(&walk->levels, (struct level){0});
    struct level *outer = &walk->levels.items[depth], *inner = outer + 1;
    walk->ranges.count = inner->wanted.count = 0;
    entry_read_ranges(walk->unit, entry, &walk->ranges);
    vec_for (range, &walk->ranges)
        span_list_add_clipped(&inner->wanted, *range, spans_of(&outer->wanted));
    span_list_sort(&inner->wanted);
    size_t kept = 0;
    vec_for (piece, &inner->wanted) {
        struct span *whole = &outer->wanted.items[spans_seek(spans_of(&outer->wanted), piece->start)];
        if (kept && piece->start < inner->wanted.items[kept - 1].end)  // A list may name an address twice.
            piece->start = inner->wanted.items[kept - 1].end;
        if (whole->value || piece->start >= piece->end)
            continue;
        whole->value = piece->start == whole->start && piece->end == whole->end;
        outer->open -= whole->value;
        inner->wanted.items[kept++] = *piece;
    }
    inner->open = inner->wanted.count = kept;
    return kept > 0;
}

static uint32_t add_scope(struct walk *walk, struct entry entry, uint32_t parent) {
    struct unit *unit = walk->unit;
    struct function_facts facts = read_facts(unit, entry, 0);
    struct str name = facts.linkage_name.size ? facts.linkage_name : facts.name;
    struct scope scope = {parent, string_pool_borrow(&walk->table->strings, name), facts.line, {0}};
    if (parent == NO_SCOPE) {
        vec_for (range, &walk->ranges)
            hash_map_add(&walk->out->line_by_address, range->start, facts.line & INT32_MAX);
    } else {
        scope.call.file =
            entry_has(entry, FIELD_CALL_FILE) ? (uint32_t)entry_number(unit, entry, FIELD_CALL_FILE) : UINT32_MAX;
        scope.call.line = (uint32_t)entry_number(unit, entry, FIELD_CALL_LINE);
        scope.call.column = (uint32_t)entry_number(unit, entry, FIELD_CALL_COLUMN);
    }
    vec_push(&walk->table->scopes, scope);
    return (uint32_t)walk->table->scopes.count - 1;
}

static void read_inlined_calls(struct walk *walk, struct entry parent, uint32_t scope, size_t depth, size_t nesting);

// A scope is numbered as the walk leaves it: after its children, and before its later siblings.
// So the lowest number at an address is the innermost scope of the first function that claims it.
static void read_scope(struct walk *walk, struct entry entry, uint32_t parent, size_t depth, size_t nesting) {
    if (!entry_has_code(entry) || !take_addresses(walk, entry, depth))
        return;
    uint32_t scope = add_scope(walk, entry, parent);
    read_inlined_calls(walk, entry, scope, depth + 1, nesting + 1);
    walk->finished++;
    vec_for (piece, &walk->levels.items[depth + 1].wanted)
        if (!piece->value)
            vec_push(&walk->out->innermost, (struct span){piece->start, piece->end, walk->finished << 32 | scope});
}

// Blocks are entered without a look at their ranges, which compilers do not always keep up.
static void read_inlined_calls(struct walk *walk, struct entry parent, uint32_t scope, size_t depth, size_t nesting) {
    if (depth > LIMIT_INLINE_DEPTH || nesting > DEEPEST_NESTING) {
        unit_fail(walk->unit, "its inlined calls nest deeper than the limit");
        return;
    }
    struct entry child = entry_first_child(walk->unit, parent);
    bool wants_calls = walk->table->wants_calls;
    for (bool more = child.die; more;
         more = (walk->levels.items[depth].open || wants_calls) && entry_advance(walk->unit, &child)) {
        uint64_t end;
        if (child.shape->kind == ENTRY_INLINED_CALL)
            read_scope(walk, child, scope, depth, nesting);
        else if (child.shape->kind == ENTRY_BLOCK)
            read_inlined_calls(walk, child, scope, depth, nesting + 1);
        else if (child.shape->kind == ENTRY_CALL_SITE && wants_calls &&
                 entry_address(walk->unit, child, FIELD_LOW_PC, &end))
            vec_push(&walk->calls, (struct span){end - 1, end, scope});
    }
    entry_release(child);
}

static enum hiding_place place_within(const struct shape *shape, enum hiding_place outer) {
    if (outer != IN_NAMESPACE || shape->kind == ENTRY_NAMESPACE)
        return outer;
    return shape->kind == ENTRY_FUNCTION && !shape->is_declaration ? IN_FUNCTION : IN_TYPE;
}

// Where an entry's children end. It steps through them, and on into the last one's.
static uint64_t end_of_tree(struct unit *unit, struct entry entry, size_t nesting) {
    struct entry last = nesting < DEEPEST_NESTING ? entry_first_child(unit, entry) : (struct entry){0};
    while (last.die && entry_advance(unit, &last))
        continue;
    uint64_t end = last.die ? end_of_tree(unit, last, nesting + 1) : entry_end(unit, entry);
    entry_release(last);
    return end + entry.shape->has_children;  // A zero byte closes a list of children.
}

static bool is_searching(const struct walk *walk) {
    return walk->levels.items[0].open && !walk->unit->failed;
}

// LLVM does not say where a namespace ends, so to step over one is to parse it, once for each namespace around it.
// Such a one is searched at once, which finds its end too. That is returned if `nesting` is above 0.
static uint64_t search_children(struct walk *walk, struct entry parent, enum hiding_place place, size_t nesting) {
    struct unit *unit = walk->unit;
    struct entry child = entry_first_child(unit, parent);
    uint64_t end = child.die || !nesting ? 0 : entry_end(unit, parent);
    while (child.die && is_searching(walk)) {
        const struct shape *shape = child.shape;
        if (shape->kind == ENTRY_NAMESPACE && shape->has_children && !shape->has_sibling && nesting < DEEPEST_NESTING) {
            uint64_t start = entry_offset(child);
            end = search_children(walk, child, place, nesting + 1);
            entry_release(child);
            bool goes_on = is_searching(walk) && end > start && end < unit->header.end - unit->offset;
            child = goes_on ? entry_at(unit, end) : (struct entry){0};
            continue;
        }
        if (shape->kind == ENTRY_FUNCTION)
            read_scope(walk, child, NO_SCOPE, 0, 0);
        if (shape->has_children && shape->kind != ENTRY_INLINED_CALL)
            vec_push(&walk->unsearched[place_within(shape, place)], entry_offset(child));
        if (is_searching(walk) && !entry_advance(unit, &child)) {
            end = nesting ? end_of_tree(unit, child, 0) : 0;
            break;
        }
    }
    entry_release(child);
    return end + 1;
}

// A call counts only where its scope has the address. Other scopes are visited or not, depending on what is wanted.
static void keep_owned_calls(const struct walk *walk) {
    vec_for (call, &walk->calls) {
        const struct span *innermost = spans_find(spans_of(&walk->out->innermost), call->start);
        uint32_t scope = innermost ? (uint32_t)innermost->value : NO_SCOPE;
        while (scope != NO_SCOPE && scope != call->value)
            scope = walk->table->scopes.items[scope].parent;
        if (scope != NO_SCOPE)
            vec_push(&walk->table->calls, (struct span){call->start, call->end, 0});
    }
}

void unit_read_scopes(struct unit *unit, struct spans wanted, struct frame_table *table, struct unit_scopes *out) {
    struct walk walk = {.unit = unit, .table = table, .out = out};
    vec_push(&walk.levels, (struct level){.open = wanted.count});
    span_list_add_clipped(&walk.levels.items[0].wanted, (struct span){0, UINT64_MAX, 0}, wanted);

    search_children(&walk, unit->root, IN_NAMESPACE, 0);
    for (enum hiding_place place = 0; place < HIDING_PLACES; place++) {
        while (walk.unsearched[place].count && is_searching(&walk)) {
            struct entry parent = entry_at(unit, walk.unsearched[place].items[--walk.unsearched[place].count]);
            search_children(&walk, parent, place, 0);
            entry_release(parent);
        }
        vec_deinit(&walk.unsearched[place]);
    }

    span_list_flatten(&out->innermost);
    vec_for (span, &out->innermost)
        span->value &= UINT32_MAX;
    keep_owned_calls(&walk);
    vec_deinit(&walk.calls);
    vec_for (level, &walk.levels)
        vec_deinit(&level->wanted);
    vec_deinit(&walk.levels);
    vec_deinit(&walk.ranges);
}

void unit_scopes_deinit(struct unit_scopes *scopes) {
    vec_deinit(&scopes->innermost);
    hash_map_deinit(&scopes->line_by_address);
}
