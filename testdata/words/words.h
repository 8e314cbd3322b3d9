// A word counter: the C program that most tests profile. Everything but main.c needs no C library,
// so it links for any machine.
#pragma once

#define NOINLINE __attribute__((noinline))
#define INLINE static inline __attribute__((always_inline))

// A later revision of the program. 1 changes only the body of a leaf; 2 moves most of the code.
#ifndef REVISION
#define REVISION 0
#endif

enum { WORD_BYTES = 8, TABLE_SLOTS = 4096, TEXT_BYTES = 16384 };

struct entry {
    char word[WORD_BYTES];
    unsigned count;
};

struct table {
    struct entry slots[TABLE_SLOTS];
    unsigned used;
};

typedef int entry_order(const struct entry *, const struct entry *);

INLINE unsigned rotate(unsigned value, int bits) {
    return value << bits | value >> (32 - bits);
}

INLINE unsigned mix(unsigned state, unsigned value) {
    return rotate(state ^ value, 13) * 0x9e3779b1u + 7;
}

void write_text(char *text, unsigned size, unsigned seed);
void count_words(struct table *table, const char *text);
unsigned hash_word(const char *word);
int compare_words(const char *a, const char *b);
void rank_entries(struct table *table);
unsigned summarize(char *text, struct table *table, unsigned seed);
