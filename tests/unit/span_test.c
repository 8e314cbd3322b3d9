#include "unit.h"

#include "base/span.h"

enum { SPACE = 300 };

static uint64_t lowest_value_at(const span_list *list, uint64_t address) {
    uint64_t lowest = UINT64_MAX;
    vec_for (span, list)
        if (span->start <= address && address < span->end && span->value < lowest)
            lowest = span->value;
    return lowest;
}

static void flattening_gives_each_address_its_lowest_value(void **state) {
    (void)state;
    for (int round = 0; round < 300; round++) {
        span_list original = {0}, flat = {0};
        uint64_t base = random_below(UINT64_MAX - 2 * SPACE);
        for (uint64_t left = random_below(120); left; left--) {
            uint64_t start = base + random_below(SPACE);
            vec_push(&original, (struct span){start, start + random_below(20), random_below(50)});
            vec_push(&flat, *vec_last(&original));
        }
        span_list_flatten(&flat);
        for (uint64_t address = base; address < base + SPACE + 20; address++) {
            const struct span *found = spans_find(spans_of(&flat), address);
            assert_int_equal(found ? found->value : UINT64_MAX, lowest_value_at(&original, address));
        }
        vec_deinit(&original);
        vec_deinit(&flat);
    }
}

static void clipping_keeps_only_what_is_within(void **state) {
    (void)state;
    const struct span within[] = {{10, 20, 0}, {30, 40, 0}, {50, 60, 0}};
    const struct span expected[] = {{15, 20, 7}, {30, 35, 7}};
    span_list clipped = {0};
    span_list_add_clipped(&clipped, (struct span){15, 35, 7}, (struct spans){within, 3});
    span_list_add_clipped(&clipped, (struct span){40, 50, 8}, (struct spans){within, 3});
    assert_int_equal(clipped.count, 2);
    assert_memory_equal(clipped.items, expected, sizeof expected);
    vec_deinit(&clipped);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(flattening_gives_each_address_its_lowest_value),
        cmocka_unit_test(clipping_keeps_only_what_is_within),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
