// Data moves through the stages once: read, normalize, place (which searches), look up, fill, report, write.
// All profiles are placed before the first lookup, so that each binary is walked once for all of them.
#include "symbolize.h"

#include "base/file.h"
#include "base/progress.h"
#include "profile/folded.h"
#include "profile/proto.h"
#include "profile/prune.h"
#include "profile/read.h"

enum { MOST_ATTEMPTS = 4 };
// Profiles beyond this are dropped after their addresses are gathered, and read again to be written.
#define KEPT_BYTES ((size_t)128 << 20)

struct input {
    const struct route *route;
    struct profile profile;
    struct placement placement;
    bool is_loaded;
    struct str failure;  // Why it could not be read.
};

struct run {
    const struct symbolize_options *options;
    struct search *search;
    struct resolver *resolver;
    struct report *report;
};

static void unload(struct input *input) {
    placement_deinit(&input->placement);
    profile_deinit(&input->profile);
    input->is_loaded = false;
}

static bool load(const struct run *run, struct input *input, struct error *err) {
    struct profile *profile = &input->profile;
    if (!profile_read(input->route->input, profile, err))
        return false;
    profile->written_at = file_modified_at(input->route->input);
    if (run->options->main_build_id && profile->mappings.count && !profile->mappings.items[0].build_id.size)
        profile->mappings.items[0].build_id = str_from(run->options->main_build_id);
    normalized_init(&input->placement.normalized, profile);
    if (!run->options->placement.disabled)
        normalize(profile, &input->placement.normalized);
    return input->is_loaded = true;
}

static void place_input(const struct run *run, struct input *input) {
    placement_deinit(&input->placement);
    place(&input->profile, path_directory(str_from(input->route->input)), run->search, &run->options->placement,
          &input->placement);
}

static void gather_addresses(const struct run *run, struct input *inputs, size_t count) {
    size_t kept = 0;
    progress_begin("reading profiles", count);
    for (struct input *input = inputs; input < inputs + count; input++) {
        struct error err;
        if (!input->is_loaded && !input->failure.size && !load(run, input, &err)) {
            input->failure = report_keep(run->report, str_from(err.text));
            unload(input);
        }
        if (input->is_loaded) {
            place_input(run, input);
            resolver_want(run->resolver, &input->profile, &input->placement);
        }
        kept += profile_size(&input->profile);
        if (kept > KEPT_BYTES && count > 1 && input->route->can_be_read_again)
            unload(input);
        progress_advance(1);
    }
    progress_end();
}

// A file that turns out damaged may have misled any decision. So all are made again without it.
static bool look_up(struct run *run, struct input *inputs, size_t count) {
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        if (run->resolver)
            resolver_close(run->resolver);
        run->resolver = resolver_open(&run->options->resolve);
        gather_addresses(run, inputs, count);
        resolver_look_up(run->resolver);
        if (!search_discard_damaged(run->search))
            return true;
    }
    return false;
}

static bool write_profile(const struct run *run, struct input *input, struct error *err) {
    const struct symbolize_options *options = run->options;
    struct profile *profile = &input->profile;
    if (options->all_frames)
        profile->drop_frames = profile->keep_frames = 0;
    if (options->prune && !profile_prune(profile, err)) {
        error_prefix(err, "%s: not pruned", input->route->input);
        report_add_warning(run->report, str_from(err->text));
    }
    vec_for (comment, &options->comments)
        profile_add_comment(profile, *comment);
    struct buffer bytes = {0};
    if (options->format == OUTPUT_FOLDED)
        folded_encode(profile, &bytes);
    else
        proto_encode(profile, &bytes);
    bool written = route_write(input->route, buffer_view(&bytes), err);
    buffer_deinit(&bytes);
    return written;
}

static bool finish_input(const struct run *run, struct input *input, struct error *err) {
    if (input->failure.size)
        return error_set(err, "%s", input->failure.data);
    if (!input->is_loaded) {
        if (!load(run, input, err))
            return false;
        place_input(run, input);
    }
    placement_repair(&input->placement, &input->profile);
    const enum blank_reason *reasons = resolver_fill(run->resolver, &input->profile, &input->placement);
    report_add_profile(run->report, &input->profile, &input->placement, run->resolver, reasons);
    return !input->route->output || write_profile(run, input, err);
}

void symbolize(const struct route *routes, size_t count, const struct symbolize_options *options,
               struct report *report) {
    struct run run = {options, search_open(&options->search), NULL, report};
    struct input *inputs = memory_zeroed(count, sizeof *inputs);
    for (size_t i = 0; i < count; i++)
        inputs[i].route = &routes[i];
    bool is_stable = look_up(&run, inputs, count);
    progress_begin("writing profiles", count);
    for (struct input *input = inputs; input < inputs + count; input++) {
        struct error err;
        report_begin_profile(report, str_from(input->route->input), str_from(input->route->output));
        if (!is_stable)
            error_set(&err, "%s: its binaries keep changing while they are read", input->route->input);
        if (!is_stable || !finish_input(&run, input, &err))
            report_fail_profile(report, &err);
        unload(input);
        progress_advance(1);
    }
    progress_end();
    vec_for (warning, search_warnings(run.search))
        report_add_warning(report, *warning);
    report_finish(report);
    free(inputs);
    resolver_close(run.resolver);
    search_close(run.search);
}
