// Any bytes, through recognition, inflation, profile.proto's decoder and validation.
#include "profile_checks.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct buffer input = {0};
    buffer_append(&input, data, size);
    struct profile profile = {0};
    struct error err;
    if (profile_parse(&input, &profile, &err))
        check_round_trip(&profile);
    profile_deinit(&profile);
    buffer_deinit(&input);
    return 0;
}
