#include "profile/legacy/lines.h"

#include "base/text.h"

enum { QUOTED_BYTES = 60 };

struct lines lines_over(struct str text) {
    struct lines lines = {.rest = text_past_byte_order_mark(text), .line_end = text_line_end(text)};
    lines_next(&lines);
    return lines;
}

bool lines_next(struct lines *lines) {
    while (lines->rest.size) {
        lines->number++;
        lines->current = str_trim(str_split(&lines->rest, lines->line_end));
        if (lines->current.size && *lines->current.data != '#')
            return true;
    }
    lines->current = (struct str){0};
    return false;
}

// A log may put its own text before the heading.
bool lines_at_memory_map(const struct lines *lines) {
    static const char *const headings[] = {"MAPPED_LIBRARIES:", "--- Memory map: ---"};
    for (size_t i = 0; i < COUNT_OF(headings); i++) {
        struct str heading = str_from(headings[i]), line = lines->current;
        if (line.size >= heading.size && str_equal_ignoring_case(str_drop(line, line.size - heading.size), heading))
            return true;
    }
    return false;
}

bool lines_at_section_end(const struct lines *lines) {
    return !lines->current.size || str_starts_with(lines->current, STR("---")) || lines_at_memory_map(lines);
}

bool lines_read_memory_map(struct lines *lines, struct builder *builder) {
    while (!lines_at_memory_map(lines))
        if (!lines_next(lines))
            return false;
    builder_add_memory_map(builder, lines->rest);
    return true;
}

bool lines_read_body(struct lines *lines, struct profile *profile,
                     bool (*read_samples)(struct lines *, struct builder *, struct error *), struct error *err) {
    struct builder builder = {.profile = profile};
    bool sound = read_samples(lines, &builder, err);
    if (sound)
        lines_read_memory_map(lines, &builder);
    builder_deinit(&builder);
    return sound;
}

bool lines_scan_stack(struct str text, struct builder *builder) {
    if (!scan_literal(&text, STR("@")))
        return false;
    // glibc's printf spells a null pointer "(nil)".
    for (uint64_t address = 0; scan_hex(&text, &address) || scan_literal(&text, STR("(nil)")); address = 0)
        stack_push(&builder->sample, address);
    return !text.size;
}

bool lines_error(const struct lines *lines, const char *expected, struct error *err) {
    if (!lines->current.size)
        return error_set(err, "it is cut short: %s must follow line %zu", expected, lines->number);
    return error_set(err, "line %zu is not %s%s: \"%.*s%s\"", lines->number, expected,
                     lines->rest.size ? "" : ", and is the last, so the file may be cut short",
                     STR_ARG(str_take(lines->current, QUOTED_BYTES)), lines->current.size > QUOTED_BYTES ? "..." : "");
}
