// Reads profile.proto. Whatever is accepted must be written in a form that is accepted, and written the same again.
#include "profile/proto.h"
#include "profile/read.h"

static bool rewrite(struct str bytes, struct buffer *out) {
    struct buffer input = {0};
    struct profile profile = {0};
    struct error err;
    buffer_append_str(&input, bytes);
    bool accepted = profile_parse(&input, &profile, &err);
    if (accepted)
        proto_encode(&profile, out);
    profile_deinit(&profile);
    buffer_deinit(&input);
    return accepted;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct buffer once = {0}, twice = {0};
    if (rewrite((struct str){(const char *)data, size}, &once) &&
        !(rewrite(buffer_view(&once), &twice) && str_equal(buffer_view(&once), buffer_view(&twice))))
        abort();
    buffer_deinit(&once);
    buffer_deinit(&twice);
    return 0;
}
