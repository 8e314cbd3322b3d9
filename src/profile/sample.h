// profile/sample.h: one sample at a time, out of and into `profile.samples`.
// That buffer holds the profile's field 2 as it stands on the wire. protobuf-c would spend five allocations
// on each sample, and a profile can have millions.
#pragma once

#include "base/cursor.h"
#include "profile/profile.h"

enum wire_type { WIRE_VARINT = 0, WIRE_FIXED64 = 1, WIRE_BYTES = 2, WIRE_FIXED32 = 5 };
enum { PROFILE_FIELD_SAMPLE = 2 };

// A protobuf field. `number` has a varint's value, and `bytes` the payload of the other types.
struct wire_field {
    uint64_t id, number;
    enum wire_type type;
    struct str bytes;
};

// False, with the cursor failed, if what follows is no field.
bool wire_read_field(struct cursor *c, struct wire_field *out);

struct label {
    uint64_t key, text, unit;  // String numbers. A label has `text`, or else `number` and perhaps `unit`.
    int64_t number;
};

// A zeroed sample is ready, and can be read into again and again.
struct sample {
    VEC(uint64_t) location_ids;  // The leaf comes first.
    VEC(int64_t) values;
    VEC(struct label) labels;
    struct str encoded;  // All its fields as they were read, unknown ones too. Borrowed from the profile.
};

void sample_deinit(struct sample *sample);

static inline struct cursor sample_cursor(const struct profile *profile) {
    return cursor_over(buffer_view(&profile->samples), false);
}

// False at the end, and on damage, which cannot occur once profile_index() has passed.
bool sample_read(struct cursor *samples, struct sample *out);

// Appends the ids, values and labels of `sample` to a buffer such as `profile.samples`.
void sample_write(struct buffer *samples, const struct sample *sample);

// Appends a sample that sample_read() gave, without its first `dropped_frames` ids and otherwise as it was encoded.
void sample_copy(struct buffer *samples, const struct sample *sample, size_t dropped_frames);

// The sum, or the nearest that a value can hold.
int64_t sample_value_add(int64_t a, int64_t b);
// The whole part of `number`, or the nearest that a value can hold.
int64_t sample_value_from(double number);
