#include "profile/read.h"

#include "base/compress.h"
#include "base/file.h"
#include "base/limits.h"
#include "profile/proto.h"

static bool unwrap(struct buffer *input, struct error *err) {
    if (compression_of(buffer_view(input)) != COMPRESSION_GZIP)
        return true;
    struct buffer packed = *input;
    *input = (struct buffer){0};
    bool whole = decompress(COMPRESSION_GZIP, buffer_view(&packed), LIMIT_PROFILE_BYTES, input, err);
    buffer_deinit(&packed);
    return whole;
}

bool profile_parse(struct buffer *input, struct profile *profile, struct error *err) {
    if (!unwrap(input, err))
        return false;
    if (!input->size)
        return error_set(err, "it is empty");
    return (proto_decode(input, profile, err) && profile_index(profile, err)) ||
           error_prefix(err, "not a valid profile");
}

bool profile_read(const char *path, struct profile *profile, struct error *err) {
    struct buffer input = {0};
    bool sound = file_read(path, LIMIT_PROFILE_BYTES, &input, err) &&
                 (profile_parse(&input, profile, err) ||
                  error_prefix(err, "%s", strcmp(path, "-") == 0 ? "standard input" : path));
    buffer_deinit(&input);
    return sound;
}
