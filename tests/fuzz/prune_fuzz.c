// Pruning twice is pruning once, and folded stacks hold no control character but the ends of their lines.
#include "profile/folded.h"
#include "profile/prune.h"
#include "profile_checks.h"

static void check_pruned(struct profile *profile) {
    struct buffer once = {0}, twice = {0}, folded = {0};
    struct error err;
    proto_encode(profile, &once);
    require(profile_prune(profile, &err));
    proto_encode(profile, &twice);
    require(str_equal(buffer_view(&once), buffer_view(&twice)));
    folded_encode(profile, &folded);
    for (size_t i = 0; i < folded.size; i++)
        require((uint8_t)folded.data[i] >= ' ' || (folded.data[i] == '\n' && i && folded.data[i - 1] <= '9'));
    buffer_deinit(&once);
    buffer_deinit(&twice);
    buffer_deinit(&folded);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct buffer input = {0};
    buffer_append(&input, data, size);
    struct profile profile = {0};
    struct error err;
    if (profile_parse(&input, &profile, &err) && profile_prune(&profile, &err))
        check_pruned(&profile);
    profile_deinit(&profile);
    buffer_deinit(&input);
    return 0;
}
