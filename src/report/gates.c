// The conditions under which a CI job fails.
#include <fnmatch.h>

#include "report/words.h"

static void fail_gate(struct report *report, struct buffer *text) {
    vec_push(&report->failed_gates, report_keep(report, buffer_view(text)));
    buffer_deinit(text);
}

// Each profile has to pass, so that a good one cannot hide a bad one.
void report_check_coverage(struct report *report, double least_percent) {
    static const double rounding_error = 1e-9;
    vec_for (profile, &report->profiles) {
        if (profile->error.size || profile->coverage >= least_percent - rounding_error)
            continue;
        struct buffer text = {0};
        buffer_format(&text, "%s: coverage is %.4g%%, below --min-coverage %g", profile->path.data, profile->coverage,
                      least_percent);
        fail_gate(report, &text);
    }
}

// `path` ends in a NUL.
static bool matches(const char *glob, struct str path) {
    struct str name = path_base_name(path);
    return name.size && (fnmatch(glob, path.data, 0) == 0 || fnmatch(glob, name.data, 0) == 0);
}

void report_check_required(struct report *report, const char *glob) {
    struct buffer text = {0};
    bool has_match = false;
    vec_for (name, &report->binary_names.strings)
        has_match = has_match || matches(glob, *name);
    if (!has_match) {
        buffer_format(&text, "no binary matches --require %s", glob);
        fail_gate(report, &text);
    }
    vec_for (outcome, &report->outcomes) {
        if (!outcome->lacks_lines || !matches(glob, outcome->name))
            continue;
        buffer_format(&text, "%.*s got no source lines, which --require %s asks for", STR_ARG(outcome_title(outcome)),
                      glob);
        fail_gate(report, &text);
    }
}
