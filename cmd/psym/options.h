// cmd/psym/options.h: the one table of options, from which parsing, --help, the man page and completions come.
#pragma once

#include "lookup.h"
#include "store/removal.h"

enum exit_status { EXIT_WRITTEN, EXIT_FAILED, EXIT_USAGE, EXIT_GATE };

// Bits, for the commands that take an option.
enum command {
    COMMAND_SYMBOLIZE = 1,
    COMMAND_EXPLAIN = 2,
    COMMAND_LOOKUP = 4,
    COMMAND_STORE = 8,
};

// What the command line and the environment say.
struct settings {
    enum command command;
    str_list arguments;  // The words that are no options. Each ends in a NUL.
    struct symbolize_options job;
    struct lookup_target lookup;
    const char *output, *output_directory, *report, *store;
    bool report_is_markdown;
    double min_coverage;
    str_list required;
    struct prune_limits limits;
    str_list keep, keep_files;
    bool as_json, is_dry_run;
    bool quiet, wants_help, wants_version;
    struct arena arena;
};

struct option_row {
    const char *name;   // Written with one dash or two.
    char letter;        // A short name, or 0.
    const char *value;  // What its value stands for, such as "FILE" or "json|markdown". NULL if it takes none.
    unsigned commands;
    const char *group;  // The heading in --help that it starts, or NULL.
    const char *help;
    // False if the value is no good; `err` may say why.
    bool (*apply)(struct settings *settings, const char *value, struct error *err);
};

extern const struct option_row option_table[];
extern const size_t option_count;

// False on wrong usage. The caller deinits `out` either way.
bool settings_parse(int argc, char **argv, struct settings *out, struct error *err);
void settings_deinit(struct settings *settings);
