// report/report.h: the one record of a run's outcome. The summary, `psym explain`, JSON and Markdown all print it.
// It copies what it keeps, and grows with the number of binaries and by little for each profile.
#pragma once

#include "resolve/resolve.h"

// Stack frames, weighted as coverage weighs them, and the locations behind them.
struct share {
    double weight;
    size_t locations;
};

struct tally {
    struct share by_reason[REASON_COUNT];  // REASON_NONE has the named ones.
    struct share with_lines;
};

// A file that was considered.
struct candidate {
    struct str path;
    bool is_chosen;
    struct str result;  // The reading and its evidence, or why it lost.
};

// What became of a binary, or of one of its mappings. Without a build ID, a name has one for each file that was used.
struct outcome {
    struct str name, build_id;  // As the output has them.
    struct mapping recorded;
    str_list rules;  // The names of the rules and repairs that fired.
    VEC(struct candidate) candidates;
    struct tally tally;
    bool lacks_lines;  // In some profile it has samples, and none got a source line.

    // Of the file that was used. `file` is empty if there is none.
    struct str file, file_id, debug_file, evidence;
    const char *found_by, *confidence, *reading;
    bool has_all_symbols;
    struct str problem;  // What could not be read of it.

    struct str detail;  // Why the likeliest file was not used.
};

struct profile_outcome {
    struct str path, output;
    struct str error;  // Empty unless it failed.
    double coverage;
    str_list repairs;  // psym's comments.
};

// Zeroed at first, but for `by_mapping`.
struct report {
    bool by_mapping;  // Keep an outcome for each mapping, not for each binary.
    VEC(struct profile_outcome) profiles;
    VEC(struct outcome) outcomes;  // Costliest first, once the report is finished.
    struct tally tally;
    str_list warnings, failed_gates;

    struct string_pool outcome_keys;
    struct string_pool binary_names;  // Of all mappings, also those without samples.
    struct string_pool texts;
};

// The next two concern the profile that was begun last.
void report_begin_profile(struct report *report, struct str path, struct str output);
void report_add_profile(struct report *report, const struct profile *profile, const struct placement *placement,
                        const struct resolver *resolver, const enum blank_reason *reasons);
void report_fail_profile(struct report *report, const struct error *err);
void report_add_warning(struct report *report, struct str text);
void report_finish(struct report *report);
void report_deinit(struct report *report);

// A copy that lives as long as the report, and ends in a NUL.
struct str report_keep(struct report *report, struct str text);

// What coverage counts: all but what is no code.
struct share tally_counted(const struct tally *tally);
struct share tally_blank(const struct tally *tally);
// The percentage of `whole` that `part` is. Of nothing, that is `if_empty`.
double percent_of(struct share part, struct share whole, double if_empty);
double tally_coverage(const struct tally *tally);
// The reason that costs most, or REASON_NONE.
enum blank_reason tally_main_reason(const struct tally *tally);

// gates.c: adds to `failed_gates`.
void report_check_coverage(struct report *report, double least_percent);
void report_check_required(struct report *report, const char *glob);

// unused.c: adds to `warnings`, about BINARY and --use.
void report_check_given_files(struct report *report, const struct placement_options *options);

// Each appends a finished report in one form.
void report_write_summary(const struct report *report, bool lists_all, struct buffer *out);
void report_write_explanation(const struct report *report, bool has_colour, struct buffer *out);
void report_write_json(const struct report *report, struct buffer *out);
void report_write_markdown(const struct report *report, struct buffer *out);
