// What must hold for any profile that a reader accepts.
#pragma once

#include <stdlib.h>

#include "profile/proto.h"
#include "profile/read.h"

static inline void require(bool condition) {
    if (!condition)
        abort();
}

// What psym writes, it reads back, and then writes in the same way.
static inline void check_round_trip(struct profile *profile) {
    struct buffer first = {0}, copy = {0}, second = {0};
    proto_encode(profile, &first);
    buffer_append_str(&copy, buffer_view(&first));
    struct profile again = {0};
    struct error err;
    require(profile_parse(&copy, &again, &err));
    require(str_equal(buffer_view(&profile->samples), buffer_view(&again.samples)));
    proto_encode(&again, &second);
    require(str_equal(buffer_view(&first), buffer_view(&second)));
    profile_deinit(&again);
    buffer_deinit(&first);
    buffer_deinit(&copy);
    buffer_deinit(&second);
}

// A reader may refuse its input, but what it accepts is a valid profile.
static inline void fuzz_reader(struct str input, bool (*detect)(struct str),
                               bool (*read)(struct str, struct profile *, struct error *)) {
    struct profile profile = {0};
    struct error err;
    if (detect(input) && read(input, &profile, &err)) {
        require(profile_index(&profile, &err));
        check_round_trip(&profile);
    }
    profile_deinit(&profile);
}
