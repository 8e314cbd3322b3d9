#include "base/compress.h"
#include "unit.h"

// At ISA-L's levels 1 and 2, about one address in 64 gives this text other bytes.
static void test_bytes_do_not_depend_on_the_heap(void **state) {
    (void)state;
    struct str text = STR("\x12\x0b\n\x02\x01\x02\x12\x05\x01\x80\xad\xe2\x04\x12\x0b\n\x02\x03\x04\x12\x05\x02\x80\xda"
                          "\xc4\t\x12\x0b\n\x02\x05\x02\x12\x05\x03\x80\x87\xa7\x0e\x12\x0b\n\x02\x06\x04\x12\x05\x04"
                          "\x80\xb4\x89\x13");
    struct buffer first = {0}, again = {0};
    gzip_compress(&text, 1, &first);
    void *ballast[2000];
    for (size_t i = 0; i < COUNT_OF(ballast); i++) {
        ballast[i] = memory_resize(NULL, 1, 80000);
        again.size = 0;
        gzip_compress(&text, 1, &again);
        assert_true(str_equal(buffer_view(&first), buffer_view(&again)));
    }
    for (size_t i = 0; i < COUNT_OF(ballast); i++)
        free(ballast[i]);
    buffer_deinit(&first);
    buffer_deinit(&again);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_bytes_do_not_depend_on_the_heap)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
