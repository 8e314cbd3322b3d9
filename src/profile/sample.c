#include "profile/sample.h"

enum { SAMPLE_LOCATION_ID = 1, SAMPLE_VALUE = 2, SAMPLE_LABEL = 3 };
enum { LABEL_KEY = 1, LABEL_TEXT = 2, LABEL_NUMBER = 3, LABEL_UNIT = 4 };

bool wire_read_field(struct cursor *c, struct wire_field *out) {
    uint64_t tag = cursor_uleb(c);
    *out = (struct wire_field){.id = tag >> 3, .type = tag & 7};
    if (out->type == WIRE_VARINT)
        out->number = cursor_uleb(c);
    else if (out->type == WIRE_BYTES)
        out->bytes = cursor_counted(c);
    else if (out->type == WIRE_FIXED64 || out->type == WIRE_FIXED32)
        out->bytes = cursor_take(c, out->type == WIRE_FIXED64 ? 8 : 4);
    else
        cursor_fail(c);
    if (out->id == 0)
        cursor_fail(c);
    return !c->failed;
}

void sample_deinit(struct sample *sample) {
    vec_deinit(&sample->location_ids);
    vec_deinit(&sample->values);
    vec_deinit(&sample->labels);
}

// A repeated number may come alone or packed. `out` has room for one number more than the field has bytes.
static bool read_numbers(const struct wire_field *field, uint64_t *out, size_t *count) {
    size_t next = *count;
    if (field->type == WIRE_VARINT)
        out[next++] = field->number;
    struct cursor packed = cursor_over(field->bytes, false);
    while (cursor_left(&packed))
        out[next++] = cursor_uleb(&packed);
    *count = next;
    return !packed.failed && (field->type == WIRE_VARINT || field->type == WIRE_BYTES);
}

static bool read_label(struct str encoded, struct label *out) {
    uint64_t numbers[LABEL_UNIT + 1] = {0};
    struct cursor c = cursor_over(encoded, false);
    for (struct wire_field field; cursor_left(&c) && wire_read_field(&c, &field);) {
        if (field.id > LABEL_UNIT)
            continue;
        if (field.type != WIRE_VARINT)
            return false;
        numbers[field.id] = field.number;
    }
    *out = (struct label){.key = numbers[LABEL_KEY],
                          .text = numbers[LABEL_TEXT],
                          .number = (int64_t)numbers[LABEL_NUMBER],
                          .unit = numbers[LABEL_UNIT]};
    return !c.failed;
}

static bool read_sample_field(const struct wire_field *field, struct sample *out) {
    switch (field->id) {
    case SAMPLE_LOCATION_ID:
        vec_reserve(&out->location_ids, field->bytes.size + 1);
        return read_numbers(field, out->location_ids.items, &out->location_ids.count);
    case SAMPLE_VALUE:
        vec_reserve(&out->values, field->bytes.size + 1);
        return read_numbers(field, (uint64_t *)out->values.items, &out->values.count);
    case SAMPLE_LABEL:
        vec_push(&out->labels, (struct label){0});
        return field->type == WIRE_BYTES && read_label(field->bytes, vec_last(&out->labels));
    default:
        return true;
    }
}

bool sample_read(struct cursor *samples, struct sample *out) {
    struct wire_field field;
    if (!wire_read_field(samples, &field) || field.type != WIRE_BYTES)
        return false;
    out->location_ids.count = out->values.count = out->labels.count = 0;
    out->encoded = field.bytes;
    for (struct cursor c = cursor_over(out->encoded, false); cursor_left(&c);)
        if (!wire_read_field(&c, &field) || !read_sample_field(&field, out))
            return false;
    return true;
}

// Starts a field whose size is not known yet, and returns what end_field() needs.
static size_t begin_field(struct buffer *out, unsigned id) {
    buffer_append_uleb(out, id << 3 | WIRE_BYTES);
    return out->size;
}

// Puts the size before the payload.
static void end_field(struct buffer *out, size_t start) {
    size_t size = out->size - start;
    buffer_append_uleb(out, size);
    char prefix[10];
    size_t prefix_size = out->size - start - size;
    memcpy(prefix, out->data + start + size, prefix_size);
    memmove(out->data + start + prefix_size, out->data + start, size);
    memcpy(out->data + start, prefix, prefix_size);
}

static void write_numbers(struct buffer *out, unsigned id, const uint64_t *numbers, size_t count) {
    if (!count)
        return;
    size_t start = begin_field(out, id);
    for (size_t i = 0; i < count; i++)
        buffer_append_uleb(out, numbers[i]);
    end_field(out, start);
}

static void write_number(struct buffer *out, unsigned id, uint64_t number) {
    if (!number)
        return;
    buffer_append_uleb(out, id << 3 | WIRE_VARINT);
    buffer_append_uleb(out, number);
}

void sample_write(struct buffer *samples, const struct sample *sample) {
    size_t sample_start = begin_field(samples, PROFILE_FIELD_SAMPLE);
    write_numbers(samples, SAMPLE_LOCATION_ID, sample->location_ids.items, sample->location_ids.count);
    write_numbers(samples, SAMPLE_VALUE, (const uint64_t *)sample->values.items, sample->values.count);
    vec_for (label, &sample->labels) {
        size_t label_start = begin_field(samples, SAMPLE_LABEL);
        write_number(samples, LABEL_KEY, label->key);
        write_number(samples, LABEL_TEXT, label->text);
        write_number(samples, LABEL_NUMBER, (uint64_t)label->number);
        write_number(samples, LABEL_UNIT, label->unit);
        end_field(samples, label_start);
    }
    end_field(samples, sample_start);
}

void sample_copy(struct buffer *samples, const struct sample *sample, size_t dropped_frames) {
    size_t sample_start = begin_field(samples, PROFILE_FIELD_SAMPLE);
    if (dropped_frames)
        write_numbers(samples, SAMPLE_LOCATION_ID, sample->location_ids.items + dropped_frames,
                      sample->location_ids.count - dropped_frames);
    struct cursor c = cursor_over(sample->encoded, false);
    struct wire_field field;
    for (size_t start = 0; cursor_left(&c) && wire_read_field(&c, &field); start = c.pos)
        if (!dropped_frames || field.id != SAMPLE_LOCATION_ID)
            buffer_append(samples, sample->encoded.data + start, c.pos - start);
    end_field(samples, sample_start);
}

int64_t sample_value_add(int64_t a, int64_t b) {
    int64_t sum;
    if (__builtin_add_overflow(a, b, &sum))
        return a < 0 ? INT64_MIN : INT64_MAX;
    return sum;
}

int64_t sample_value_from(double number) {
    if (number > -0x1p63 && number < 0x1p63)
        return (int64_t)number;
    return number < 0 ? INT64_MIN : INT64_MAX;
}
