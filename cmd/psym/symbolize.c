// psym PROFILE, and psym explain.
#include <unistd.h>

#include "base/atomic_file.h"
#include "base/text.h"
#include "commands.h"

// As in pprof, the first of several arguments may be the main program. A bundle such as a .dSYM is searched instead.
static bool take_binary(struct settings *settings) {
    struct str first = settings->arguments.items[0];
    struct stat status;
    if (settings->arguments.count < 2 || stat(first.data, &status))
        return false;
    if (S_ISDIR(status.st_mode) && str_contains(first, STR(".dSYM"))) {
        vec_push(&settings->job.search.paths, first);
        return true;
    }
    if (!object_is_at(first.data, OBJECT_GIVEN))
        return false;
    settings->job.search.main_binary = settings->job.placement.main_binary = first.data;
    return true;
}

// Says what was probably meant by several inputs, where there can be only one.
static bool reject_inputs(const struct settings *settings, const route_list *routes, struct error *err) {
    const char *first = routes->items[0].input, *last = vec_last(routes)->input;
    struct stat status;
    if (stat(first, &status))
        return error_from_errno(err, first);
    if (S_ISDIR(status.st_mode))
        return error_set(err, "%s is a directory. To search it for binaries, say --binary-path %s", first, first);
    if (object_is_at(last, OBJECT_GIVEN))
        return error_set(err, "%s is a binary. Put it before the profile, or say --binary-path %s", last, last);
    if (settings->command == COMMAND_EXPLAIN)
        return error_set(err, "explain takes one profile, and %s is no binary", first);
    return error_set(err,
                     "%s is no binary, and psym does not merge profiles. Run `psym PROFILE... --output-dir "
                     "DIR`, then `pprof -proto -output=OUT DIR/*`",
                     first);
}

static bool choose_outputs(struct settings *settings, route_list *routes, struct error *err) {
    if (settings->output && settings->output_directory)
        return error_set(err, "-o and --output-dir exclude each other");
    if (settings->output_directory)
        return routes_into_directory(routes, settings->output_directory, settings->job.format, &settings->arena, err);
    if (routes->count > 1)
        return reject_inputs(settings, routes, err);
    if (settings->command == COMMAND_EXPLAIN)
        return true;
    if (!settings->output && settings->job.format == OUTPUT_PPROF && isatty(STDOUT_FILENO))
        return error_set(err, "a profile is not for a terminal: name a file with -o");
    routes->items[0].output = settings->output ? settings->output : "-";
    return !settings->report || strcmp(settings->report, "-") != 0 || strcmp(routes->items[0].output, "-") != 0 ||
           error_set(err, "the profile and the report cannot both go to standard output");
}

static bool plan(struct settings *settings, route_list *routes, struct error *err) {
    if (!settings->arguments.count)
        return error_set(err, "no profile was given");
    for (size_t i = take_binary(settings); i < settings->arguments.count; i++)
        vec_push(routes, (struct route){.input = settings->arguments.items[i].data});
    str_list others = {0};
    vec_for (path, &settings->job.search.paths)
        vec_push(&others, *path);
    vec_for (use, &settings->job.placement.uses)
        vec_push(&others, use->file);
    if (settings->job.search.main_binary)
        vec_push(&others, settings->arguments.items[0]);
    bool is_sound = choose_outputs(settings, routes, err) &&
                    routes_check(routes, settings->job.format, settings->report, &others, err);
    vec_deinit(&others);
    return is_sound;
}

static enum exit_status print_explanation(const struct report *report) {
    const char *no_colour = getenv("NO_COLOR"), *terminal = getenv("TERM");
    bool has_colour =
        isatty(STDOUT_FILENO) && !(no_colour && *no_colour) && !(terminal && strcmp(terminal, "dumb") == 0);
    struct buffer text = {0};
    if (!report->profiles.items[0].error.size)
        report_write_explanation(report, has_colour, &text);
    return print_output(&text);
}

static enum exit_status write_report(const struct settings *settings, const struct report *report) {
    struct buffer text = {0};
    struct error err;
    (settings->report_is_markdown ? report_write_markdown : report_write_json)(report, &text);
    bool written = atomic_file_write(settings->report, buffer_view(&text), WRITE_CACHED, &err);
    buffer_deinit(&text);
    return written ? EXIT_WRITTEN : fail(&err);
}

static enum exit_status conclude(const struct settings *settings, struct report *report) {
    report_check_given_files(report, &settings->job.placement);
    report_check_coverage(report, settings->min_coverage);
    vec_for (glob, &settings->required)
        report_check_required(report, glob->data);
    bool has_failed = settings->report && write_report(settings, report) != EXIT_WRITTEN;
    if (settings->command == COMMAND_EXPLAIN)
        has_failed |= print_explanation(report) != EXIT_WRITTEN;
    else
        print_summary(settings, report);
    vec_for (profile, &report->profiles) {
        if (profile->error.size)
            text_print_message("%s", profile->error.data);
        has_failed |= profile->error.size > 0;
    }
    vec_for (gate, &report->failed_gates)
        text_print_message("%s", gate->data);
    return has_failed ? EXIT_FAILED : report->failed_gates.count ? EXIT_GATE : EXIT_WRITTEN;
}

enum exit_status command_symbolize(struct settings *settings) {
    route_list routes = {0};
    struct report report = {.by_mapping = settings->command == COMMAND_EXPLAIN};
    struct error err;
    bool is_planned = plan(settings, &routes, &err);
    if (is_planned)
        symbolize(routes.items, routes.count, &settings->job, &report);
    enum exit_status status = is_planned ? conclude(settings, &report) : fail_usage(&err);
    report_deinit(&report);
    vec_deinit(&routes);
    return status;
}
