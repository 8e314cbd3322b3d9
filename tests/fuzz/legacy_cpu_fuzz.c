#include "profile/legacy/legacy.h"
#include "profile_checks.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_reader((struct str){(const char *)data, size}, legacy_cpu_detect, legacy_cpu_read);
    return 0;
}
