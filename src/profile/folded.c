#include "profile/folded.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/text.h"
#include "profile/sample.h"

struct folded_stack {
    struct str text;
    int64_t value;
};

// flamegraph.pl takes a number before the value for the first column of a differential graph.
static void join_last_number(char *name, size_t size) {
    while (size && (isdigit((unsigned char)name[size - 1]) || name[size - 1] == '.'))
        size--;
    if (size && name[size - 1] == ' ')
        name[size - 1] = '_';
}

static void append_name(struct buffer *out, struct str name) {
    size_t start = out->size;
    text_append_printable(out, name);
    for (size_t i = start; i < out->size; i++)
        if (out->data[i] == ';')
            out->data[i] = ':';
    join_last_number(out->data + start, out->size - start);
}

static void append_blank_frame(const struct profile *profile, const struct location *location, struct buffer *out) {
    struct str binary = {0};
    if (location->mapping != NO_MAPPING)
        binary = path_base_name(profile->mappings.items[location->mapping].filename);
    if (!binary.size) {
        buffer_format(out, "0x%" PRIx64, location->address);
        return;
    }
    bool has_brackets = *binary.data == '[';
    buffer_append_str(out, has_brackets ? STR("") : STR("["));
    append_name(out, binary);
    buffer_append_str(out, has_brackets ? STR("") : STR("]"));
}

// Each frame is followed by ';'.
static void append_location(const struct profile *profile, const struct location *location, struct buffer *out) {
    for (uint32_t count = location->line_count ? location->line_count : 1; count; count--) {
        struct str name = {0};
        if (location->line_count) {
            const struct line *line = &profile->lines.items[location->first_line + count - 1];
            const struct function *function = &profile->functions.items[line->function];
            name = profile_string(profile, function->name);
            name = name.size ? name : profile_string(profile, function->system_name);
        }
        if (name.size)
            append_name(out, name);
        else
            append_blank_frame(profile, location, out);
        buffer_append_byte(out, ';');
    }
}

// The text of each location that a stack holds.
static struct str *label_locations(const struct profile *profile, struct arena *arena) {
    struct str *labels = arena_alloc(arena, profile->locations.count, sizeof *labels);
    struct buffer text = {0};
    for (size_t i = 0; i < profile->locations.count; i++) {
        if (!profile->uses[i].is_used)
            continue;
        text.size = 0;
        append_location(profile, &profile->locations.items[i], &text);
        labels[i] = str_copy(arena, buffer_view(&text));
    }
    buffer_deinit(&text);
    return labels;
}

static struct str fold_stack(const struct profile *profile, const struct str *labels, const struct sample *sample,
                             struct buffer *scratch) {
    scratch->size = 0;
    for (size_t count = sample->location_ids.count; count; count--)
        buffer_append_str(scratch, labels[profile_location_index(profile, sample->location_ids.items[count - 1])]);
    return scratch->size ? str_take(buffer_view(scratch), scratch->size - 1) : STR("[no stack]");
}

static int compare_stacks(const void *a, const void *b) {
    return str_compare(((const struct folded_stack *)a)->text, ((const struct folded_stack *)b)->text);
}

void folded_encode(const struct profile *profile, struct buffer *out) {
    struct string_pool texts = {0};
    VEC(struct folded_stack) stacks = {0};  // Item n belongs to text n + 1.
    const struct str *labels = label_locations(profile, &texts.arena);
    size_t column = profile_default_column(profile);
    struct buffer scratch = {0};
    struct sample sample = {0};
    for (struct cursor samples = sample_cursor(profile); sample_read(&samples, &sample);) {
        uint32_t number = string_pool_add(&texts, fold_stack(profile, labels, &sample, &scratch));
        if (number - 1 >= stacks.count)
            vec_push(&stacks, (struct folded_stack){string_pool_get(&texts, number), 0});
        struct folded_stack *stack = &stacks.items[number - 1];
        stack->value = sample_value_add(stack->value, sample.values.items[column]);
    }
    vec_sort(&stacks, compare_stacks);
    vec_for (stack, &stacks) {
        if (!stack->value)
            continue;
        buffer_append_str(out, stack->text);
        buffer_format(out, " %" PRId64 "\n", stack->value);
    }
    sample_deinit(&sample);
    buffer_deinit(&scratch);
    vec_deinit(&stacks);
    string_pool_deinit(&texts);
}
