// Sorts the counted words: recursion, calls through a pointer, and a tail call.
#include "words.h"

static int by_count(const struct entry *a, const struct entry *b) {
    if (a->count != b->count)
        return a->count > b->count ? -1 : 1;
    return compare_words(a->word, b->word);
}

static int by_word(const struct entry *a, const struct entry *b) {
    return -compare_words(b->word, a->word);
}

static NOINLINE void swap_entries(struct entry *a, struct entry *b) {
    for (unsigned i = 0; i < sizeof *a; i++) {
        char held = ((char *)a)[i];
        ((char *)a)[i] = ((char *)b)[i];
        ((char *)b)[i] = held;
    }
}

static NOINLINE unsigned partition(struct entry *entries, unsigned count, entry_order *order) {
    unsigned below = 0;
    swap_entries(&entries[count / 2], &entries[count - 1]);
    for (unsigned i = 0; i + 1 < count; i++)
        if (order(&entries[i], &entries[count - 1]) < 0)
            swap_entries(&entries[i], &entries[below++]);
    swap_entries(&entries[below], &entries[count - 1]);
    return below;
}

static NOINLINE void sort_entries(struct entry *entries, unsigned count, entry_order *order) {
    if (count < 2)
        return;
    unsigned pivot = partition(entries, count, order);
    sort_entries(entries, pivot, order);
    sort_entries(entries + pivot + 1, count - pivot - 1, order);
}

static NOINLINE unsigned gather_entries(struct table *table) {
    unsigned count = 0;
    for (unsigned slot = 0; slot < TABLE_SLOTS; slot++)
        if (table->slots[slot].count)
            swap_entries(&table->slots[slot], &table->slots[count++]);
    return count;
}

NOINLINE void rank_entries(struct table *table) {
    unsigned count = gather_entries(table);
    sort_entries(table->slots, count, by_word);
    sort_entries(table->slots, count, by_count);
    table->used = count;
}

unsigned summarize(char *text, struct table *table, unsigned seed) {
    write_text(text, TEXT_BYTES, seed);
    count_words(table, text);
    rank_entries(table);
    return mix(hash_word(table->slots[0].word), hash_word(table->slots[1].word));
}
