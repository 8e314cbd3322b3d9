// placement/evidence.h: the tests of a trial against what the profile holds. Each adds to the trial's evidence.
#pragma once

#include "placement/site.h"

enum { FUNCTION_ALIGNMENT = 16 };  // As compilers usually choose it.

// The link-time address of a location under a trial. False if it is not of the site, or does not come to lie in code.
static inline bool site_locate(const struct site *site, const struct trial *trial, uint32_t location, uint64_t *link) {
    const struct scene *scene = site->scene;
    return scene->placement->region_of[location] == site->region &&
           trial_locate(trial, scene->profile, scene->placement, location, link);
}

// call_evidence.c: for a binary that knows its branches.
void test_calls(struct site *site, struct trial *trial);
// The same for a debug-only file, as far as its DWARF states the calls.
void test_stated_calls(struct site *site, struct trial *trial);
// Whether a return address, as recorded, follows a call. If so it is written to `out`.
bool follows_call(const struct binary *binary, uint64_t link, branch_list *scratch, struct branch *out);

// bounds_evidence.c
void test_bounds(const struct site *site, struct trial *trial);

// name_evidence.c
void test_names(const struct site *site, struct trial *trial);
