// Respells the input as if libiberty had printed it. The library itself may crash or loop on a hostile name,
// which is why psym runs it in workers.
#include "symbols/spelling.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct str text = {(const char *)data, size};
    char *out = memory_zeroed(size, 2);
    for (enum demangle_mode mode = DEMANGLE_DEFAULT; mode < DEMANGLE_NONE; mode++)
        if (spelling_of_cxx(text, mode, out) > 2 * size)
            abort();
    if (spelling_without_generics(text, out) > size)
        abort();
    free(out);
    return 0;
}
