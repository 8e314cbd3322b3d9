// Counts words for as many milliseconds of processor time as the argument says.
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "words.h"

static NOINLINE unsigned run_round(unsigned seed) {
    char *text = malloc(TEXT_BYTES);
    struct table *table = calloc(1, sizeof *table);
    if (!text || !table)
        abort();
    unsigned checksum = summarize(text, table, seed);
    free(table);
    free(text);
    return checksum;
}

int main(int argc, char **argv) {
    clock_t deadline = (argc > 1 ? atol(argv[1]) : 1) * (CLOCKS_PER_SEC / 1000);
    unsigned checksum = run_round(1);
    while (clock() < deadline)
        checksum = mix(checksum, run_round(checksum));
    printf("%08x\n", checksum);
    return 0;
}
