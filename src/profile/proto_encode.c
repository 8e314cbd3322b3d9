#include "base/compress.h"
#include "profile.pb-c.h"
#include "profile/proto.h"
#include "profile/sample.h"

enum { FIELD_SAMPLE_TYPE = 1, FIELD_MAPPING = 3, FIELD_LOCATION = 4, FIELD_FUNCTION = 5, FIELD_STRING = 6 };

// protobuf-c sizes a nested message once for each level above it. So the repeated fields are packed one element
// at a time, each from the stack, and only what is left is packed as a Profile.
static void keep_unknown(ProtobufCMessage *message, unknown_fields unknown) {
    if (!unknown)
        return;
    message->n_unknown_fields = unknown->n_unknown_fields;
    message->unknown_fields = unknown->unknown_fields;
}

static void append_packed(struct buffer *out, const ProtobufCMessage *message, size_t size) {
    out->size += protobuf_c_message_pack(message, (uint8_t *)buffer_reserve(out, size));
}

static void append_field(struct buffer *out, unsigned id, ProtobufCMessage *message, unknown_fields unknown) {
    keep_unknown(message, unknown);
    size_t size = protobuf_c_message_get_packed_size(message);
    buffer_append_uleb(out, id << 3 | WIRE_BYTES);
    buffer_append_uleb(out, size);
    append_packed(out, message, size);
}

static Pb__ValueType value_type_message(const struct value_type *in) {
    Pb__ValueType message = PB__VALUE_TYPE__INIT;
    message.type = in->type;
    message.unit = in->unit;
    keep_unknown(&message.base, in->unknown);
    return message;
}

static void encode_mapping(struct profile *profile, const struct mapping *in, struct buffer *out) {
    Pb__Mapping message = PB__MAPPING__INIT;
    message.id = in->id;
    message.memory_start = in->start;
    message.memory_limit = in->limit;
    message.file_offset = in->offset;
    message.filename = string_pool_add(&profile->strings, in->filename);
    message.build_id = string_pool_add(&profile->strings, in->build_id);
    message.has_functions = in->has_functions;
    message.has_filenames = in->has_filenames;
    message.has_line_numbers = in->has_line_numbers;
    message.has_inline_frames = in->has_inline_frames;
    append_field(out, FIELD_MAPPING, &message.base, in->unknown);
}

static void encode_mappings(struct profile *profile, struct buffer *out) {
    if (profile->mappings.count)
        encode_mapping(profile, &profile->mappings.items[profile->main_mapping], out);
    for (size_t i = 0; i < profile->mappings.count; i++)
        if (i != profile->main_mapping)
            encode_mapping(profile, &profile->mappings.items[i], out);
}

static void encode_locations(const struct profile *profile, struct buffer *out) {
    VEC(Pb__Line) lines = {0};
    VEC(Pb__Line *) pointers = {0};
    vec_for (location, &profile->locations) {
        vec_reserve(&lines, location->line_count);
        vec_reserve(&pointers, location->line_count);
        for (size_t i = 0; i < location->line_count; i++) {
            const struct line *in = &profile->lines.items[location->first_line + i];
            Pb__Line *line = pointers.items[i] = &lines.items[i];
            *line = (Pb__Line)PB__LINE__INIT;
            line->function_id = profile->functions.items[in->function].id;
            line->line = in->line;
            line->column = in->column;
            keep_unknown(&line->base, in->unknown);
        }
        Pb__Location message = PB__LOCATION__INIT;
        message.id = location->id;
        message.mapping_id = location->mapping == NO_MAPPING ? 0 : profile->mappings.items[location->mapping].id;
        message.address = location->address;
        message.n_line = location->line_count;
        message.line = pointers.items;
        message.is_folded = location->is_folded;
        append_field(out, FIELD_LOCATION, &message.base, location->unknown);
    }
    vec_deinit(&lines);
    vec_deinit(&pointers);
}

static void encode_functions(const struct profile *profile, struct buffer *out) {
    vec_for (function, &profile->functions) {
        Pb__Function message = PB__FUNCTION__INIT;
        message.id = function->id;
        message.name = function->name;
        message.system_name = function->system_name;
        message.filename = function->filename;
        message.start_line = function->start_line;
        append_field(out, FIELD_FUNCTION, &message.base, function->unknown);
    }
}

static void encode_strings(const struct profile *profile, struct buffer *out) {
    for (size_t number = 0; number < string_pool_count(&profile->strings); number++) {
        buffer_append_byte(out, FIELD_STRING << 3 | WIRE_BYTES);
        buffer_append_counted(out, string_pool_get(&profile->strings, number));
    }
}

static void encode_header(const struct profile *profile, struct buffer *out) {
    int64_t *comments = memory_zeroed(profile->comments.count, sizeof *comments);
    for (size_t i = 0; i < profile->comments.count; i++)
        comments[i] = profile->comments.items[i];
    Pb__ValueType period_type = value_type_message(&profile->period_type);
    Pb__Profile message = PB__PROFILE__INIT;
    message.drop_frames = profile->drop_frames;
    message.keep_frames = profile->keep_frames;
    message.time_nanos = profile->time_nanos;
    message.duration_nanos = profile->duration_nanos;
    message.period_type = profile->has_period_type ? &period_type : NULL;
    message.period = profile->period;
    message.n_comment = profile->comments.count;
    message.comment = comments;
    message.default_sample_type = profile->default_sample_type;
    message.doc_url = profile->doc_url;
    keep_unknown(&message.base, profile->unknown);
    append_packed(out, &message.base, protobuf_c_message_get_packed_size(&message.base));
    free(comments);
}

void proto_encode(struct profile *profile, struct buffer *out) {
    struct buffer before_samples = {0}, after_samples = {0};
    vec_for (type, &profile->sample_types) {
        Pb__ValueType message = value_type_message(type);
        append_field(&before_samples, FIELD_SAMPLE_TYPE, &message.base, NULL);
    }
    encode_mappings(profile, &after_samples);
    encode_locations(profile, &after_samples);
    encode_functions(profile, &after_samples);
    encode_strings(profile, &after_samples);
    encode_header(profile, &after_samples);

    struct str texts[] = {buffer_view(&before_samples), buffer_view(&profile->samples), buffer_view(&after_samples)};
    gzip_compress(texts, COUNT_OF(texts), out);
    buffer_deinit(&before_samples);
    buffer_deinit(&after_samples);
}
