#include "profile/perf/perf.h"
#include "profile_checks.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_reader((struct str){(const char *)data, size}, perf_detect, perf_read);
    return 0;
}
