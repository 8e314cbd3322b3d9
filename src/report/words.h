// report/words.h: what psym says about its decisions. Tests compare the wording, which is part of the interface.
#pragma once

#include "report/report.h"

struct reason_words {
    const char *name;  // For machines, and the heading in docs/blank-frames.md.
    const char *cause, *remedy;
};

struct reason_words words_for_reason(enum blank_reason reason, const struct outcome *outcome);
const char *words_for_reading(enum reading_kind kind);
const char *words_for_match(const struct trial *trial);
// "verified" by the build ID, "supported" by evidence, or "unverified".
const char *words_for_confidence(const struct trial *trial);

// Such as "212 of 214 return addresses follow a call".
void describe_evidence(const struct trial *trial, struct buffer *out);
// Why a trial won or lost.
void describe_trial(const struct trial *trial, const struct region *region, struct str wanted_id, struct buffer *out);

// What an outcome goes by in a list. Never empty.
struct str outcome_title(const struct outcome *outcome);
// With one decimal, and never "0.0" or "100.0" for what is not quite that.
double rounded_percent(double percent);
