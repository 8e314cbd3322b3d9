#include "destination.h"

#include <unistd.h>

#include "base/atomic_file.h"
#include "object/object.h"
#include "profile/read.h"

// Absolute, and without "." or "..". Symlinks stay, since outputs keep the names that the user sees.
static struct str plain_path(struct arena *arena, const char *path) {
    char *current = path[0] == '/' ? NULL : getcwd(NULL, 0);
    struct str rest = str_format(arena, "%s/%s", current ? current : "", path), plain = {0};
    free(current);
    while (rest.size) {
        struct str name = str_split(&rest, '/');
        if (str_equal(name, STR("..")))
            plain =
                str_take(plain, plain.size ? (size_t)((char *)memrchr(plain.data, '/', plain.size) - plain.data) : 0);
        else if (name.size && !str_equal(name, STR(".")))
            plain = str_format(arena, "%.*s/%.*s", STR_ARG(plain), STR_ARG(name));
    }
    return plain;
}

bool routes_into_directory(route_list *routes, const char *directory, enum output_format format, struct arena *arena,
                           struct error *err) {
    struct str common = plain_path(arena, routes->items[0].input);
    vec_for (route, routes) {
        if (strcmp(route->input, "-") == 0)
            return error_set(err, "standard input has no name to keep under --output-dir; use -o");
        struct str path = plain_path(arena, route->input);
        while (common.size && (!str_ends_with(common, STR("/")) || !str_starts_with(path, common)))
            common.size--;
    }
    vec_for (route, routes) {
        struct str name = str_drop(plain_path(arena, route->input), common.size);
        str_trim_suffix(&name, STR(".gz"));
        str_trim_suffix(&name, STR(".pb"));
        route->output =
            str_format(arena, "%s/%.*s%s", directory, STR_ARG(name), format == OUTPUT_FOLDED ? ".folded" : ".pb.gz")
                .data;
        route->creates_directories = true;
    }
    return true;
}

// Regular files by device and inode, and paths that do not exist yet.
struct claims {
    struct string_pool keys;
    str_list paths;
    struct arena arena;
};

// The earlier path that is the same file as `path`, or NULL. Streams and devices are nobody's.
static const char *claim(struct claims *claims, const char *path, bool *is_regular) {
    struct stat status = {0};
    bool is_stream = strcmp(path, "-") == 0, exists = !is_stream && stat(path, &status) == 0;
    *is_regular = exists && S_ISREG(status.st_mode);
    if (is_stream || (exists && !*is_regular))
        return NULL;
    uint64_t file[] = {status.st_dev, status.st_ino};
    struct str key = exists ? (struct str){(const char *)file, sizeof file} : plain_path(&claims->arena, path);
    uint32_t number = string_pool_add(&claims->keys, key);
    if (number && number <= claims->paths.count)
        return claims->paths.items[number - 1].data;
    if (number)
        vec_push(&claims->paths, str_from(path));
    return NULL;
}

static void claims_deinit(struct claims *claims) {
    string_pool_deinit(&claims->keys);
    vec_deinit(&claims->paths);
    arena_deinit(&claims->arena);
}

// One that cannot be read will fail by itself, and stay as it is.
static bool is_of_other_format(const char *path) {
    struct profile profile = {0};
    struct error ignored;
    bool is_other = profile_read(path, &profile, &ignored) && strcmp(profile.format, PROFILE_FORMAT_PPROF) != 0;
    profile_deinit(&profile);
    return is_other;
}

// `own_input` is the input that this output may replace, or NULL.
static bool check_output(struct claims *inputs, struct claims *outputs, const char *path, const char *own_input,
                         struct error *err) {
    bool is_regular;
    const char *other = claim(outputs, path, &is_regular);
    if (other)
        return error_set(err, "two outputs would be written to %s", path);
    if (!is_regular)
        return true;
    if (object_is_at(path, OBJECT_FOUND))
        return error_set(err, "%s is a binary, and psym never replaces one", path);
    const char *input = claim(inputs, path, &is_regular);
    if (input && (input != own_input || is_of_other_format(input)))
        return error_set(err, "%s is an input, and only a pprof profile may be replaced by its own pprof output", path);
    return true;
}

bool routes_check(route_list *routes, enum output_format format, const char *report, const str_list *others,
                  struct error *err) {
    struct claims inputs = {0}, outputs = {0};
    bool is_safe = true, is_regular;
    vec_for (route, routes)
        claim(&inputs, route->input, &route->can_be_read_again);
    vec_for (route, routes)
        if (strcmp(route->input, "-") == 0)
            claim(&inputs, "/dev/stdin", &is_regular);
    vec_for (path, others)
        claim(&inputs, path->data, &is_regular);
    vec_for (route, routes) {
        const char *own_input =
            format == OUTPUT_PPROF
                ? claim(&inputs, strcmp(route->input, "-") ? route->input : "/dev/stdin", &is_regular)
                : NULL;
        is_safe = is_safe && (!route->output || check_output(&inputs, &outputs, route->output, own_input, err));
    }
    is_safe = is_safe && (!report || check_output(&inputs, &outputs, report, NULL, err));
    claims_deinit(&inputs);
    claims_deinit(&outputs);
    return is_safe;
}

bool route_write(const struct route *route, struct str bytes, struct error *err) {
    struct arena arena = {0};
    const char *directory = str_copy(&arena, path_directory(str_from(route->output))).data;
    bool written = (!route->creates_directories || directory_create(directory, err)) &&
                   atomic_file_write(route->output, bytes, WRITE_CACHED, err);
    arena_deinit(&arena);
    return written;
}
