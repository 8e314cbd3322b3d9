#include "object/archive.h"

#include "base/cursor.h"

enum { LONGEST_NAME = 4096 };

// BSD's "#1/20" says that the first 20 bytes are the name. GNU's "/20" is an offset in the member named "//".
static void resolve_name(struct archive_member *member, struct str long_names) {
    struct str digits = member->name;
    uint64_t number;
    if (str_trim_prefix(&digits, STR("#1/")) && str_parse_decimal(digits, &number)) {
        struct str padded = str_take(member->bytes, number);
        member->name = str_split(&padded, '\0');
        member->bytes = str_drop(member->bytes, number);
    } else if (str_trim_prefix(&digits, STR("/")) && str_parse_decimal(digits, &number)) {
        struct str rest = str_take(str_drop(long_names, number), LONGEST_NAME);
        member->name = str_split(&rest, '\n');
    }
    str_trim_suffix(&member->name, STR("/"));
}

void archive_read_members(struct str bytes, archive_member_list *out) {
    if (!str_trim_prefix(&bytes, STR("!<arch>\n")))
        return;
    struct str long_names = {0};
    for (struct cursor c = cursor_over(bytes, false); cursor_left(&c); cursor_take(&c, c.pos % 2)) {
        struct archive_member member = {.name = str_trim(cursor_take(&c, 16))};
        if (!str_parse_decimal(str_trim(cursor_take(&c, 12)), &member.modified))
            member.modified = 0;
        cursor_take(&c, 20);  // Owner, group and mode.
        uint64_t size;
        if (!str_parse_decimal(str_trim(cursor_take(&c, 10)), &size) || !str_equal(cursor_take(&c, 2), STR("`\n")))
            return;
        member.bytes = cursor_take(&c, size);
        if (str_equal(member.name, STR("//")))
            long_names = member.bytes;
        resolve_name(&member, long_names);
        if (!c.failed)
            vec_push(out, member);
    }
}
