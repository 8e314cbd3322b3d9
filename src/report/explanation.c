// What `psym explain` prints: a table of the mappings that have samples, and then the story of each.
#include <inttypes.h>

#include "base/text.h"
#include "report/words.h"

enum { WIDEST_TITLE = 40 };
static const char BOLD[] = "1", RED[] = "31", GREEN[] = "32", YELLOW[] = "33";

struct page {
    struct buffer *out;
    bool has_colour;
    struct buffer text;  // The piece that is being put together.
};

// Moves the piece to the page, in a colour unless that is NULL.
static void put(struct page *page, const char *colour) {
    if (colour && page->has_colour)
        buffer_format(page->out, "\033[%sm", colour);
    text_append_printable(page->out, buffer_view(&page->text));
    if (colour && page->has_colour)
        buffer_format(page->out, "\033[0m");
    page->text.size = 0;
}

static void put_row(struct page *page, const char *label, const char *colour) {
    buffer_format(page->out, "  %-10s ", label);
    put(page, colour);
    buffer_append_byte(page->out, '\n');
}

static const char *colour_of(const struct outcome *outcome) {
    if (!tally_blank(&outcome->tally).locations)
        return GREEN;
    return outcome->tally.by_reason[REASON_NONE].locations ? YELLOW : RED;
}

static const char *result_of(const struct outcome *outcome) {
    enum blank_reason reason = tally_main_reason(&outcome->tally);
    if (outcome->file.size)
        return outcome->confidence;
    if (!tally_counted(&outcome->tally).locations)
        reason = REASON_NOT_CODE;
    return reason == REASON_NONE ? "named already" : words_for_reason(reason, outcome).name;
}

static void write_table(const struct report *report, struct page *page) {
    size_t width = sizeof "mapping";
    vec_for (outcome, &report->outcomes)
        if (outcome_title(outcome).size > width)
            width = str_take(outcome_title(outcome), WIDEST_TITLE).size;
    buffer_format(&page->text, "%-*s  %7s  %7s  %s", (int)width, "mapping", "frames", "named", "result");
    put(page, BOLD);
    buffer_append_byte(page->out, '\n');
    vec_for (outcome, &report->outcomes) {
        struct share counted = tally_counted(&outcome->tally);
        buffer_format(&page->text, "%-*.*s  %6.1f%%  %6.1f%%  ", (int)width,
                      STR_ARG(str_take(outcome_title(outcome), width)),
                      rounded_percent(percent_of(counted, tally_counted(&report->tally), 0)),
                      rounded_percent(percent_of(outcome->tally.by_reason[REASON_NONE], counted, 0)));
        put(page, NULL);
        buffer_format(&page->text, "%s", result_of(outcome));
        put(page, colour_of(outcome));
        buffer_append_byte(page->out, '\n');
    }
}

static void write_recorded(const struct outcome *outcome, struct page *page) {
    const struct mapping *recorded = &outcome->recorded;
    if (recorded->id)
        buffer_format(&page->text, "0x%" PRIx64 "-0x%" PRIx64 " at offset 0x%" PRIx64 ", %s, %s%s", recorded->start,
                      recorded->limit, recorded->offset, recorded->filename.size ? recorded->filename.data : "no name",
                      recorded->build_id.size ? "build ID " : "no build ID", recorded->build_id.data);
    else
        buffer_format(&page->text, "no mapping");
    put_row(page, "recorded", NULL);
    vec_for (name, &outcome->rules) {
        buffer_append_str(&page->text, *name);
        for (const struct mapping_rule *rule = mapping_rules; rule < mapping_rules + mapping_rule_count; rule++)
            if (rule->name == name->data)
                buffer_format(&page->text, ": %s (%s)", rule->effect, rule->evidence);
        put_row(page, "rule", NULL);
    }
}

static void write_files(const struct outcome *outcome, struct page *page) {
    vec_for (candidate, &outcome->candidates) {
        buffer_append_str(&page->text, candidate->path);
        if (candidate->is_chosen)
            buffer_format(&page->text, ", found by %s", outcome->found_by);
        put_row(page, candidate->is_chosen ? "uses" : "not used", candidate->is_chosen ? GREEN : NULL);
        buffer_append_str(&page->text, candidate->result);
        put_row(page, "", NULL);
    }
    const struct str notes[] = {outcome->debug_file, outcome->problem,
                                outcome->candidates.count ? STR("") : outcome->detail};
    for (size_t i = 0; i < COUNT_OF(notes); i++) {
        buffer_append_str(&page->text, notes[i]);
        if (notes[i].size)
            put_row(page, i ? "problem" : "debug file", i ? YELLOW : NULL);
    }
}

static void write_story(const struct outcome *outcome, struct page *page) {
    buffer_append_byte(page->out, '\n');
    buffer_append_str(&page->text, outcome_title(outcome));
    put(page, BOLD);
    buffer_append_byte(page->out, '\n');
    write_recorded(outcome, page);
    write_files(outcome, page);
    for (enum blank_reason reason = REASON_NOT_CODE; reason < REASON_COUNT; reason++) {
        size_t count = outcome->tally.by_reason[reason].locations;
        if (!count)
            continue;
        struct reason_words words = words_for_reason(reason, outcome);
        buffer_format(&page->text, "%zu address%s: %s", count, count == 1 ? "" : "es", words.cause);
        put_row(page, "blank", colour_of(outcome));
        buffer_format(&page->text, "%s", words.remedy);
        put_row(page, "remedy", BOLD);
    }
}

void report_write_explanation(const struct report *report, bool has_colour, struct buffer *out) {
    struct page page = {out, has_colour};
    buffer_format(out, "%.1f%% of frames named\n\n", rounded_percent(tally_coverage(&report->tally)));
    write_table(report, &page);
    vec_for (outcome, &report->outcomes)
        write_story(outcome, &page);
    vec_for (warning, &report->warnings) {
        buffer_append_byte(out, '\n');
        buffer_append_str(&page.text, *warning);
        put_row(&page, "warning", YELLOW);
    }
    buffer_deinit(&page.text);
}
