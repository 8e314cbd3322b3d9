// Makes up a text.
#include "words.h"

static NOINLINE unsigned next_random(unsigned *state) {
#if REVISION == 2
    for (unsigned round = *state % 5; round > 0; round--)
        *state = mix(mix(*state, round), *state >> 3);
#endif
    *state = mix(*state, *state >> 7);
    return *state >> 9;
}

static NOINLINE char pick_vowel(unsigned *state) {
    return "aeiou"[next_random(state) % 5];
}

static NOINLINE char pick_consonant(unsigned *state) {
    return "kmnprst"[next_random(state) % 7];
}

INLINE char *write_syllable(char *at, unsigned *state) {
    *at++ = pick_consonant(state);
    *at++ = pick_vowel(state);
    return at;
}

static NOINLINE char *write_word(char *at, unsigned *state) {
    at = write_syllable(at, state);
    if (next_random(state) & 1)
        at = write_syllable(at, state);
    else if (next_random(state) & 1)
        *at++ = pick_consonant(state);
    *at++ = ' ';
    return at;
}

void write_text(char *text, unsigned size, unsigned seed) {
    char *at = write_word(text, &seed);
    while (at + WORD_BYTES < text + size)
        at = write_word(at, &seed);
    *at = 0;
}
