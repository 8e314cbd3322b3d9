#include "store/prune_options.h"

#include <ctype.h>

#include "base/compress.h"
#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"

struct unit {
    const char *spellings;  // With commas between them.
    double worth;
};

static bool is_spelled(struct str text, const struct unit *unit) {
    for (struct str rest = str_from(unit->spellings); rest.size;)
        if (str_equal_ignoring_case(text, str_split(&rest, ',')))
            return true;
    return false;
}

static bool parse_quantity(struct str text, const struct unit *units, size_t count, uint64_t *out) {
    text = str_trim(text);
    size_t size = 0;
    while (size < text.size && (isdigit((unsigned char)text.data[size]) || text.data[size] == '.'))
        size++;
    char digits[32] = "", *end = NULL;
    if (!size || size >= sizeof digits)
        return false;
    double number = strtod(memcpy(digits, text.data, size), &end);
    for (const struct unit *unit = units; unit < units + count && !*end; unit++) {
        if (is_spelled(str_trim(str_drop(text, size)), unit) && number * unit->worth < 0x1p63) {
            *out = (uint64_t)(number * unit->worth);
            return true;
        }
    }
    return false;
}

// "m" is left out: someone who means months and gets minutes loses the store.
bool prune_parse_age(struct str text, uint64_t *seconds, struct error *err) {
    static const struct unit units[] = {{"s,sec,second,seconds", 1}, {"min,minute,minutes", 60},
                                        {"h,hour,hours", 3600},      {"d,day,days", 86400},
                                        {"w,week,weeks", 7 * 86400}, {"y,year,years", 365 * 86400}};
    return parse_quantity(text, units, COUNT_OF(units), seconds) ||
           error_set(err, "'%.*s' is no age: give a number and one of s, min, h, d, w or y, as in 90d", STR_ARG(text));
}

bool prune_parse_size(struct str text, uint64_t *bytes, struct error *err) {
    static const struct unit units[] = {{",B", 1},         {"K,KiB", 0x1p10}, {"M,MiB", 0x1p20},
                                        {"G,GiB", 0x1p30}, {"T,TiB", 0x1p40}, {"KB", 1e3},
                                        {"MB", 1e6},       {"GB", 1e9},       {"TB", 1e12}};
    return parse_quantity(text, units, COUNT_OF(units), bytes) ||
           error_set(err, "'%.*s' is no size: give bytes, or a number and one of K, M, G or T, as in 20G",
                     STR_ARG(text));
}

static void add_first_words(struct str text, struct arena *arena, str_list *ids) {
    for (text = str_copy(arena, text); text.size;) {
        size_t line_size = strcspn(text.data, "\r\n");
        struct str line = str_take(text, line_size);
        text = str_drop(text, line_size + 1);
        line = text_past_byte_order_mark(line);
        line = str_trim(line);
        struct str word = line.size ? str_take(line, strcspn(line.data, " \t#")) : line;
        if (word.size && !str_equal(word, STR("ID")))
            vec_push(ids, word);
    }
}

bool prune_read_ids(const char *path, struct arena *arena, str_list *ids, struct error *err) {
    struct buffer raw = {0}, unpacked = {0};
    bool is_read = file_read(path, LIMIT_PROFILE_BYTES, &raw, err);
    struct str text = buffer_view(&raw);
    if (is_read && compression_of(text) != COMPRESSION_NONE) {
        is_read = decompress(compression_of(text), text, LIMIT_PROFILE_BYTES, &unpacked, err) ||
                  error_prefix(err, "%s", path);
        text = buffer_view(&unpacked);
    }
    if (is_read && text.size && memchr(text.data, 0, text.size))
        is_read = error_set(err, "%s: not UTF-8 text; it may be UTF-16", path);
    if (is_read)
        add_first_words(text, arena, ids);
    buffer_deinit(&unpacked);
    buffer_deinit(&raw);
    return is_read;
}
