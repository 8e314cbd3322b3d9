#include <inttypes.h>

#include "profile/memory_map.h"
#include "unit.h"

// `expected` has "START-LIMIT@OFFSET|PATH|BUILD_ID;" for each mapping.
static void expect_mappings(const char *text, const char *expected) {
    struct profile profile = {0};
    memory_map_read(str_from(text), &profile);
    struct buffer found = {0};
    vec_for (mapping, &profile.mappings)
        buffer_format(&found, "%" PRIx64 "-%" PRIx64 "@%" PRIx64 "|%.*s|%.*s;", mapping->start, mapping->limit,
                      mapping->offset, STR_ARG(mapping->filename), STR_ARG(mapping->build_id));
    buffer_append_byte(&found, 0);
    assert_string_equal(found.data, expected);
    buffer_deinit(&found);
    profile_deinit(&profile);
}

static void test_linux_form(void **state) {
    (void)state;
    expect_mappings("1000-2000 r-xp 00003000 fd:01 77    /opt/my app/a  b (deleted)",
                    "1000-2000@3000|/opt/my app/a  b (deleted)|;");
    expect_mappings("1000-2000 r-xs 0000a000 103:02 18446744073709551615 /memfd:jit", "1000-2000@a000|/memfd:jit|;");
    expect_mappings("\xef\xbb\xbf 0X1A00-0x2B00 rwxp 00000000 00:00 0 \r\n\r\n", "1a00-2b00@0||;");
    expect_mappings("1000-2000 r-xp 08:01 5 /a", "1000-2000@0|/a|;");
}

static void test_brief_forms(void **state) {
    (void)state;
    expect_mappings("0000000104a00000-0000000104a08000: /Applications/My App.app/face",
                    "104a00000-104a08000@0|/Applications/My App.app/face|;");
    expect_mappings("0x1000 0x2000 /a b (@ff00) abc", "1000-2000@ff00|/a b|abc;");
    expect_mappings("1000-2000 r-xp /a 0123456789abcdef", "1000-2000@0|/a|0123456789abcdef;");
    expect_mappings("1000-2000: /server 2", "1000-2000@0|/server 2|;");
    expect_mappings("I0102 19:00:00.1 7 heap.cc:12] 1000-2000: /a", "1000-2000@0|/a|;");
}

static void test_variables(void **state) {
    (void)state;
    expect_mappings("build=/old\n  build = /new dir\n1000-2000: $build/$builder$", "1000-2000@0|/new dir/$builder$|;");
}

static void test_data_is_kept_only_for_files_without_code(void **state) {
    (void)state;
    expect_mappings("1000-2000 r--p 0 8:1 1 /moved\n2000-3000 r-xp 0 0:0 0\n3000-4000 rw-p 0 0:0 0 [heap]\n"
                    "4000-5000 r--p 0 8:1 2 /lib\n5000-6000 r-xp 1000 8:1 2 /lib\n6000-7000 rw-p 0 0:0 0\n",
                    "1000-2000@0|/moved|;2000-3000@0||;5000-6000@1000|/lib|;");
}

static void test_other_lines_are_passed_over(void **state) {
    (void)state;
    expect_mappings("Size: 132 kB\nVmFlags: rd ex\n2000-1000 r-xp 0 0:0 0\n7f00-\n2024-12-31 dump\n", "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_linux_form),
        cmocka_unit_test(test_brief_forms),
        cmocka_unit_test(test_variables),
        cmocka_unit_test(test_data_is_kept_only_for_files_without_code),
        cmocka_unit_test(test_other_lines_are_passed_over),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
