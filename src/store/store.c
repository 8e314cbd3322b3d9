#include "store/store.h"

#include "base/string_pool.h"
#include "store/layout.h"
#include "store/part_file.h"

enum { GO_HASH_CHARACTERS = 20 };

const char *store_directory(struct arena *arena, const char *option) {
    const char *chosen = option ? option : getenv("PSYM_STORE");
    if (chosen && chosen[0])
        return chosen;
    // The XDG Base Directory Specification says to ignore a relative path.
    const char *data = getenv("XDG_DATA_HOME"), *home = getenv("HOME");
    if (data && data[0] == '/')
        return str_format(arena, "%s/psym", data).data;
    return home && home[0] ? str_format(arena, "%s/.local/share/psym", home).data : NULL;
}

static struct part_rank rank_of(struct arena *arena, struct str path) {
    struct part_file file;
    struct error ignored;
    struct part_rank rank = {0};
    if (part_file_init(&file, path.data, &ignored))
        rank = part_rank_of(arena, &file.header);
    part_file_deinit(&file);
    return rank;
}

// Appends the best part of each source file, and empties `found`.
static void choose_parts(str_list *found, str_list *part_paths) {
    struct string_pool sources = {0};
    size_t first = part_paths->count;
    struct source_name name;
    vec_for (path, found) {
        if (!layout_parse_part(*path, &name))
            continue;
        size_t index = first + string_pool_borrow(&sources, name.source) - 1;
        if (index == part_paths->count)
            vec_push(part_paths, *path);
        else if (!str_equal(*path, part_paths->items[index]) &&
                 part_rank_is_better(rank_of(&sources.arena, *path), rank_of(&sources.arena, part_paths->items[index])))
            part_paths->items[index] = *path;
    }
    string_pool_deinit(&sources);
    vec_deinit(found);
}

static void follow_links(const char *store, enum link_kind kind, struct str key, struct arena *arena, str_list *found) {
    str_list links = {0};
    layout_list(layout_link_directory(arena, store, kind, key), arena, &links);
    struct source_name name;
    vec_for (link, &links)
        if (layout_parse_link(*link, &name))
            layout_list_parts_of(store, name, arena, found);
    vec_deinit(&links);
}

void store_find_by_id(const char *store, struct str id, struct arena *arena, str_list *part_paths) {
    if (!store || !build_id_key(id).size)
        return;
    str_list found = {0};
    layout_list(layout_entry_directory(arena, store, layout_entry_of_id(arena, id)), arena, &found);
    follow_links(store, LINK_ID, build_id_key(id), arena, &found);
    choose_parts(&found, part_paths);
}

// The go command writes two to four hashes of twenty characters, with slashes between them.
static bool looks_like_go_id(struct str text) {
    size_t hashes = 0;
    for (; text.size; hashes++)
        if (str_split(&text, '/').size != GO_HASH_CHARACTERS)
            return false;
    return hashes >= 2;
}

bool store_find_by_id_text(const char *store, struct str text, struct arena *arena, str_list *part_paths) {
    text = str_trim(text);
    struct str rest = text, id;
    (void)(str_trim_prefix(&rest, STR("0x")) || str_trim_prefix(&rest, STR("0X")));
    struct buffer digits = {0};
    while (rest.size)
        buffer_append_str(&digits, str_split(&rest, '-'));
    size_t before = part_paths->count;
    bool is_hex = digits.size && str_from_hex(arena, buffer_view(&digits), &id);
    buffer_deinit(&digits);
    if (is_hex)
        store_find_by_id(store, id, arena, part_paths);
    if (part_paths->count == before)
        store_find_by_id(store, text, arena, part_paths);
    return part_paths->count > before || is_hex || looks_like_go_id(text);
}

void store_find_by_name(const char *store, struct str key, struct arena *arena, str_list *part_paths) {
    str_list found = {0};
    if (store)
        follow_links(store, LINK_NAME, key, arena, &found);
    choose_parts(&found, part_paths);
}

void store_list_parts(const char *store, struct arena *arena, str_list *part_paths) {
    str_list entries = {0}, found = {0};
    if (store)
        layout_list_entry_directories(store, arena, &entries);
    vec_for (entry, &entries)
        layout_list(entry->data, arena, &found);
    vec_deinit(&entries);
    choose_parts(&found, part_paths);
}
