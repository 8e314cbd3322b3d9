// Warnings about files that the user named, and that came to nothing. Without them a slip goes unnoticed whenever
// the search finds something else.
#include "object/object.h"
#include "report/report.h"

// Whether the outcome is of that build, may be, or already says why it is not.
static bool accounts_for(const struct outcome *outcome, struct str path, struct str build_id) {
    bool came_named = !outcome->file.size && !outcome->build_id.size && outcome->tally.by_reason[REASON_NONE].locations;
    return came_named || str_equal(outcome->file_id, build_id) || str_equal(outcome->build_id, build_id) ||
           str_starts_with(outcome->detail, path);
}

static void check_file(struct report *report, struct str path, struct arena *arena) {
    struct object *object = NULL;
    struct error ignored;
    if (object_open(path.data, 0, OBJECT_GIVEN, &object, &ignored) != OBJECT_OPENED)
        return;
    struct str build_id = str_to_hex(arena, object->identity.build_id);
    bool is_unused = build_id.size && object->slice_count <= 1;
    object_close(object);
    vec_for (outcome, &report->outcomes)
        is_unused = is_unused && !accounts_for(outcome, path, build_id);
    if (is_unused)
        report_add_warning(report, str_format(arena, "%s was not used: no frame is shown to be of its build, %s",
                                              path.data, build_id.data));
}

static bool is_called(struct str path, struct str name) {
    return str_equal(path, name) || str_equal(path_base_name(path), name);
}

static bool has_mapping(const struct report *report, struct str name) {
    vec_for (path, &report->binary_names.strings)
        if (is_called(*path, name))
            return true;
    vec_for (outcome, &report->outcomes)
        if (is_called(outcome->recorded.filename, name))
            return true;
    return false;
}

void report_check_given_files(struct report *report, const struct placement_options *options) {
    if (options->disabled || !report->outcomes.count)
        return;
    struct arena arena = {0};
    if (options->main_binary)
        check_file(report, str_from(options->main_binary), &arena);
    vec_for (use, &options->uses) {
        if (has_mapping(report, use->name))
            check_file(report, use->file, &arena);
        else
            report_add_warning(report, str_format(&arena, "--use: no mapping is called %.*s; `psym explain` lists them",
                                                  STR_ARG(use->name)));
    }
    arena_deinit(&arena);
}
