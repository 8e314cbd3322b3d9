#include "profile/perf/address_space.h"
#include "unit.h"

enum { SPACES = 6, ADDRESSES = 200 };

// Each space is checked against a plain array after every change to any of them.
static void test_spaces_agree_with_arrays(void **state) {
    (void)state;
    struct space_pool pool = {0};
    struct address_space spaces[SPACES] = {0};
    struct {
        uint32_t values[ADDRESSES];
    } expected[SPACES] = {0};
    for (uint32_t step = 1; step < 3000; step++) {
        size_t changed = random_below(SPACES), parent = random_below(SPACES);
        if (random_below(8) == 0) {
            spaces[changed] = space_fork(&spaces[parent]);
            expected[changed] = expected[parent];
        } else {
            uint64_t start = random_below(ADDRESSES - 20), end = start + random_below(20);
            space_set(&pool, &spaces[changed], start, end, step % 10);
            for (uint64_t address = start; address < end; address++)
                expected[changed].values[address] = step % 10;
        }
        for (size_t i = 0; i < SPACES; i++) {
            for (uint64_t address = 0; address < ADDRESSES; address++) {
                struct span found = space_find(&pool, spaces[i], address);
                assert_in_range(address, found.start, found.end - 1);
                assert_int_equal(found.value, expected[i].values[address]);
            }
        }
    }
    space_pool_deinit(&pool);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_spaces_agree_with_arrays)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
