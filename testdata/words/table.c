// Counts words in a hash table.
#include "words.h"

static volatile unsigned overflows;

static NOINLINE __attribute__((cold)) void note_overflow(unsigned used) {
    overflows += used;
}

NOINLINE unsigned hash_word(const char *word) {
    unsigned hash = 5381;
    while (*word)
        hash = mix(hash, (unsigned char)*word++);
#if REVISION == 1
    hash ^= hash >> 15;
    hash = mix(mix(hash, hash >> 11), hash >> 5);
#endif
    return hash;
}

NOINLINE int compare_words(const char *a, const char *b) {
    while (*a && *a == *b)
        a++, b++;
    return *a - *b;
}

static NOINLINE const char *read_word(const char *text, char *word) {
    while (*text && *text != ' ')
        *word++ = *text++;
    *word = 0;
    return *text ? text + 1 : text;
}

INLINE int holds_another(const struct entry *entry, const char *word) {
    return entry->count && compare_words(entry->word, word) != 0;
}

INLINE struct entry *find_slot(struct table *table, const char *word) {
    unsigned slot = hash_word(word) % TABLE_SLOTS;
    while (holds_another(&table->slots[slot], word))
        slot = (slot + 1) % TABLE_SLOTS;
    return &table->slots[slot];
}

static NOINLINE void add_word(struct table *table, const char *word) {
    if (table->used + 1 == TABLE_SLOTS) {
        note_overflow(table->used);
        note_overflow(hash_word(word));
        table->used--;
    }
    struct entry *entry = find_slot(table, word);
    if (entry->count++ == 0) {
        read_word(word, entry->word);
        table->used++;
    }
}

static NOINLINE void clear_table(struct table *table) {
    for (unsigned slot = 0; slot < TABLE_SLOTS; slot++)
        table->slots[slot].count = 0;
    table->used = 0;
}

void count_words(struct table *table, const char *text) {
    char word[WORD_BYTES];
    clear_table(table);
    while (*text) {
        text = read_word(text, word);
        add_word(table, word);
    }
}
