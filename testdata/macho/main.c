// A program without a C library, for systems whose SDK is not at hand. It calls into the library of the word counter.
#include "../words/words.h"

static struct table table;
static char text[TEXT_BYTES];

int main(void);

static NOINLINE unsigned run_round(unsigned seed) {
    return mix(summarize(text, &table, seed), seed);
}

int main(void) {
    unsigned state = 1;
    while (state)
        state = mix(run_round(state), state);
    return 0;
}
