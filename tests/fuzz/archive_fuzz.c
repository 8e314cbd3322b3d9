#include "object/archive.h"

static bool lies_within(struct str part, struct str whole) {
    return !part.size || (part.data >= whole.data && part.data + part.size <= whole.data + whole.size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct str bytes = {(const char *)data, size};
    archive_member_list members = {0};
    archive_read_members(bytes, &members);
    vec_for (member, &members)
        if (!lies_within(member->name, bytes) || !lies_within(member->bytes, bytes))
            abort();
    vec_deinit(&members);
    return 0;
}
