#include "profile/read.h"

#include "base/compress.h"
#include "base/file.h"
#include "base/limits.h"
#include "profile/foreign.h"
#include "profile/legacy/legacy.h"
#include "profile/perf/perf.h"
#include "profile/proto.h"

// Enough for every signature that foreign_describe() knows. The protobuf decoder uses its input up.
enum { KEPT_START_BYTES = 4096 };
// A header is looked for this far, past blank lines and comments.
enum { SEARCHED_BYTES = 1 << 20 };

// profile.proto has no signature, so it is what remains when none of these is detected.
static const struct reader {
    const char *format;
    bool (*detect)(struct str input);
    bool (*read)(struct str input, struct profile *profile, struct error *err);
    bool is_text;
} readers[] = {
    {PROFILE_FORMAT_PERF, perf_detect, perf_read, false},
    {"gperftools CPU profile", legacy_cpu_detect, legacy_cpu_read, false},
    {"text heap profile", legacy_heap_detect, legacy_heap_read, true},
    {"jemalloc heap dump", legacy_jemalloc_detect, legacy_jemalloc_read, true},
    {"Go count profile", legacy_count_detect, legacy_count_read, true},
    {"thread profile", legacy_thread_detect, legacy_thread_read, true},
    {"contention profile", legacy_contention_detect, legacy_contention_read, true},
};

static const struct reader *find_reader(struct str input) {
    for (size_t i = 0; i < COUNT_OF(readers); i++)
        if (readers[i].detect(str_take(input, SEARCHED_BYTES)))
            return &readers[i];
    return NULL;
}

static bool read_with(const struct reader *reader, struct str input, struct profile *profile, struct error *err) {
    profile->format = reader->format;
    return (reader->read(input, profile, err) && profile_index(profile, err)) ||
           error_prefix(err, "reading it as %s", reader->format);
}

static bool read_protobuf(struct buffer *input, struct profile *profile, struct error *err) {
    char start[KEPT_START_BYTES];
    struct str kept = str_take(buffer_view(input), sizeof start);
    kept.data = memcpy(start, kept.data, kept.size);
    if (proto_decode(input, profile, err) && profile_index(profile, err))
        return true;
    if (!foreign_describe(kept, err))
        error_prefix(err, "not a valid profile");
    return false;
}

// A protobuf can pass for text: it starts with a newline, and a string in it may look like a header. But it always
// holds a NUL, the size of its first string, and text does not.
static bool read_disguised_protobuf(struct str input, struct profile *profile) {
    if (!memchr(input.data, 0, input.size))
        return false;
    struct buffer copy = {0};
    buffer_append_str(&copy, input);
    struct error ignored;
    bool is_protobuf = read_protobuf(&copy, profile, &ignored);
    if (!is_protobuf)
        profile_deinit(profile);
    buffer_deinit(&copy);
    return is_protobuf;
}

bool profile_unwrap(struct buffer *input, struct error *err) {
    enum compression compression = compression_of(buffer_view(input));
    if (compression == COMPRESSION_NONE)
        return true;
    struct buffer packed = *input;
    *input = (struct buffer){0};
    bool whole = decompress(compression, buffer_view(&packed), LIMIT_PROFILE_BYTES, input, err);
    buffer_deinit(&packed);
    return whole;
}

bool profile_parse(struct buffer *input, struct profile *profile, struct error *err) {
    if (!profile_unwrap(input, err))
        return false;
    if (!input->size)
        return error_set(err, "it is empty: the download failed, or the program ended before it wrote its profile");
    struct str bytes = buffer_view(input);
    const struct reader *reader = find_reader(bytes);
    if (!reader)
        return read_protobuf(input, profile, err);
    return (reader->is_text && read_disguised_protobuf(bytes, profile)) || read_with(reader, bytes, profile, err);
}

static bool read_into_memory(const char *path, struct profile *profile, struct error *err) {
    struct buffer input = {0};
    bool sound = file_read(path, LIMIT_PROFILE_BYTES, &input, err) &&
                 (profile_parse(&input, profile, err) ||
                  error_prefix(err, "%s", strcmp(path, "-") == 0 ? "standard input" : path));
    buffer_deinit(&input);
    return sound;
}

// The binary formats are read in place. That spares a copy, and lets a perf.data be of any size: its samples are
// added up as they pass, so the limit applies to the profile that they make.
bool profile_read(const char *path, struct profile *profile, struct error *err) {
    struct mapped_file file = {0};
    const struct reader *reader = NULL;
    if (strcmp(path, "-") != 0 && mapped_file_init(&file, path, err) &&
        (file.bytes.size <= LIMIT_PROFILE_BYTES || perf_detect(file.bytes)))
        reader = find_reader(file.bytes);
    if (!reader || reader->is_text) {
        mapped_file_deinit(&file);
        return read_into_memory(path, profile, err);
    }
    bool sound = read_with(reader, file.bytes, profile, err);
    if (mapped_file_changed(&file, path))
        sound = error_set(err, "it changed while it was being read");
    mapped_file_deinit(&file);
    return sound || error_prefix(err, "%s", path);
}
