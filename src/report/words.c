#include "report/words.h"

#include <math.h>

#define SUPPLY "add the directory that holds the profiled build with --binary-path or PSYM_BINARY_PATH"

static const struct reason_words reasons[REASON_COUNT] = {
    [REASON_NONE] = {"named", "", ""},
    [REASON_NOT_CODE] = {"not-code", "the addresses lie in no code, as those of broken unwinding do",
                         "they do not count against coverage; for whole stacks, build with -fno-omit-frame-pointer"},
    [REASON_NO_ADDRESS] = {"no-address", "the profiler recorded neither an address nor a name",
                           "check how the profiler unwinds and symbolizes"},
    [REASON_NO_MAPPING] = {"no-mapping", "no mapping holds the addresses, and no binary is shown to be theirs",
                           "if they are the program's, give it as the first argument; if generated code, pass its "
                           "perf map"},
    [REASON_GENERATED_CODE] = {"generated-code", "the code lies in anonymous memory, as a JIT compiler's does",
                               "have the runtime write a perf-PID.map, and pass that file with --binary-path"},
    [REASON_PSEUDO_FILE] = {"pseudo-file", "the kernel provides this memory, and no file describes it",
                            "nothing can name these frames"},
    [REASON_SHARED_CACHE] = {"shared-cache", "they exist only in macOS's dyld shared cache, which psym does not read",
                             "extract them from the cache, and add that directory with --binary-path"},
    [REASON_NOT_FOUND] = {"not-found", "the binary was not found", SUPPLY},
    [REASON_DAMAGED] = {"damaged", "the binary is damaged or cannot be read", "get a sound copy of the file"},
    [REASON_OTHER_BUILD_ID] = {"other-build-id", "the file of that name is another build", SUPPLY},
    [REASON_OTHER_LAYOUT] = {"other-layout", "the file of that name does not fit the mapping, so it is another build",
                             SUPPLY},
    [REASON_OTHER_CODE] = {"other-code", "the stacks contradict the file of that name, so it is another build",
                           SUPPLY "; or, if you know better, force it with --use NAME=FILE"},
    [REASON_UNPROVEN] = {"unproven", "a file may be the one, but there is too little evidence that it ran",
                         "if it did, vouch for it with --binary-path, --sysroot or --use NAME=FILE"},
    [REASON_DEBUG_FILE_ONLY] =
        {"debug-file-only", "only a debug file was found, and nothing shows that it is of this build",
         "add the file that ran, even stripped, with --binary-path; or vouch for it with --use NAME=FILE"},
    [REASON_NO_BUILD_ID] = {"no-build-id", "the mapping has no build ID, and --require-build-id was given",
                            "link with --build-id and use a profiler that records it, or drop the option"},
    [REASON_AMBIGUOUS] = {"ambiguous", "several builds or readings fit equally well, and they disagree",
                          "choose the build with --use NAME=FILE, or record whole stacks and real mappings"},
    [REASON_UNPLACEABLE] = {"unplaceable", "the binary was found, but the mapping does not say where its code lay",
                            "supply the file that ran as well as its debug file, or record whole stacks and real "
                            "mappings"},
    [REASON_OUTSIDE_CODE] = {"outside-code", "the addresses lie outside the binary's code",
                             "they are another binary's, or junk: record real mappings, and build with frame pointers"},
    [REASON_NO_SYMBOL] = {"no-symbol", "the binary is stripped, and no symbol covers the addresses",
                          "add its debug file or an unstripped copy with --binary-path, or try --debuginfod"},
    [REASON_NOT_ASKED] = {"not-asked", "symbolization was turned off", "drop -symbolize=none"},
};

static bool is_of_the_system(struct str path) {
    return str_starts_with(path, STR("/usr/lib")) || str_starts_with(path, STR("/lib")) ||
           str_starts_with(path, STR("/usr/bin/"));
}

struct reason_words words_for_reason(enum blank_reason reason, const struct outcome *outcome) {
    struct reason_words words = reasons[reason];
    if (reason == REASON_NO_SYMBOL && is_of_the_system(outcome->name))
        words.remedy = "install its package's debug symbols (NAME-dbgsym, -dbg or -debuginfo), add them with "
                       "--binary-path, or try --debuginfod";
    if (reason == REASON_NO_SYMBOL && outcome->has_all_symbols) {
        words.cause = "no function covers the addresses: they are padding, or code without symbols";
        words.remedy = "if they are many, give that code symbols and debug information";
    }
    if (reason == REASON_NOT_FOUND && str_starts_with(outcome->name, STR("[kernel")))
        words.remedy = "pass its vmlinux, or a copy of its /proc/kallsyms, with --binary-path";
    if (reason == REASON_NOT_FOUND && str_contains(outcome->name, STR("vdso")))
        words.remedy =
            "save that machine's vDSO as vdso.so, as blank-frames.md shows, and add its directory with --binary-path";
    return words;
}

const char *words_for_reading(enum reading_kind kind) {
    static const char *const words[] = {
        [READING_RUN_TIME] = "run-time addresses",
        [READING_LINK] = "link-time addresses",
        [READING_FILE_OFFSET] = "file offsets",
        [READING_SEGMENT] = "addresses within the code segment",
        [READING_ANCHOR] = "kernel addresses, placed by an anchor symbol",
        [READING_SLIDE] = "run-time addresses, under a slide recovered from call sites",
        [READING_NEIGHBOUR] = "run-time addresses, placed by a neighbouring mapping",
    };
    return words[kind];
}

const char *words_for_match(const struct trial *trial) {
    static const char *const words[] = {"build ID", "name", "layout", "--use"};
    return trial->match == MATCH_NAME && trial->source == SOURCE_GIVEN ? "argument" : words[trial->match];
}

const char *words_for_confidence(const struct trial *trial) {
    if (trial->match == MATCH_BUILD_ID)
        return "verified";
    return trial->verdict == VERDICT_SUPPORTED ? "supported" : "unverified";
}

static void add_clause(struct buffer *out, size_t start, const char *clause) {
    buffer_format(out, "%s%s", out->size > start ? ", " : "", clause);
}

static void add_count(struct buffer *out, size_t start, uint32_t tested, uint32_t failed, const char *what) {
    if (!tested)
        return;
    add_clause(out, start, "");
    buffer_format(out, "%u of %u %s", tested - failed, tested, what);
}

void describe_evidence(const struct trial *trial, struct buffer *out) {
    const struct evidence *e = &trial->evidence;
    size_t start = out->size;
    if (trial->match == MATCH_BUILD_ID)
        add_clause(out, start, "the build ID matches");
    if (trial->fit >= FIT_PAGES && trial->reading.kind != READING_ANCHOR &&
        binary_identity(trial->binary)->format != FORMAT_SYMBOL_MAP)
        add_clause(out, start, "the layout fits");
    if (trial->has_inode)
        add_clause(out, start, "it has the recorded inode");
    add_count(out, start, e->callers, e->bad_callers,
              e->calls_are_stated ? "return addresses are call sites in its DWARF" : "return addresses follow a call");
    if (e->longest_bad_run > 2)
        buffer_format(out, " (%u in a row do not)", e->longest_bad_run);
    add_count(out, start, e->calls, e->bad_calls, "direct calls lead to the next frame");
    add_count(out, start, e->names, e->bad_names, "names in the profile agree");
    if (e->bad_addresses || (e->bad_if_moved && !e->callers))
        add_count(out, start, e->addresses, e->bad_addresses, "addresses can be those of instructions");
    if (!e->callers && trial->verdict != VERDICT_SUPPORTED)
        add_clause(out, start,
                   binary_knows_branches(trial->binary) ? "there are no callers to test"
                                                        : "its calls cannot be tested");
}

void describe_trial(const struct trial *trial, const struct region *region, struct str wanted_id, struct buffer *out) {
    const struct identity *binary = binary_identity(trial->binary);
    if (trial->verdict == VERDICT_OTHER_BUILD_ID) {
        struct arena arena = {0};
        buffer_format(out, "has build ID %s, but the profile needs %.*s",
                      binary->build_id.size ? str_to_hex(&arena, binary->build_id).data : binary->go_build_id.data,
                      STR_ARG(wanted_id));
        arena_deinit(&arena);
    } else if (trial->verdict == VERDICT_NOT_CODE) {
        buffer_append_str(out, STR("the mapping is one of its data segments"));
    } else if (trial->verdict == VERDICT_MISFIT) {
        buffer_append_str(out, STR("its segments do not fit the mapping and its addresses"));
    } else {
        bool is_chosen = (size_t)(trial - region->trials.items) < region->chosen;
        static const char *const results[] = {
            [VERDICT_REFUTED] = "refused", [VERDICT_UNPROVEN] = "unproven", [VERDICT_UNTESTABLE] = "unproven"};
        const char *result = trial->verdict < VERDICT_UNVERIFIED ? results[trial->verdict]
                             : region->reason == REASON_AMBIGUOUS || (is_chosen && region->chosen > 1) ? "tied"
                             : is_chosen ? words_for_confidence(trial)
                                         : "another fits better";
        buffer_format(out, "%s, as %s: ", result, words_for_reading(trial->reading.kind));
        describe_evidence(trial, out);
    }
}

struct str outcome_title(const struct outcome *outcome) {
    struct str name = path_base_name(outcome->name);
    return name.size ? name : outcome->build_id.size ? outcome->build_id : STR("(no name)");
}

double rounded_percent(double percent) {
    if (percent <= 0 || percent >= 100)
        return percent <= 0 ? 0 : 100;
    return fmin(fmax(round(percent * 10) / 10, 0.1), 99.9);
}
