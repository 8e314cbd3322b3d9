// search/search.h: from a build ID, a name or a layout to the binaries that may have run.
// It judges nothing but IDs: placement tests the rest. An answer does not depend on earlier questions, so a profile
// gets the same binaries alone and in a batch. All that it returns lives until search_close().
#pragma once

#include "binary/binary.h"

struct search_options {
    str_list paths;           // Directories and files. Each ends in a NUL.
    const char *main_binary;  // Each of these three may be NULL.
    const char *sysroot;
    const char *store;
    bool default_paths, debuginfod;
    bool verbose;  // Print each path that is tried.
};

struct search;

// `options` must outlive the search.
struct search *search_open(const struct search_options *options);
void search_close(struct search *search);

// What a profile says about a binary. Any of it may be empty.
struct wanted {
    struct str path;
    struct str build_id;  // As bytes.
    struct str program_path, profile_directory;
    bool is_kernel;
};

// Who vouches for a file.
enum source {
    SOURCE_DEFAULT,   // Nobody: it lies in a default place.
    SOURCE_SUPPLIED,  // It is on the search path, under the sysroot or in the store.
    SOURCE_GIVEN,     // The user named it.
};

struct lead {
    struct binary *binary;
    enum source source;
};

struct findings {
    VEC(struct lead) leads;  // No two are the same build. There are at most LIMIT_CANDIDATES.
    bool is_cut_short;       // There were more.
    str_list damaged;        // What is wrong with each likely file that could not be read.
};

// The builds with the wanted ID. Likely paths that give debug information spare the scan of the search path,
// unless `thorough` asks for the file that ran too.
const struct findings *search_by_id(struct search *search, const struct wanted *wanted, bool thorough);
// The builds with the wanted name, whatever their IDs, in the supplied or the default places.
const struct findings *search_by_name(struct search *search, const struct wanted *wanted, enum source source);
// One file, or stored build ID, that the user named. A universal file gives several leads.
const struct findings *search_given(struct search *search, struct str path_or_id);
// The symbol maps among the files that the user named.
const struct findings *search_given_maps(struct search *search);
// Replaces `out` by the builds on the search path and in the store whose identity passes `fits`.
void search_by_layout(struct search *search, bool (*fits)(const void *context, const struct identity *identity),
                      const void *context, struct findings *out);
void findings_deinit(struct findings *findings);

// For the parts of files that are opened elsewhere.
const struct companion_finder *search_companion_finder(struct search *search);
// The file that describes `part` best, which may be `part` itself.
struct part *search_debug_part(struct search *search, struct part *part);

// Checks every part that was opened. Those that have turned out damaged are passed over from now on.
// True if there was one: what earlier answers led to cannot be believed then.
bool search_discard_damaged(struct search *search);
// What the user should hear of whatever the outcome, such as a damaged entry in the store.
const str_list *search_warnings(const struct search *search);
