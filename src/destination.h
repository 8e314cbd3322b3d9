// destination.h: where each output goes, and what no output may replace.
#pragma once

#include "base/error.h"
#include "base/string_pool.h"

enum output_format { OUTPUT_PPROF, OUTPUT_FOLDED };

struct route {
    const char *input;
    const char *output;  // NULL if nothing is written.
    bool can_be_read_again;
    bool creates_directories;
};

typedef VEC(struct route) route_list;

// Fills in the outputs under `directory`: each input's path below the inputs' common folder, with the format's ending.
bool routes_into_directory(route_list *routes, const char *directory, enum output_format format, struct arena *arena,
                           struct error *err);

// Fails if an output, or `report`, would replace a binary, another output, or an input. Only a pprof profile may be
// replaced by its own pprof output: any other conversion drops something. `report` may be NULL.
// `others` are further files that are read. Also sets `can_be_read_again`.
bool routes_check(route_list *routes, enum output_format format, const char *report, const str_list *others,
                  struct error *err);

bool route_write(const struct route *route, struct str bytes, struct error *err);
