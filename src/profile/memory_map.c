#include "profile/memory_map.h"

#include <ctype.h>

#include "base/limits.h"
#include "base/span.h"
#include "base/text.h"
#include "profile/scan.h"

enum {
    SHORTEST_BUILD_ID = 8,       // Hex digits. A shorter last word is taken for a part of the path.
    EXPANSION_BYTES = 64 << 20,  // What all uses of variables may add to one map.
};

struct map_line {
    struct mapping mapping;
    bool is_executable;
};

struct variables {
    struct string_pool names;
    str_list values;  // Item n belongs to name n + 1.
    size_t bytes_added;
};

// glog starts each line with text that ends in "FILE:LINE] ".
static struct str without_log_prefix(struct str line) {
    struct str rest = line, prefix = str_split(&rest, ']');
    size_t digits_start = prefix.size;
    while (digits_start && isdigit((unsigned char)prefix.data[digits_start - 1]))
        digits_start--;
    bool is_prefix = digits_start && digits_start < prefix.size && prefix.data[digits_start - 1] == ':' &&
                     !str_contains(prefix, STR("[")) && rest.size && scan_is_blank(*rest.data);
    return is_prefix ? rest : line;
}

// A line that states no permissions is taken for code.
static bool scan_is_executable(struct str *rest) {
    struct str after = *rest, word = scan_word(&after);
    bool is_executable = false;
    for (size_t i = 0; i < word.size; i++) {
        int letter = tolower((unsigned char)word.data[i]);
        if (!letter || !strchr("-rwxps", letter))
            return true;
        is_executable |= letter == 'x';
    }
    if (word.size < 3 || word.size > 4)
        return true;
    *rest = after;
    return is_executable;
}

static bool parse_kernel_form(struct str rest, struct mapping *out) {
    uint64_t offset = 0, number;
    struct str after_offset = rest;
    if (scan_hex(&after_offset, &number) && !str_starts_with(after_offset, STR(":"))) {
        offset = number;
        rest = after_offset;
    }
    if (!scan_hex(&rest, &number) || !scan_literal(&rest, STR(":")) || !scan_hex(&rest, &number) ||
        !str_parse_decimal(scan_word(&rest), &number))
        return false;
    out->offset = offset;
    out->inode = number;
    out->filename = str_trim(rest);
    return true;
}

static struct str split_last_word(struct str *text) {
    size_t start = text->size;
    while (start && !scan_is_blank(text->data[start - 1]))
        start--;
    struct str word = str_drop(*text, start);
    *text = str_trim(str_take(*text, start));
    return word;
}

static bool is_hex(struct str word) {
    for (size_t i = 0; i < word.size; i++)
        if (!isxdigit((unsigned char)word.data[i]))
            return false;
    return true;
}

// The path may hold spaces, so what follows it is taken from the right.
static void parse_brief_form(struct str rest, struct mapping *out) {
    out->filename = rest = str_trim(rest);
    struct str word = split_last_word(&rest);
    if (rest.size && is_hex(word) && (word.size >= SHORTEST_BUILD_ID || str_ends_with(rest, STR(")")))) {
        out->build_id = word;
        out->filename = rest;
        word = split_last_word(&rest);
    }
    if (str_trim_prefix(&word, STR("(@")) && str_trim_suffix(&word, STR(")")) && str_parse_hex(word, &out->offset))
        out->filename = rest;
}

static bool parse_line(struct str rest, struct map_line *out) {
    *out = (struct map_line){0};
    if (!scan_hex(&rest, &out->mapping.start))
        return false;
    scan_literal(&rest, STR("-"));
    if (!scan_hex(&rest, &out->mapping.limit) || out->mapping.limit <= out->mapping.start)
        return false;
    str_trim_prefix(&rest, STR(":"));
    if (rest.size && !scan_is_blank(*rest.data))
        return false;
    out->is_executable = scan_is_executable(&rest);
    if (!parse_kernel_form(rest, &out->mapping))
        parse_brief_form(rest, &out->mapping);
    return true;
}

static void define_variable(struct variables *variables, struct str line) {
    struct str name = scan_name(&line);
    if (!name.size || !scan_literal(&line, STR("=")) || variables->values.count >= LIMIT_MEMORY_MAP_LINES)
        return;
    uint32_t number = string_pool_borrow(&variables->names, name);
    if (number > variables->values.count)
        vec_push(&variables->values, (struct str){0});
    variables->values.items[number - 1] = str_trim(line);
}

static void expand_variables(struct variables *variables, struct str path, struct buffer *out) {
    while (path.size) {
        size_t dollar = str_find(path, STR("$"));
        buffer_append_str(out, str_take(path, dollar));
        struct str use = str_drop(path, dollar);
        path = str_drop(use, 1);
        uint32_t number = string_pool_find(&variables->names, scan_name(&path));
        struct str value = str_take(use, use.size - path.size);
        if (number && number <= variables->values.count && variables->bytes_added < EXPANSION_BYTES) {
            value = variables->values.items[number - 1];
            variables->bytes_added += value.size;
        }
        buffer_append_str(out, value);
    }
}

static bool names_a_file(struct str path) {
    return path.size && *path.data != '[';
}

void memory_map_read(struct str text, struct profile *profile) {
    VEC(struct map_line) lines = {0};
    struct variables variables = {0};
    struct string_pool files_with_code = {0};
    struct buffer path = {0};
    char line_end = text_line_end(text);
    for (text = text_past_byte_order_mark(text); text.size && lines.count < LIMIT_MEMORY_MAP_LINES;) {
        struct str source = without_log_prefix(str_trim(str_split(&text, line_end)));
        struct map_line line;
        if (!parse_line(source, &line)) {
            define_variable(&variables, source);
            continue;
        }
        path.size = 0;
        expand_variables(&variables, line.mapping.filename, &path);
        line.mapping.filename = str_copy(&profile->arena, buffer_view(&path));
        line.mapping.build_id = str_copy(&profile->arena, line.mapping.build_id);
        if (line.is_executable)
            string_pool_borrow(&files_with_code, line.mapping.filename);
        vec_push(&lines, line);
    }
    vec_for (line, &lines) {
        struct str name = line->mapping.filename;
        if (line->is_executable || (names_a_file(name) && string_pool_find(&files_with_code, name) == HASH_MAP_ABSENT))
            profile_add_mapping(profile, line->mapping);
    }
    buffer_deinit(&path);
    string_pool_deinit(&files_with_code);
    string_pool_deinit(&variables.names);
    vec_deinit(&variables.values);
    vec_deinit(&lines);
}

void memory_map_assign_locations(struct profile *profile) {
    span_list ranges = {0};
    for (size_t i = 0; i < profile->mappings.count; i++)
        vec_push(&ranges, (struct span){profile->mappings.items[i].start, profile->mappings.items[i].limit, i});
    span_list_flatten(&ranges);
    vec_for (location, &profile->locations) {
        const struct span *range = spans_find(spans_of(&ranges), location->address);
        location->mapping = range ? (uint32_t)range->value : NO_MAPPING;
    }
    vec_deinit(&ranges);
}
