#include "object_checks.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    return read_object(data, size, OBJECT_GIVEN);
}
