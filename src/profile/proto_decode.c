#include <inttypes.h>

#include "base/limits.h"
#include "profile.pb-c.h"
#include "profile/proto.h"
#include "profile/sample.h"

enum { PROFILE_FIELD_TIME = 9 };

struct decoder {
    struct profile *profile;
    struct error *err;
    bool failed;
};

// Leaves only the samples in `input`, and appends all other fields to `rest`.
static bool separate_samples(struct buffer *input, struct buffer *rest, struct error *err) {
    struct cursor c = cursor_over(buffer_view(input), false);
    size_t kept = 0, records = 0;
    bool has_time = false;
    for (struct wire_field field; cursor_left(&c);) {
        size_t start = c.pos;
        if (!wire_read_field(&c, &field))
            return error_set(err, "the field at byte %zu is damaged or cut short", start);
        if (field.id == PROFILE_FIELD_SAMPLE) {
            memmove(input->data + kept, input->data + start, c.pos - start);
            kept += c.pos - start;
            continue;
        }
        if (field.id == PROFILE_FIELD_TIME && has_time)
            return error_set(err, "it is several profiles joined into one file");
        has_time |= field.id == PROFILE_FIELD_TIME && field.number;
        if (++records > LIMIT_PROFILE_RECORDS)
            return error_set(err, "it has more than %zu locations, functions and strings", LIMIT_PROFILE_RECORDS);
        buffer_append(rest, input->data + start, c.pos - start);
    }
    input->size = kept;
    return true;
}

static void *allocate(void *arena, size_t size) {
    return arena_alloc(arena, 1, size);
}

static void release(void *arena, void *memory) {
    (void)arena, (void)memory;
}

// protobuf-c lets the field number 0 in if it is spelled in two bytes, and would write it back in one.
static unknown_fields unknown_of(struct decoder *decoder, const ProtobufCMessage *message) {
    for (size_t i = 0; i < message->n_unknown_fields; i++)
        if (message->unknown_fields[i].tag == 0)
            decoder->failed = !error_set(decoder->err, "a field has the number 0");
    return message->n_unknown_fields ? message : NULL;
}

static uint32_t string_number(struct decoder *decoder, int64_t index) {
    if ((uint64_t)index < string_pool_count(&decoder->profile->strings))
        return (uint32_t)index;
    decoder->failed = true;
    error_set(decoder->err, "it names string %" PRId64 ", which is not in its string table", index);
    return 0;
}

static struct value_type value_type_of(struct decoder *decoder, const Pb__ValueType *in) {
    return (struct value_type){string_number(decoder, in->type), string_number(decoder, in->unit),
                               unknown_of(decoder, &in->base)};
}

static bool decode_strings(struct decoder *decoder, const Pb__Profile *in) {
    if (!in->n_string_table)
        return error_set(decoder->err, "it has no string table");
    if (in->string_table[0].len)
        return error_set(decoder->err, "its string table does not start with an empty string");
    for (size_t i = 1; i < in->n_string_table; i++)
        string_pool_append(&decoder->profile->strings,
                           (struct str){(const char *)in->string_table[i].data, in->string_table[i].len});
    return true;
}

static void decode_header(struct decoder *decoder, const Pb__Profile *in) {
    struct profile *profile = decoder->profile;
    for (size_t i = 0; i < in->n_sample_type; i++)
        vec_push(&profile->sample_types, value_type_of(decoder, in->sample_type[i]));
    for (size_t i = 0; i < in->n_comment; i++)
        vec_push(&profile->comments, string_number(decoder, in->comment[i]));
    profile->drop_frames = string_number(decoder, in->drop_frames);
    profile->keep_frames = string_number(decoder, in->keep_frames);
    profile->default_sample_type = string_number(decoder, in->default_sample_type);
    profile->doc_url = string_number(decoder, in->doc_url);
    profile->time_nanos = in->time_nanos;
    profile->duration_nanos = in->duration_nanos;
    profile->period = in->period;
    profile->has_period_type = in->period_type != NULL;
    if (in->period_type)
        profile->period_type = value_type_of(decoder, in->period_type);
    profile->unknown = unknown_of(decoder, &in->base);
}

static bool claim_id(struct hash_map *by_id, uint64_t id, size_t index, const char *kind, struct error *err) {
    if (id == 0)
        return error_set(err, "a %s has the id 0", kind);
    return hash_map_add(by_id, id, (uint32_t)index) == index ||
           error_set(err, "two %ss have the id %" PRIu64, kind, id);
}

static bool decode_mapping(struct decoder *decoder, const Pb__Mapping *in) {
    struct profile *profile = decoder->profile;
    vec_push(&profile->mappings,
             (struct mapping){.id = in->id,
                              .start = in->memory_start,
                              .limit = in->memory_limit,
                              .offset = in->file_offset,
                              .filename = profile_string(profile, string_number(decoder, in->filename)),
                              .build_id = profile_string(profile, string_number(decoder, in->build_id)),
                              .has_functions = in->has_functions,
                              .has_filenames = in->has_filenames,
                              .has_line_numbers = in->has_line_numbers,
                              .has_inline_frames = in->has_inline_frames,
                              .unknown = unknown_of(decoder, &in->base)});
    return claim_id(&profile->mapping_by_id, in->id, profile->mappings.count - 1, "mapping", decoder->err);
}

static bool decode_function(struct decoder *decoder, const Pb__Function *in) {
    struct profile *profile = decoder->profile;
    vec_push(&profile->functions, (struct function){.id = in->id,
                                                    .name = string_number(decoder, in->name),
                                                    .system_name = string_number(decoder, in->system_name),
                                                    .filename = string_number(decoder, in->filename),
                                                    .start_line = in->start_line,
                                                    .unknown = unknown_of(decoder, &in->base)});
    return claim_id(&profile->function_by_id, in->id, profile->functions.count - 1, "function", decoder->err);
}

// As in pprof, a mapping id that names nothing means no mapping.
static bool decode_location(struct decoder *decoder, const Pb__Location *in) {
    struct profile *profile = decoder->profile;
    uint32_t mapping = hash_map_get(&profile->mapping_by_id, in->mapping_id);
    vec_push(&profile->locations, (struct location){.id = in->id,
                                                    .address = in->address,
                                                    .mapping = mapping == HASH_MAP_ABSENT ? NO_MAPPING : mapping,
                                                    .first_line = (uint32_t)profile->lines.count,
                                                    .line_count = (uint32_t)in->n_line,
                                                    .is_folded = in->is_folded,
                                                    .unknown = unknown_of(decoder, &in->base)});
    for (size_t i = 0; i < in->n_line; i++) {
        const Pb__Line *line = in->line[i];
        uint32_t function = hash_map_get(&profile->function_by_id, line->function_id);
        if (function == HASH_MAP_ABSENT)
            return error_set(decoder->err, "location %" PRIu64 " names the missing function %" PRIu64, in->id,
                             line->function_id);
        vec_push(&profile->lines, (struct line){function, line->line, line->column, unknown_of(decoder, &line->base)});
    }
    return true;
}

static bool decode_message(const Pb__Profile *in, struct profile *profile, struct error *err) {
    struct decoder decoder = {.profile = profile, .err = err};
    bool sound = decode_strings(&decoder, in);
    if (sound)
        decode_header(&decoder, in);
    for (size_t i = 0; sound && i < in->n_mapping; i++)
        sound = decode_mapping(&decoder, in->mapping[i]);
    for (size_t i = 0; sound && i < in->n_function; i++)
        sound = decode_function(&decoder, in->function[i]);
    vec_reserve(&profile->locations, in->n_location);
    for (size_t i = 0; sound && i < in->n_location; i++)
        sound = decode_location(&decoder, in->location[i]);
    return sound && !decoder.failed;
}

bool proto_decode(struct buffer *input, struct profile *profile, struct error *err) {
    profile->format = PROFILE_FORMAT_PPROF;
    profile->samples = *input;
    *input = (struct buffer){0};
    struct buffer rest = {0};
    bool sound = separate_samples(&profile->samples, &rest, err);
    if (sound) {
        ProtobufCAllocator allocator = {allocate, release, &profile->arena};
        const Pb__Profile *message = pb__profile__unpack(&allocator, rest.size, (const uint8_t *)rest.data);
        sound = message ? decode_message(message, profile, err)
                        : error_set(err, "a mapping, location or function is damaged, or a field has the wrong type");
    }
    buffer_deinit(&rest);
    return sound;
}
