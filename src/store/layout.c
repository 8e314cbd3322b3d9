#include "store/layout.h"

#include <dirent.h>
#include <inttypes.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

enum { LONGEST_PLAIN_ID = 32, SHARD_DIGITS = 2, SHORT_HASH_DIGITS = 16, LONG_HASH_DIGITS = 2 * SOURCE_HASH_BYTES };

static struct str long_hash(struct arena *arena, struct str bytes, uint64_t seed) {
    XXH128_canonical_t hash;
    XXH128_canonicalFromHash(&hash, XXH3_128bits_withSeed(bytes.data, bytes.size, seed));
    return str_copy(arena, (struct str){(const char *)hash.digest, sizeof hash.digest});
}

static uint64_t short_hash(struct str bytes) {
    return XXH3_64bits(bytes.data, bytes.size);
}

struct str layout_source_hash(struct arena *arena, struct str bytes) {
    return long_hash(arena, bytes, 0);
}

struct str layout_entry_of_id(struct arena *arena, struct str id) {
    id = build_id_key(id);
    return str_to_hex(arena, id.size > LONGEST_PLAIN_ID ? long_hash(arena, id, 0) : id);
}

struct source_name layout_source_name(struct arena *arena, const struct identity *identity, struct str source_hash) {
    struct str id = build_id_key(identity->build_id).size      ? identity->build_id
                    : build_id_key(identity->go_build_id).size ? identity->go_build_id
                                                               : source_hash;
    return (struct source_name){layout_entry_of_id(arena, id), str_to_hex(arena, source_hash)};
}

static const char *sharded(struct arena *arena, const char *store, const char *tree, struct str name) {
    return str_format(arena, "%s/%s/%.*s/%.*s", store, tree, STR_ARG(str_take(name, SHARD_DIGITS)), STR_ARG(name)).data;
}

const char *layout_entry_directory(struct arena *arena, const char *store, struct str entry) {
    return sharded(arena, store, "builds", entry);
}

const char *layout_part_path(struct arena *arena, const char *store, struct source_name name, struct str part) {
    const char *directory = layout_entry_directory(arena, store, name.entry);
    return str_format(arena, "%s/%.*s-%016" PRIx64 ".part", directory, STR_ARG(name.source), short_hash(part)).data;
}

const char *layout_link_directory(struct arena *arena, const char *store, enum link_kind kind, struct str key) {
    return sharded(arena, store, "links", str_to_hex(arena, long_hash(arena, key, kind)));
}

const char *layout_link_path(struct arena *arena, const char *directory, struct source_name name, struct str text) {
    struct str path = str_format(arena, "%s/%.*s-%.*s-%016" PRIx64 ".link", directory, STR_ARG(name.entry),
                                 STR_ARG(name.source), short_hash(text));
    return path.data;
}

static bool is_hex(struct str text, size_t fewest, size_t most) {
    for (size_t i = 0; i < text.size; i++)
        if ((text.data[i] < '0' || text.data[i] > '9') && (text.data[i] < 'a' || text.data[i] > 'f'))
            return false;
    return text.size >= fewest && text.size <= most;
}

static bool is_entry(struct str text) {
    return is_hex(text, SHARD_DIGITS, (size_t)2 * LONGEST_PLAIN_ID);
}

static bool parse_source(struct str rest, struct str suffix, struct source_name *out) {
    out->source = str_split(&rest, '-');
    return is_entry(out->entry) && is_hex(out->source, LONG_HASH_DIGITS, LONG_HASH_DIGITS) &&
           str_trim_suffix(&rest, suffix) && is_hex(rest, SHORT_HASH_DIGITS, SHORT_HASH_DIGITS);
}

bool layout_parse_part(struct str path, struct source_name *out) {
    out->entry = path_base_name(path_directory(path));
    return parse_source(path_base_name(path), STR(".part"), out);
}

bool layout_parse_link(struct str path, struct source_name *out) {
    struct str rest = path_base_name(path);
    out->entry = str_split(&rest, '-');
    return parse_source(rest, STR(".link"), out);
}

bool layout_name_fits(struct str path, struct str bytes) {
    uint64_t hash = 0;
    struct str digits = str_drop(path, path.size - SHORT_HASH_DIGITS - strlen(".part"));
    return str_parse_hex(str_take(digits, SHORT_HASH_DIGITS), &hash) && hash == short_hash(bytes);
}

static int compare_names(const struct dirent **a, const struct dirent **b) {
    return strcmp((*a)->d_name, (*b)->d_name);
}

void layout_list(const char *directory, struct arena *arena, str_list *paths) {
    struct dirent **names = NULL;
    int count = scandir(directory, &names, NULL, compare_names);
    for (int i = 0; i < count; i++) {
        const char *name = names[i]->d_name;
        if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0 && !strchr(name, '\\'))
            vec_push(paths, str_format(arena, "%s/%s", directory, name));
        free(names[i]);
    }
    free(names);
}

static void list_tree(const char *store, const char *tree, struct arena *arena, str_list *paths) {
    str_list shards = {0}, found = {0};
    layout_list(str_format(arena, "%s/%s", store, tree).data, arena, &shards);
    vec_for (shard, &shards) {
        struct str prefix = path_base_name(*shard);
        found.count = 0;
        if (is_hex(prefix, SHARD_DIGITS, SHARD_DIGITS))
            layout_list(shard->data, arena, &found);
        vec_for (path, &found)
            if (is_entry(path_base_name(*path)) && str_starts_with(path_base_name(*path), prefix))
                vec_push(paths, *path);
    }
    vec_deinit(&found);
    vec_deinit(&shards);
}

void layout_list_entry_directories(const char *store, struct arena *arena, str_list *paths) {
    list_tree(store, "builds", arena, paths);
}

void layout_list_link_directories(const char *store, struct arena *arena, str_list *paths) {
    list_tree(store, "links", arena, paths);
}

void layout_list_parts_of(const char *store, struct source_name name, struct arena *arena, str_list *paths) {
    str_list all = {0};
    layout_list(layout_entry_directory(arena, store, name.entry), arena, &all);
    struct source_name found;
    vec_for (path, &all)
        if (layout_parse_part(*path, &found) && str_equal(found.source, name.source))
            vec_push(paths, *path);
    vec_deinit(&all);
}
