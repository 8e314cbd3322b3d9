// The report for a CI job's summary page.
#include "base/text.h"
#include "report/words.h"

enum { MOST_ROWS = 50 };  // A job summary is for a glance, and GitHub drops one that is over 1 MiB.

// Text from an input goes in a code span, where nothing is markup, a link or a mention. What could end the span or
// its table cell, or is markup to a laxer renderer, is spelled as \xNN.
static void append_code(struct buffer *out, struct str text) {
    struct buffer printable = {0};
    text_append_printable(&printable, text);
    buffer_append_str(out, text.size ? STR("`") : STR(""));
    for (size_t i = 0; i < printable.size; i++) {
        char byte = printable.data[i];
        bool starts_link = byte == '(' && i && printable.data[i - 1] == ']';
        if (strchr("`|<>", byte) || starts_link)
            buffer_format(out, "\\x%02x", byte);
        else
            buffer_append_byte(out, (uint8_t)byte);
    }
    buffer_append_str(out, text.size ? STR("`") : STR(""));
    buffer_deinit(&printable);
}

static void append_list(struct buffer *out, const char *heading, const str_list *items) {
    if (items->count)
        buffer_format(out, "\n### %s\n\n", heading);
    for (size_t i = 0; i < items->count && i < MOST_ROWS; i++) {
        buffer_append_str(out, STR("- "));
        append_code(out, items->items[i]);
        buffer_append_byte(out, '\n');
    }
    if (items->count > MOST_ROWS)
        buffer_format(out, "- and %zu more\n", items->count - MOST_ROWS);
}

static void append_binary(struct buffer *out, const struct outcome *outcome, struct share all) {
    buffer_append_str(out, STR("| "));
    append_code(out, outcome_title(outcome));
    buffer_format(out, " | %.1f%% | %.1f%% | ", rounded_percent(percent_of(tally_counted(&outcome->tally), all, 0)),
                  rounded_percent(tally_coverage(&outcome->tally)));
    append_code(out, outcome->file);
    buffer_append_str(out, STR(" | "));
    if (outcome->file.size)
        buffer_format(out, "%s: %s", outcome->confidence, outcome->evidence.data);
    buffer_append_str(out, STR(" | "));
    enum blank_reason reason = tally_main_reason(&outcome->tally);
    struct reason_words words = words_for_reason(reason, outcome);
    buffer_format(out, "%s ", words.cause);
    append_code(out, outcome->detail.size ? outcome->detail : outcome->problem);
    buffer_format(out, " | %s |\n", words.remedy);
}

static void append_profiles(struct buffer *out, const struct report *report) {
    struct string_pool errors = {0}, repairs = {0};
    vec_for (profile, &report->profiles) {
        string_pool_borrow(&errors, profile->error);
        vec_for (repair, &profile->repairs)
            string_pool_borrow(&repairs, *repair);
    }
    append_list(out, "Profiles that failed", &errors.strings);
    append_list(out, "Repairs", &repairs.strings);
    string_pool_deinit(&errors);
    string_pool_deinit(&repairs);
}

void report_write_markdown(const struct report *report, struct buffer *out) {
    buffer_format(out, "## psym: coverage %.1f%% in %zu profile%s\n", rounded_percent(tally_coverage(&report->tally)),
                  report->profiles.count, report->profiles.count == 1 ? "" : "s");
    append_list(out, "Failed gates", &report->failed_gates);
    if (report->outcomes.count)
        buffer_append_str(out, STR("\n| Binary | Frames | Named | Source | Evidence | Blank frames | Remedy |\n"
                                   "|---|--:|--:|---|---|---|---|\n"));
    for (size_t i = 0; i < report->outcomes.count && i < MOST_ROWS; i++)
        if (tally_counted(&report->outcomes.items[i].tally).locations)
            append_binary(out, &report->outcomes.items[i], tally_counted(&report->tally));
    if (report->outcomes.count > MOST_ROWS)
        buffer_format(out, "\nThe JSON report lists %zu more binaries.\n", report->outcomes.count - MOST_ROWS);
    append_profiles(out, report);
    append_list(out, "Warnings", &report->warnings);
}
