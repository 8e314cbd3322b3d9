// psym store add, list, verify, remove and prune.
#include "base/text.h"
#include "commands.h"
#include "ingest/add.h"
#include "store/listing.h"
#include "store/prune_options.h"
#include "store/verify.h"

enum { FEW_LINES = 20 };

static const char *plural(size_t count, const char *one, const char *several) {
    return count == 1 ? one : several;
}

static void print_warnings(const struct settings *settings, const str_list *warnings) {
    vec_for (warning, warnings)
        if (!settings->quiet)
            text_print_message("%.*s", STR_ARG(*warning));
}

static void print_group(const struct settings *settings, const str_list *lines, const char *what, const char *remedy) {
    if (!lines->count)
        return;
    text_print_message("%zu %s:", lines->count, what);
    size_t shown = settings->job.search.verbose || lines->count <= FEW_LINES ? lines->count : FEW_LINES;
    for (size_t i = 0; i < shown; i++)
        text_print_message("  %.*s", STR_ARG(lines->items[i]));
    if (shown < lines->count)
        text_print_message("  and %zu more, which -v lists", lines->count - shown);
    if (remedy)
        text_print_message("  %s", remedy);
}

static void print_outcome(const struct settings *settings, struct add_outcome *outcome) {
    print_warnings(settings, &outcome->warnings);
    print_group(settings, &outcome->without_lines, "stored without source lines",
                "before deleting them, add their debug files or build them with -g");
    print_group(settings, &outcome->incomplete, "stored with only some of their source lines",
                "before deleting them, add them again with what is missing");
    text_print_message("added %zu %s (%s) to %s; %zu already there, %zu other %s skipped", outcome->added_count,
                       plural(outcome->added_count, "file", "files"),
                       listing_size(&outcome->arena, outcome->added_bytes).data, settings->job.search.store,
                       outcome->present_count, outcome->skipped_count, plural(outcome->skipped_count, "file", "files"));
}

static enum exit_status add(struct settings *settings, const str_list *paths) {
    struct add_outcome outcome = {0};
    struct error err;
    enum exit_status status = ingest_add(paths, &settings->job.search, &outcome, &err) ? EXIT_WRITTEN : fail(&err);
    if (status == EXIT_WRITTEN) {
        status = outcome.is_failure ? EXIT_FAILED : EXIT_WRITTEN;
        if (!settings->quiet || outcome.is_failure)
            print_group(settings, &outcome.refusals, "not stored", NULL);
        if (!settings->quiet)
            print_outcome(settings, &outcome);
    }
    add_outcome_deinit(&outcome);
    return status;
}

static enum exit_status print_list(const struct settings *settings, const struct inventory *inventory) {
    struct buffer text = {0};
    (settings->as_json ? listing_write_json : listing_write_table)(inventory, &text);
    if (!text.size && !settings->quiet)
        text_print_message("the store at %s is empty", settings->job.search.store);
    return print_output(&text);
}

static enum exit_status print_faults(const struct settings *settings, const struct inventory *inventory) {
    struct buffer text = {0};
    size_t faults = store_verify(inventory, &text), count = inventory->entries.count;
    enum exit_status status = print_output(&text);
    if (faults)
        text_print_message("%zu %s of the store cannot be used: add the binaries again, or `psym store remove` them",
                           faults, plural(faults, "file", "files"));
    else if (!settings->quiet)
        text_print_message("%zu %s in %s, and no damage", count, plural(count, "entry", "entries"),
                           settings->job.search.store);
    return faults ? EXIT_FAILED : status;
}

static enum exit_status inspect(const struct settings *settings,
                                enum exit_status (*print)(const struct settings *, const struct inventory *)) {
    struct inventory inventory;
    struct error err;
    enum exit_status status =
        inventory_init(&inventory, settings->job.search.store, &err) ? print(settings, &inventory) : fail(&err);
    inventory_deinit(&inventory);
    return status;
}

static enum exit_status list(struct settings *settings, const str_list *none) {
    (void)none;
    return inspect(settings, print_list);
}

static enum exit_status verify(struct settings *settings, const str_list *none) {
    (void)none;
    return inspect(settings, print_faults);
}

// `err` is NULL after success.
static enum exit_status conclude_removal(const struct settings *settings, struct removal *removal,
                                         const struct error *err) {
    if (settings->quiet && !settings->is_dry_run)
        removal->log.size = 0;
    enum exit_status status = print_output(&removal->log);
    print_warnings(settings, &removal->warnings);
    if (!err && !settings->quiet)
        text_print_message("%s %zu %s (%s), leaving %zu (%s)", settings->is_dry_run ? "would remove" : "removed",
                           removal->removed_count, plural(removal->removed_count, "entry", "entries"),
                           listing_size(&removal->arena, removal->removed_bytes).data, removal->kept_count,
                           listing_size(&removal->arena, removal->kept_bytes).data);
    removal_deinit(removal);
    return err ? fail(err) : status;
}

static enum exit_status remove_ids(struct settings *settings, const str_list *ids) {
    struct removal removal = {settings->job.search.store, settings->is_dry_run};
    struct error err;
    return conclude_removal(settings, &removal, removal_by_id(&removal, ids, &err) ? NULL : &err);
}

static bool has_limit(const struct settings *settings) {
    return settings->limits.seconds != NO_LIMIT || settings->limits.bytes != NO_LIMIT;
}

static enum exit_status prune(struct settings *settings, const str_list *none) {
    (void)none;
    struct error err;
    if (!has_limit(settings)) {
        error_set(&err, "store prune removes nothing without a limit: give --older-than or --max-size");
        return fail_usage(&err);
    }
    vec_for (path, &settings->keep_files)
        if (!prune_read_ids(path->data, &settings->arena, &settings->keep, &err))
            return fail(&err);
    struct removal removal = {settings->job.search.store, settings->is_dry_run};
    bool is_pruned = removal_by_limits(&removal, settings->limits, &settings->keep, &err);
    return conclude_removal(settings, &removal, is_pruned ? NULL : &err);
}

static const struct action {
    const char *name;
    const char *arguments;  // What it needs at least one of, or NULL if it takes none.
    enum exit_status (*run)(struct settings *settings, const str_list *arguments);
} actions[] = {
    {"add", "a file or a directory", add}, {"list", NULL, list},   {"verify", NULL, verify},
    {"remove", "a build ID", remove_ids},  {"prune", NULL, prune},
};

static bool check_usage(const struct settings *settings, const struct action *action, struct error *err) {
    if (!action)
        return error_set(err, "store needs one of add, list, verify, remove and prune");
    if (action->arguments && settings->arguments.count == 1)
        return error_set(err, "store %s needs %s", action->name, action->arguments);
    if (!action->arguments && settings->arguments.count > 1)
        return error_set(err, "store %s takes no argument, and got %s", action->name,
                         settings->arguments.items[1].data);
    if (settings->as_json && action->run != list)
        return error_set(err, "--json goes only with store list");
    if (settings->is_dry_run && action->run != prune && action->run != remove_ids)
        return error_set(err, "--dry-run goes only with store prune and store remove");
    if ((has_limit(settings) || settings->keep.count || settings->keep_files.count) && action->run != prune)
        return error_set(err, "limits and IDs to keep go only with store prune");
    return settings->job.search.store || error_set(err, "there is no store: give --store, or set PSYM_STORE or HOME");
}

enum exit_status command_store(struct settings *settings) {
    const struct action *action = NULL;
    for (size_t i = 0; i < COUNT_OF(actions) && settings->arguments.count; i++)
        if (str_equal(settings->arguments.items[0], str_from(actions[i].name)))
            action = &actions[i];
    struct error err;
    if (!check_usage(settings, action, &err) || !action)
        return fail_usage(&err);
    return action->run(settings, &(str_list){settings->arguments.items + 1, settings->arguments.count - 1});
}
