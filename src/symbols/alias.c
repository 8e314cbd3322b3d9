#include "symbols/alias.h"

#include <ctype.h>

struct alias alias_of(const struct symbol *symbol) {
    struct alias alias = {.name = str_from(symbol->name), .binding = symbol->binding, .is_stub = symbol->is_stub};
    struct str version = alias.name, name = str_split(&version, '@');
    bool is_default = str_trim_prefix(&version, STR("@"));
    // Versions start with a capital. Microsoft's mangling, JIT maps and stubs use the sign for other things.
    if (name.size && version.size && isupper((unsigned char)version.data[0]) &&
        (isalpha((unsigned char)name.data[0]) || name.data[0] == '_') && !str_contains(alias.name, STR(" "))) {
        alias.name = name;
        alias.is_old_version = !is_default;
    }
    return alias;
}

struct str name_without_clone_suffix(struct str name) {
    static const char *const suffixes[] = {".cold", ".isra",       ".part", ".constprop", ".lto_priv",
                                           ".llvm", ".localalias", ".abi0", ".__uniq"};
    for (struct str rest = name;;) {
        while (rest.size && isdigit((unsigned char)rest.data[rest.size - 1]))
            rest.size--;
        if (rest.size == name.size || !str_trim_suffix(&rest, STR(".")))
            rest = name;
        size_t i = 0;
        while (i < COUNT_OF(suffixes) && !str_trim_suffix(&rest, str_from(suffixes[i])))
            i++;
        if (i == COUNT_OF(suffixes) || !rest.size)
            return name;
        name = rest;
    }
}

static bool is_mangled(struct str name) {
    return str_starts_with(name, STR("_Z")) || str_starts_with(name, STR("_R"));
}

static size_t leading_underscores(struct str name) {
    size_t count = 0;
    while (count < name.size && name.data[count] == '_')
        count++;
    return is_mangled(name) ? 0 : count;
}

static bool is_clone(struct str name) {
    return name_without_clone_suffix(name).size < name.size;
}

static int compare_aliases(const void *left, const void *right) {
    const struct alias *a = left, *b = right;
    int orders[] = {
        COMPARE(b->is_stub, a->is_stub),
        COMPARE(a->binding == BINDING_LOCAL, b->binding == BINDING_LOCAL),
        COMPARE(is_clone(a->name), is_clone(b->name)),
        COMPARE(leading_underscores(a->name), leading_underscores(b->name)),
        COMPARE(a->is_old_version, b->is_old_version),
        COMPARE(a->name.size, b->name.size),
        str_compare(a->name, b->name),
    };
    for (size_t i = 0; i < COUNT_OF(orders); i++)
        if (orders[i])
            return orders[i];
    return COMPARE(a->binding, b->binding);
}

void aliases_rank(alias_list *aliases) {
    vec_sort(aliases, compare_aliases);
    size_t kept = 0;
    for (size_t i = 0; i < aliases->count; i++)
        if (!kept || !str_equal(aliases->items[kept - 1].name, aliases->items[i].name))
            aliases->items[kept++] = aliases->items[i];
    aliases->count = kept;
}

// A constructor or destructor has variants that differ in one digit: C1 and C2, D1 and D2.
static bool are_structor_variants(struct str a, struct str b) {
    size_t at = 0;
    while (at < a.size && at < b.size && a.data[at] == b.data[at])
        at++;
    return at > 0 && at < a.size && (a.data[at - 1] == 'C' || a.data[at - 1] == 'D' || a.data[at - 1] == 'I') &&
           isdigit((unsigned char)a.data[at]) && str_equal(str_drop(a, at + 1), str_drop(b, at + 1));
}

static bool is_other_function(const struct alias *first, const struct alias *other) {
    struct str a = name_without_clone_suffix(first->name), b = name_without_clone_suffix(other->name);
    if (is_mangled(a) && is_mangled(b))
        return !str_equal(a, b) && !are_structor_variants(a, b);
    bool is_marked = first->binding == BINDING_WEAK || other->binding == BINDING_WEAK || other->is_old_version;
    // Underscores set an implementation's own name for a function apart from the public one.
    return !is_marked && !str_equal(a, b) && !leading_underscores(a) && !leading_underscores(b);
}

bool aliases_are_folded(const alias_list *aliases) {
    for (size_t i = 1; i < aliases->count && !aliases->items[0].is_stub; i++)
        if (is_other_function(&aliases->items[0], &aliases->items[i]))
            return true;
    return false;
}
