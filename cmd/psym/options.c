// The table of options, and what each does to the settings.
#include "options.h"

#include "base/text.h"
#include "base/workers.h"
#include "store/prune_options.h"
#include "store/store.h"

#define OPTION(name)                                                                       \
    static bool name(struct settings *settings, __attribute__((unused)) const char *value, \
                     __attribute__((unused)) struct error *err)

// An option that only stores its value, or only sets a flag.
#define STORES(name, field, stored) \
    OPTION(name) {                  \
        settings->field = (stored); \
        return true;                \
    }

STORES(set_output, output, value)
STORES(set_output_directory, output_directory, value)
STORES(set_prune, job.prune, true)
STORES(set_no_default_paths, job.search.default_paths, false)
STORES(set_store, store, value)
STORES(set_debuginfod, job.search.debuginfod, true)
STORES(set_require_build_id, job.placement.require_build_id, true)
STORES(set_force, job.resolve.force, true)
STORES(set_symbols_only, job.resolve.symbols_only, true)
STORES(set_report, report, value)
STORES(set_maps, lookup.maps, value)
STORES(set_file_offsets, lookup.has_file_offsets, true)
STORES(set_main_build_id, job.main_build_id, value)
STORES(set_all_frames, job.all_frames, true)
STORES(set_json, as_json, true)
STORES(set_dry_run, is_dry_run, true)
STORES(set_verbose, job.search.verbose, true)
STORES(set_quiet, quiet, true)
STORES(set_help, wants_help, true)
STORES(set_version, wants_version, true)

static const char demangle_modes[] = "default|templates|full|none";

// The place of `word` among choices such as "pprof|folded", or -1.
static int choice_of(struct str word, const char *choices) {
    struct str rest = str_from(choices);
    for (int place = 0; rest.size; place++)
        if (str_equal_ignoring_case(word, str_split(&rest, '|')))
            return place;
    return -1;
}

OPTION(set_format) {
    int place = choice_of(str_from(value), "pprof|folded");
    settings->job.format = place == 1 ? OUTPUT_FOLDED : OUTPUT_PPROF;
    return place >= 0;
}

OPTION(set_report_format) {
    int place = choice_of(str_from(value), "json|markdown");
    settings->report_is_markdown = place == 1;
    return place >= 0;
}

OPTION(set_demangle) {
    int place = choice_of(str_from(value), demangle_modes);
    settings->job.resolve.demangle = place < 0 ? DEMANGLE_DEFAULT : (enum demangle_mode)place;
    return place >= 0;
}

OPTION(add_binary_paths) {
    for (struct str rest = str_from(value); rest.size;) {
        struct str path = str_copy(&settings->arena, str_split(&rest, ':'));
        struct stat status;
        if (path.size && stat(path.data, &status))
            return error_from_errno(err, path.data);
        if (path.size)
            vec_push(&settings->job.search.paths, path);
    }
    return true;
}

OPTION(set_sysroot) {
    struct stat status;
    if (stat(value, &status))
        return error_from_errno(err, value);
    struct str path = str_from(value);
    while (str_trim_suffix(&path, STR("/")))
        continue;
    settings->job.search.sysroot = str_copy(&settings->arena, path).data;
    return S_ISDIR(status.st_mode) || error_set(err, "%s: not a directory", value);
}

OPTION(add_use) {
    struct str file = str_from(value), name = str_split(&file, '=');
    struct stat status;
    if (!file.size)
        return false;
    vec_push(&settings->job.placement.uses, (struct use_option){name, file});
    return stat(file.data, &status) == 0 || store_find_by_id_text(NULL, file, &settings->arena, &(str_list){0}) ||
           error_from_errno(err, file.data);
}

OPTION(add_source_map) {
    struct str to = str_from(value), from = str_split(&to, '=');
    vec_push(&settings->job.resolve.source_maps, (struct source_map){from, to});
    return from.size && strchr(value, '=');
}

OPTION(set_min_coverage) {
    char *end;
    settings->min_coverage = strtod(value, &end);
    return end > value && (!*end || strcmp(end, "%") == 0) && settings->min_coverage >= 0 &&
           settings->min_coverage <= 100;
}

OPTION(add_required) {
    vec_push(&settings->required, str_from(value));
    return true;
}

OPTION(add_comment) {
    vec_push(&settings->job.comments, str_from(value));
    return true;
}

OPTION(set_load_address) {
    settings->lookup.has_load_address = true;
    return str_parse_hex(str_trim(str_from(value)), &settings->lookup.load_address);
}

OPTION(set_older_than) {
    return prune_parse_age(str_from(value), &settings->limits.seconds, err);
}

OPTION(set_max_size) {
    return prune_parse_size(str_from(value), &settings->limits.bytes, err);
}

// An empty list is refused: it is more likely an unset variable than a wish to keep nothing.
OPTION(add_keep) {
    size_t before = settings->keep.count;
    for (struct str rest = str_from(value); rest.size;) {
        struct str id = str_trim(str_split(&rest, ','));
        if (id.size)
            vec_push(&settings->keep, id);
    }
    return settings->keep.count > before;
}

OPTION(add_keep_file) {
    vec_push(&settings->keep_files, str_from(value));
    return true;
}

static bool set_workers(struct settings *settings, const char *value, struct error *err) {
    (void)settings, (void)err;
    uint64_t count;
    if (!str_parse_decimal(str_from(value), &count) || !count)
        return false;
    workers_set_count((size_t)count);
    return true;
}

// As in pprof, a mode of demangling other than the default implies force, and an unknown word is only a warning.
OPTION(set_symbolize) {
    struct symbolize_options *job = &settings->job;
    for (struct str rest = str_from(value); rest.size;) {
        struct str word = str_split(&rest, ':'), mode = word;
        bool names_mode = str_equal_ignoring_case(str_take(word, sizeof "demangle"), STR("demangle="));
        int place = choice_of(names_mode ? str_drop(mode, sizeof "demangle") : mode, demangle_modes);
        if (choice_of(word, "none|no") >= 0) {
            job->placement.disabled = true;
        } else if (place >= 0) {
            job->resolve.demangle = (enum demangle_mode)place;
            job->resolve.force |= place != DEMANGLE_DEFAULT;
        } else if (choice_of(word, "force|fastlocal") >= 0) {
            *(choice_of(word, "force") == 0 ? &job->resolve.force : &job->resolve.symbols_only) = true;
        } else if (word.size && choice_of(word, "local") < 0) {
            text_print_message("-symbolize: ignoring \"%.*s\"", STR_ARG(word));
        }
    }
    return true;
}

enum {
    MAIN = COMMAND_SYMBOLIZE,
    PROFILES = COMMAND_SYMBOLIZE | COMMAND_EXPLAIN,
    FRAMES = PROFILES | COMMAND_LOOKUP,
    ALL = FRAMES | COMMAND_STORE,
};

const struct option_row option_table[] = {
    {"output", 'o', "FILE", MAIN, "Output", "Write to FILE, or - for stdout", set_output},
    {"output-dir", 0, "DIR", MAIN, NULL, "Write each profile under DIR", set_output_directory},
    {"format", 0, "pprof|folded", MAIN, NULL, "Folded stacks suit flame graph tools", set_format},
    {"prune", 0, NULL, MAIN, NULL, "Apply the profile's drop_frames", set_prune},

    {"binary-path", 0, "PATHS", ALL, "Finding binaries", "Directories and files to search, between colons",
     add_binary_paths},
    {"no-default-paths", 0, NULL, ALL, NULL, "Look only where told", set_no_default_paths},
    {"sysroot", 0, "DIR", ALL, NULL, "Read recorded paths under DIR, an unpacked image", set_sysroot},
    {"store", 0, "DIR", ALL, NULL, "The store, in place of PSYM_STORE", set_store},
    {"debuginfod", 0, NULL, ALL, NULL, "Fetch what is missing from DEBUGINFOD_URLS", set_debuginfod},
    {"use", 0, "NAME=FILE", FRAMES, NULL, "Take FILE or a stored build ID for mappings of that name", add_use},
    {"require-build-id", 0, NULL, FRAMES, NULL, "Use a file only if it has the mapping's build ID",
     set_require_build_id},

    {"demangle", 0, demangle_modes, FRAMES, "Frames", "How much of a C++ or Rust name to show", set_demangle},
    {"force", 0, NULL, PROFILES, NULL, "Replace the frames that the profile has", set_force},
    {"symbols-only", 0, NULL, FRAMES, NULL, "Only function names, from symbol tables", set_symbols_only},
    {"source-map", 0, "OLD=NEW", FRAMES, NULL, "Rewrite the start of source paths", add_source_map},

    {"min-coverage", 0, "PERCENT", PROFILES, "CI", "Exit 3 if a lower share of frames has a name", set_min_coverage},
    {"require", 0, "GLOB", PROFILES, NULL, "Exit 3 unless the binaries that match got source lines", add_required},
    {"report", 0, "FILE", PROFILES, NULL, "Write the outcome to FILE", set_report},
    {"report-format", 0, "json|markdown", PROFILES, NULL, "The form of that report", set_report_format},

    {"maps", 0, "FILE", COMMAND_LOOKUP, "psym lookup", "A saved /proc/PID/maps, in place of BINARY", set_maps},
    {"load-address", 0, "ADDRESS", COMMAND_LOOKUP, NULL, "Where the start of BINARY was mapped", set_load_address},
    {"file-offsets", 0, NULL, COMMAND_LOOKUP, NULL, "The addresses are offsets in BINARY", set_file_offsets},

    {"json", 0, NULL, COMMAND_STORE, "psym store", "list: print JSON", set_json},
    {"older-than", 0, "AGE", COMMAND_STORE, NULL, "prune: remove what was added this long ago, such as 90d",
     set_older_than},
    {"max-size", 0, "SIZE", COMMAND_STORE, NULL, "prune: remove the oldest until the rest fit, such as 20G",
     set_max_size},
    {"keep", 0, "IDS", COMMAND_STORE, NULL, "prune: never remove these, between commas", add_keep},
    {"keep-from", 0, "FILE", COMMAND_STORE, NULL, "prune: nor those that FILE lists, one to a line", add_keep_file},
    {"dry-run", 0, NULL, COMMAND_STORE, NULL, "prune, remove: only print what would go", set_dry_run},

    {"symbolize", 0, "WORDS", PROFILES, "As in pprof", "local, fastlocal, force, none or demangle=MODE, between colons",
     set_symbolize},
    {"proto", 0, NULL, MAIN, NULL, "The same as --prune", set_prune},
    {"buildid", 0, "ID", PROFILES, NULL, "The build ID of the first mapping, if it has none", set_main_build_id},
    {"add_comment", 0, "TEXT", MAIN, NULL, "Add a comment to the profile", add_comment},
    {"all_frames", 0, NULL, MAIN, NULL, "Remove drop_frames and keep_frames", set_all_frames},

    {"jobs", 'j', "N", ALL, "General", "Workers; by default one for each CPU", set_workers},
    {"quiet", 'q', NULL, ALL, NULL, "Print only errors", set_quiet},
    {"verbose", 'v', NULL, ALL, NULL, "Print every path that is tried", set_verbose},
    {"help", 'h', NULL, ALL, NULL, "Print this help", set_help},
    {"version", 0, NULL, ALL, NULL, "Print the versions of psym and its libraries", set_version},
};
const size_t option_count = COUNT_OF(option_table);
