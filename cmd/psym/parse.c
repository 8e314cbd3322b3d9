// From the words of the command line, and the environment, to the settings.
#include <getopt.h>

#include "base/progress.h"
#include "options.h"
#include "store/store.h"

enum { NO_OPTION = 1, FIRST_ROW = 256 };

static bool is_report_flag_of_pprof(struct str name) {
    struct str flags =
        STR("top text tree peek list weblist disasm traces tags raw dot svg png pdf gif ps web http "
            "callgrind topproto comments eog evince gv kcachegrind base diff_base focus ignore hide show "
            "show_from tagfocus tagignore sample_index nodecount nodefraction edgefraction cum flat "
            "lines files functions addresses noinlines inuse_space inuse_objects alloc_space "
            "alloc_objects unit call_tree");
    while (flags.size)
        if (str_equal(name, str_split(&flags, ' ')))
            return true;
    return false;
}

static bool reject(const char *word, struct str name, struct error *err) {
    if (is_report_flag_of_pprof(name))
        return error_set(err, "%s is for pprof's reports. Run `psym PROFILE -o out.pb.gz`, then `pprof %s out.pb.gz`",
                         word, word);
    return error_set(err, "unknown option %s", word);
}

// Letters are listed as long options too. Then getopt never reads -proto as -p roto, nor bundles letters.
static struct option *list_options(struct arena *arena) {
    struct option *list = arena_alloc(arena, 2 * option_count + 1, sizeof *list), *next = list;
    for (size_t i = 0; i < option_count; i++) {
        const struct option_row *row = &option_table[i];
        struct option option = {row->name, row->value ? required_argument : no_argument, NULL, FIRST_ROW + (int)i};
        *next++ = option;
        option.name = arena_copy(arena, &row->letter, 1);
        if (row->letter)
            *next++ = option;
    }
    return list;
}

static const struct option_row *row_named(struct str name) {
    for (const struct option_row *row = option_table; row < option_table + option_count; row++)
        if (str_equal(name, str_from(row->name)) || (row->letter && str_equal(name, (struct str){&row->letter, 1})))
            return row;
    return NULL;
}

// `code` is getopt's result for `word`. getopt takes abbreviations, which a later option could break, so the row
// goes by the word itself.
static bool apply_option(struct settings *settings, int code, const char *word, struct error *err) {
    struct str rest = str_from(word + (word[1] == '-' ? 2 : 1)), name = str_split(&rest, '=');
    const struct option_row *row = row_named(name);
    const char *value = optarg;
    uint64_t number;
    if (!row && word[1] == 'j' && str_parse_decimal(str_from(word + 2), &number)) {
        row = row_named(STR("j"));
        value = word + 2;
    } else if (!row) {
        return reject(word, name, err);
    } else if (code < FIRST_ROW) {
        return error_set(err, row->value ? "%s needs a value" : "%s takes no value", word);
    }
    if (!(row->commands & settings->command))
        return error_set(err, "%s does not go with this command", word);
    if (row->value)
        error_set(err, "\"%s\" is not a valid %s", value, row->value);
    return row->apply(settings, value, err) || error_prefix(err, "--%s", row->name);
}

static enum command command_of(const char *word) {
    static const char *const names[] = {"explain", "lookup", "store"};
    for (unsigned i = 0; word && i < COUNT_OF(names); i++)
        if (strcmp(word, names[i]) == 0)
            return (enum command)(COMMAND_EXPLAIN << i);
    return COMMAND_SYMBOLIZE;
}

static void add_paths_from(struct settings *settings, const char *variable) {
    for (struct str rest = str_from(getenv(variable)); rest.size;) {
        struct str path = str_split(&rest, ':');
        if (path.size)
            vec_push(&settings->job.search.paths, str_copy(&settings->arena, path));
    }
}

static void complete(struct settings *settings) {
    struct symbolize_options *job = &settings->job;
    add_paths_from(settings, "PSYM_BINARY_PATH");
    add_paths_from(settings, "PPROF_BINARY_PATH");
    job->search.store = store_directory(&settings->arena, settings->store);
    job->prune |= job->format == OUTPUT_FOLDED;
    if (job->placement.disabled)
        job->resolve = (struct resolve_options){.demangle = DEMANGLE_NONE, .source_maps = job->resolve.source_maps};
    job->placement.force = job->resolve.force;
    if (settings->quiet)
        progress_silence();
}

bool settings_parse(int argc, char **argv, struct settings *out, struct error *err) {
    *out = (struct settings){
        .command = command_of(argv[argc ? 1 : 0]), .job.search.default_paths = true, .limits = {NO_LIMIT, NO_LIMIT}};
    const struct option *options = list_options(&out->arena);
    optind = out->command == COMMAND_SYMBOLIZE ? 1 : 2;
    opterr = 0;
    for (int at = optind, code; (code = getopt_long_only(argc, argv, "-:", options, NULL)) != -1; at = optind) {
        if (code == NO_OPTION)
            vec_push(&out->arguments, str_from(optarg));
        else if (!apply_option(out, code, argv[at], err))
            return false;
    }
    while (optind < argc)
        vec_push(&out->arguments, str_from(argv[optind++]));
    out->wants_help |= argc == 2 && strcmp(argv[1], "help") == 0;
    complete(out);
    return true;
}

void settings_deinit(struct settings *settings) {
    vec_deinit(&settings->arguments);
    vec_deinit(&settings->required);
    vec_deinit(&settings->keep);
    vec_deinit(&settings->keep_files);
    vec_deinit(&settings->job.search.paths);
    vec_deinit(&settings->job.placement.uses);
    vec_deinit(&settings->job.resolve.source_maps);
    vec_deinit(&settings->job.comments);
    arena_deinit(&settings->arena);
}
