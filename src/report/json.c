// The report for programs. docs/ci.md documents its shape; a change that breaks readers raises the version.
#include <json.h>
#include <stdio.h>

#include "base/text.h"
#include "report/words.h"

enum { REPORT_VERSION = 1 };

// json-c passes invalid UTF-8 through, so text is made printable first. Empty text is null.
static json_object *text_of(struct str text) {
    struct buffer printable = {0};
    text_append_printable(&printable, text);
    json_object *value = text.size ? json_object_new_string_len(printable.data, (int)printable.size) : NULL;
    buffer_deinit(&printable);
    return value;
}

static json_object *percentage(double percent) {
    char digits[32];
    snprintf(digits, sizeof digits, "%.4f", percent);
    return json_object_new_double_s(percent, digits);
}

static json_object *add_array(json_object *parent, const char *key) {
    json_object *array = json_object_new_array();
    json_object_object_add(parent, key, array);
    return array;
}

static json_object *add_item(json_object *array) {
    json_object *item = json_object_new_object();
    json_object_array_add(array, item);
    return item;
}

static void add_texts(json_object *parent, const char *key, const str_list *texts) {
    json_object *array = add_array(parent, key);
    vec_for (text, texts)
        json_object_array_add(array, text_of(*text));
}

static void add_blank_frames(json_object *binary, const struct outcome *outcome, struct share all) {
    json_object *array = add_array(binary, "blank");
    for (enum blank_reason reason = REASON_NOT_CODE; reason < REASON_COUNT; reason++) {
        struct share share = outcome->tally.by_reason[reason];
        if (!share.locations)
            continue;
        struct reason_words words = words_for_reason(reason, outcome);
        json_object *item = add_item(array);
        json_object_object_add(item, "reason", json_object_new_string(words.name));
        json_object_object_add(item, "share", percentage(reason == REASON_NOT_CODE ? 0 : percent_of(share, all, 0)));
        json_object_object_add(item, "addresses", json_object_new_uint64(share.locations));
        json_object_object_add(item, "cause", json_object_new_string(words.cause));
        json_object_object_add(item, "remedy", json_object_new_string(words.remedy));
    }
}

static void add_binary(json_object *binary, const struct outcome *outcome, struct share all) {
    const struct {
        const char *key;
        struct str text;
    } texts[] = {{"name", outcome->name},
                 {"build_id", outcome->build_id},
                 {"file", outcome->file},
                 {"debug_file", outcome->debug_file},
                 {"found_by", str_from(outcome->found_by)},
                 {"confidence", str_from(outcome->confidence)},
                 {"reading", str_from(outcome->reading)},
                 {"evidence", outcome->evidence},
                 {"problem", outcome->problem},
                 {"detail", outcome->detail}};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        json_object_object_add(binary, texts[i].key, text_of(texts[i].text));
    json_object_object_add(binary, "share", percentage(percent_of(tally_counted(&outcome->tally), all, 0)));
    json_object_object_add(binary, "coverage", percentage(tally_coverage(&outcome->tally)));
    json_object_object_add(binary, "has_lines", json_object_new_boolean(outcome->tally.with_lines.locations > 0));
    add_texts(binary, "rules", &outcome->rules);
    add_blank_frames(binary, outcome, all);
    json_object *candidates = add_array(binary, "candidates");
    vec_for (candidate, &outcome->candidates) {
        json_object *item = add_item(candidates);
        json_object_object_add(item, "file", text_of(candidate->path));
        json_object_object_add(item, "used", json_object_new_boolean(candidate->is_chosen));
        json_object_object_add(item, "result", text_of(candidate->result));
    }
}

void report_write_json(const struct report *report, struct buffer *out) {
    json_object *root = json_object_new_object();
    json_object_object_add(root, "version", json_object_new_int(REPORT_VERSION));
    json_object_object_add(root, "coverage", percentage(tally_coverage(&report->tally)));
    add_texts(root, "failed_gates", &report->failed_gates);
    add_texts(root, "warnings", &report->warnings);
    json_object *profiles = add_array(root, "profiles"), *binaries = add_array(root, "binaries");
    vec_for (profile, &report->profiles) {
        json_object *item = add_item(profiles);
        json_object_object_add(item, "path", text_of(profile->path));
        json_object_object_add(item, "output", text_of(profile->output));
        json_object_object_add(item, "error", text_of(profile->error));
        json_object_object_add(item, "coverage", profile->error.size ? NULL : percentage(profile->coverage));
        add_texts(item, "repairs", &profile->repairs);
    }
    vec_for (outcome, &report->outcomes)
        add_binary(add_item(binaries), outcome, tally_counted(&report->tally));
    int style = JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE;
    buffer_append_str(out, str_from(json_object_to_json_string_ext(root, style)));
    buffer_append_byte(out, '\n');
    json_object_put(root);
}
