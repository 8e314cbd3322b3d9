// The few lines on stderr with which a run ends.
#include "base/text.h"
#include "report/words.h"

enum { MOST_BINARIES = 6, MOST_NOTES = 4 };

// Empties `line`.
static void end_line(struct buffer *out, struct buffer *line) {
    buffer_append_str(out, STR("psym: "));
    text_append_printable(out, buffer_view(line));
    buffer_append_byte(out, '\n');
    line->size = 0;
}

static void write_coverage(const struct report *report, struct buffer *out, struct buffer *line) {
    size_t written = 0;
    vec_for (profile, &report->profiles)
        written += !profile->error.size;
    if (!written)
        return;
    buffer_format(line, "%.1f%% of frames named, %.1f%% with source lines",
                  rounded_percent(tally_coverage(&report->tally)),
                  rounded_percent(percent_of(report->tally.with_lines, tally_counted(&report->tally), 100)));
    if (report->profiles.count > 1)
        buffer_format(line, ", in %zu of %zu profiles", written, report->profiles.count);
    end_line(out, line);
}

static void write_blank(const struct report *report, const struct outcome *outcome, struct buffer *out,
                        struct buffer *line) {
    struct share blank = tally_blank(&outcome->tally);
    enum blank_reason reason = tally_main_reason(&outcome->tally);
    struct reason_words words = words_for_reason(reason, outcome);
    buffer_format(line, "%.*s: %.1f%% of frames blank (%zu address%s): %s", STR_ARG(outcome_title(outcome)),
                  rounded_percent(percent_of(blank, tally_counted(&report->tally), 0)), blank.locations,
                  blank.locations == 1 ? "" : "es", words.cause);
    if (reason == REASON_NOT_FOUND && outcome->build_id.size)
        buffer_format(line, " (build ID %s)", outcome->build_id.data);
    end_line(out, line);
    struct str detail = outcome->detail.size ? outcome->detail : outcome->problem;
    if (detail.size) {
        buffer_format(line, "  %s", detail.data);
        end_line(out, line);
    }
    buffer_format(line, "  remedy: %s", words.remedy);
    end_line(out, line);
}

// What the user should know of a binary that did get names.
static void write_notes(const struct outcome *outcome, struct buffer *out, struct buffer *line) {
    if (outcome->problem.size && (outcome->detail.size || !tally_blank(&outcome->tally).locations)) {
        buffer_format(line, "%.*s: %s", STR_ARG(outcome_title(outcome)), outcome->problem.data);
        end_line(out, line);
    }
    if (outcome->file.size && strcmp(outcome->confidence, "unverified") == 0) {
        buffer_format(line, "%.*s: used %s unverified: %s", STR_ARG(outcome_title(outcome)), outcome->file.data,
                      outcome->evidence.data);
        end_line(out, line);
    }
}

void report_write_summary(const struct report *report, bool lists_all, struct buffer *out) {
    struct buffer line = {0};
    vec_for (warning, &report->warnings) {
        buffer_append_str(&line, *warning);
        end_line(out, &line);
    }
    write_coverage(report, out, &line);
    size_t blank = 0, noted = 0;
    vec_for (outcome, &report->outcomes)
        if (tally_blank(&outcome->tally).locations && (blank++ < MOST_BINARIES || lists_all))
            write_blank(report, outcome, out, &line);
    vec_for (outcome, &report->outcomes) {
        size_t before = out->size;
        write_notes(outcome, out, &line);
        if (out->size > before && noted++ >= MOST_NOTES && !lists_all)
            out->size = before;
    }
    size_t hidden = (blank > MOST_BINARIES ? blank - MOST_BINARIES : 0) + (noted > MOST_NOTES ? noted - MOST_NOTES : 0);
    if (hidden && !lists_all) {
        buffer_format(&line, "and %zu more; -v or `psym explain` lists all", hidden);
        end_line(out, &line);
    }
    buffer_deinit(&line);
}
