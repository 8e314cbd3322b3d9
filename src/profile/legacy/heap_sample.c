#include "profile/legacy/heap_sample.h"

#include <math.h>

#define KEEP_GO_CALLS "runtime\\.panic|runtime\\.reflectcall|runtime\\.call[0-9]*"

static bool scan_amount(struct str *rest, struct heap_amount *out) {
    return scan_decimal(rest, &out->objects) && scan_literal(rest, STR(":")) && scan_decimal(rest, &out->bytes);
}

bool heap_scan_counts(struct str *rest, struct heap_counts *out) {
    return scan_amount(rest, &out->in_use) && scan_literal(rest, STR("[")) && scan_amount(rest, &out->allocated) &&
           scan_literal(rest, STR("]"));
}

void heap_begin(struct heap_reader *reader, struct str drop_frames) {
    struct profile *profile = reader->builder.profile;
    struct heap_amount in_use = reader->totals.in_use, allocated = reader->totals.allocated;
    reader->has_allocated = (allocated.objects && allocated.objects != in_use.objects) ||
                            (allocated.bytes && allocated.bytes != in_use.bytes);
    if (reader->has_allocated) {
        profile_add_sample_type(profile, STR("alloc_objects"), STR("count"));
        profile_add_sample_type(profile, STR("alloc_space"), STR("bytes"));
    }
    profile_add_sample_type(profile, reader->has_allocated ? STR("inuse_objects") : STR("objects"), STR("count"));
    profile_add_sample_type(profile, reader->has_allocated ? STR("inuse_space") : STR("space"), STR("bytes"));
    profile_set_period(profile, STR("space"), STR("bytes"), reader->period);
    profile->drop_frames = string_pool_add(&profile->strings, drop_frames);
    profile->keep_frames = string_pool_add(&profile->strings, STR(KEEP_GO_CALLS));
    reader->size_label = string_pool_add(&profile->strings, STR("bytes"));
}

// Samples fall on the allocated bytes as a Poisson process, which hits an object with the chance 1 - e^(-size/period).
static struct heap_amount unsample(struct heap_amount seen, int64_t period) {
    if (!seen.bytes)
        return (struct heap_amount){0};
    if (period <= 1)
        return seen;
    double size = (double)seen.bytes / (double)seen.objects, scale = 1 / (1 - exp(-size / (double)period));
    return (struct heap_amount){sample_value_from((double)seen.objects * scale),
                                sample_value_from((double)seen.bytes * scale)};
}

static void add_amount(struct heap_reader *reader, struct heap_amount amount) {
    struct sample *sample = &reader->builder.sample;
    if (amount.objects) {
        vec_last(&sample->labels)->number = amount.bytes / amount.objects;
        amount = reader->is_sampled ? unsample(amount, reader->period) : amount;
    }
    vec_push(&sample->values, amount.objects);
    vec_push(&sample->values, amount.bytes);
}

bool heap_add_sample(struct heap_reader *reader, const struct heap_counts *counts, struct error *err) {
    vec_push(&reader->builder.sample.labels, (struct label){.key = reader->size_label});
    if (reader->has_allocated)
        add_amount(reader, counts->allocated);
    add_amount(reader, counts->in_use);
    reader->bytes_in_use = sample_value_add(reader->bytes_in_use, counts->in_use.bytes);
    return builder_add_sample(&reader->builder, LEAF_RETURNS, err);
}

// Go writes no memory map, and an editor may drop the last newline. Only with samples missing too is it a sure sign.
bool heap_end(struct heap_reader *reader, struct str input, struct lines *lines, struct error *err) {
    return lines_read_memory_map(lines, &reader->builder) || input.data[input.size - 1] == lines->line_end ||
           reader->bytes_in_use >= reader->totals.in_use.bytes ||
           error_set(err, "it is cut short in line %zu, before its last samples and its memory map", lines->number);
}
