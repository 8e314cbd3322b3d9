// profile/legacy/lines.h: what the text formats share. They have a header, a line or two for each sample, and then
// perhaps a memory map. Blank lines, comments, line ends and the blanks around a line make no difference.
#pragma once

#include "profile/legacy/builder.h"
#include "profile/scan.h"

struct lines {
    struct str current;  // Trimmed. Empty only at the end.
    struct str rest;
    size_t number;
    char line_end;
};

// Starts at the first line that says something.
struct lines lines_over(struct str text);
// False at the end.
bool lines_next(struct lines *lines);

// Whether the current line announces the memory map.
bool lines_at_memory_map(const struct lines *lines);
// Whether the samples are over: at the end, at the memory map, or at another "---" heading.
bool lines_at_section_end(const struct lines *lines);
// Adds the memory map that the current line or a later one announces. False if there is none.
bool lines_read_memory_map(struct lines *lines, struct builder *builder);

// Has `read_samples` fill the profile through a builder, and then adds the memory map if there is one.
bool lines_read_body(struct lines *lines, struct profile *profile,
                     bool (*read_samples)(struct lines *, struct builder *, struct error *), struct error *err);

// Takes "@ ADDRESS..." to the end of `text`, as the stack of the builder's sample.
bool lines_scan_stack(struct str text, struct builder *builder);

// Says that the current line is not `expected`, or that the file is cut short if it ends there. Returns false.
bool lines_error(const struct lines *lines, const char *expected, struct error *err);
