// Joins the parts that were gathered into binaries, and remembers each answer.
#include "base/limits.h"
#include "search/gather.h"
#include "store/store.h"

struct search *search_open(const struct search_options *options) {
    struct search *search = memory_zeroed(1, sizeof *search);
    *search = (struct search){.options = options,
                              .finder = {find_companion, search},
                              .shelf = {&search->finder, options->verbose},
                              .scan = {&options->paths, options->sysroot},
                              .store_scan = {.store = options->store}};
    if (options->main_binary)
        vec_push(&search->given_files, str_from(options->main_binary));
    vec_for (path, &options->paths) {
        struct stat status;
        if (stat(path->data, &status) == 0 && S_ISREG(status.st_mode))
            vec_push(&search->given_files, *path);
    }
    return search;
}

void findings_deinit(struct findings *findings) {
    vec_deinit(&findings->leads);
    vec_deinit(&findings->damaged);
    findings->is_cut_short = false;
}

static void forget_answers(struct search *search) {
    vec_for (findings, &search->answers)
        findings_deinit(*findings);
    vec_deinit(&search->answers);
    string_pool_deinit(&search->questions);
}

void search_close(struct search *search) {
    forget_answers(search);
    shelf_deinit(&search->shelf);
    scan_deinit(&search->scan);
    scan_deinit(&search->store_scan);
    vec_for (scan, &search->folder_scans)
        scan_deinit(scan);
    vec_deinit(&search->folder_scans);
    string_pool_deinit(&search->folders);
    debuginfod_deinit(&search->debuginfod);
    vec_deinit(&search->given_files);
    vec_deinit(&search->binaries);
    string_pool_deinit(&search->binary_keys);
    arena_deinit(&search->arena);
    free(search);
}

const struct companion_finder *search_companion_finder(struct search *search) {
    return &search->finder;
}

bool search_discard_damaged(struct search *search) {
    bool found = shelf_discard_damaged(&search->shelf);
    if (found)
        forget_answers(search);
    return found;
}

const str_list *search_warnings(const struct search *search) {
    return &search->shelf.warnings.strings;
}

static struct binary *binary_of(struct search *search, struct part *image, struct part *debug) {
    const struct part *key[] = {image, debug};
    uint32_t number = string_pool_add(&search->binary_keys, (struct str){(const char *)key, sizeof key}) - 1;
    if (number == search->binaries.count) {
        struct binary *binary = arena_alloc(&search->arena, 1, sizeof *binary);
        *binary = binary_join(image, debug);
        binary->number = number;
        vec_push(&search->binaries, binary);
    }
    return search->binaries.items[number];
}

static struct str id_of(const struct part *part) {
    return part->identity.build_id.size ? part->identity.build_id : part->identity.go_build_id;
}

// `relatives` claim to be of the same build as `part`.
static void choose_parts(struct part *part, const part_list *relatives, struct part **image, struct part **debug) {
    vec_for (other, relatives) {
        bool is_better_image = !(*image)->identity.has_code && (*other)->identity.has_code;
        bool is_better_debug = part_richness(*other) > part_richness(*debug);
        if ((is_better_image || is_better_debug) && parts_have_same_code(part, *other)) {
            *image = is_better_image ? *other : *image;
            *debug = is_better_debug ? *other : *debug;
        }
    }
}

// `same_id` may be NULL, and those parts are then looked for.
static struct binary *complete(struct search *search, const struct wanted *wanted, struct part *part,
                               const part_list *same_id) {
    struct gathered found = {0};
    if (!same_id && id_of(part).size) {
        struct wanted by_id = *wanted;
        by_id.build_id = id_of(part);
        vec_push(&found.parts, part);
        gather_by_id(search, &by_id, false, &found);
    }
    struct part *image = part, *debug = part;
    choose_parts(part, same_id ? same_id : &found.parts, &image, &debug);
    if (!debug->identity.has_dwarf && image->identity.debuglink.size) {
        gather_by_debuglink(search, image, &found);
        choose_parts(image, &found.parts, &image, &debug);
    }
    gathered_deinit(&found);
    return binary_of(search, image, debug);
}

struct part *search_debug_part(struct search *search, struct part *part) {
    return complete(search, &(struct wanted){.path = str_from(part->origin)}, part, NULL)->debug;
}

// Without an ID, only a file that has nothing of its own to say is taken for a copy of another.
// Else both stay, and placement treats them as rivals.
static bool makes_redundant(const struct binary *kept, const struct binary *other) {
    const struct part *debug = other->debug;
    if (kept == other || kept->debug == debug)
        return binary_identity(kept)->has_code || !binary_identity(other)->has_code;
    if (part_richness(debug) > part_richness(kept->debug))
        return false;
    if (id_of(kept->image).size || id_of(other->image).size)
        return identity_has_id(binary_identity(kept), id_of(other->image)) &&
               parts_have_same_code(kept->image, other->image);
    return part_richness(debug) < part_richness(kept->debug) && !debug->identity.has_lines &&
           binary_identity(kept)->has_code && str_equal(kept->image->name, other->image->name) &&
           parts_have_same_code(kept->image, other->image);
}

static void add_lead(struct findings *out, struct lead lead) {
    vec_for (known, &out->leads) {
        if (makes_redundant(known->binary, lead.binary))
            return;
        if (makes_redundant(lead.binary, known->binary)) {
            *known = lead;
            return;
        }
    }
    if (out->leads.count < LIMIT_CANDIDATES)
        vec_push(&out->leads, lead);
    else
        out->is_cut_short = true;
}

// Takes over `gathered`.
static const struct findings *conclude(struct search *search, const struct wanted *wanted, struct gathered *gathered,
                                       enum source source, struct findings *out) {
    for (size_t i = 0; i < gathered->parts.count && !out->is_cut_short; i++) {
        struct part *part = gathered->parts.items[i];
        bool is_relative = identity_has_id(&part->identity, wanted->build_id);
        // A file with another ID is only mentioned, so its debug file is not worth a search.
        bool is_other_build = identity_contradicts_id(&part->identity, wanted->build_id);
        struct binary *binary = is_other_build ? binary_of(search, part, part)
                                               : complete(search, wanted, part, is_relative ? &gathered->parts : NULL);
        add_lead(out, (struct lead){binary, source});
    }
    vec_for (damage, &gathered->damaged)
        vec_push(&out->damaged, *damage);
    gathered_deinit(gathered);
    return out;
}

// True if the question is new. `*out` is then empty, for the caller to fill.
static bool is_new(struct search *search, char kind, const struct wanted *wanted, struct findings **out) {
    struct buffer key = {0};
    buffer_format(&key, "%c%d", kind, wanted->is_kernel);
    buffer_append_counted(&key, wanted->path);
    buffer_append_counted(&key, wanted->build_id);
    buffer_append_counted(&key, wanted->program_path);
    buffer_append_counted(&key, wanted->profile_directory);
    uint32_t number = string_pool_add(&search->questions, buffer_view(&key)) - 1;
    buffer_deinit(&key);
    bool is_new = number == search->answers.count;
    if (is_new)
        vec_push(&search->answers, (struct findings *)arena_alloc(&search->arena, 1, sizeof(struct findings)));
    *out = search->answers.items[number];
    return is_new;
}

const struct findings *search_by_id(struct search *search, const struct wanted *wanted, bool thorough) {
    struct findings *findings;
    if (!is_new(search, thorough ? 'T' : 'I', wanted, &findings))
        return findings;
    struct gathered gathered = {0};
    gather_by_id(search, wanted, thorough, &gathered);
    return conclude(search, wanted, &gathered, SOURCE_SUPPLIED, findings);
}

const struct findings *search_by_name(struct search *search, const struct wanted *wanted, enum source source) {
    struct findings *findings;
    if (!is_new(search, source == SOURCE_DEFAULT ? 'D' : 'N', wanted, &findings))
        return findings;
    struct gathered gathered = {0};
    gather_by_name(search, wanted, source, &gathered);
    return conclude(search, wanted, &gathered, source, findings);
}

const struct findings *search_given(struct search *search, struct str path_or_id) {
    struct wanted wanted = {.path = path_or_id};
    struct findings *findings;
    if (!is_new(search, 'G', &wanted, &findings))
        return findings;
    struct gathered gathered = {0};
    const char *path = str_copy(&search->arena, path_or_id).data;
    gather_path(search, path, SHELF_GIVEN, &gathered);
    struct str absence = shelf_open(&search->shelf, path, SHELF_GIVEN)->absence;
    if (absence.size)
        vec_push(&gathered.damaged, absence);
    str_list stored = {0};
    if (!gathered.parts.count)
        store_find_by_id_text(search->options->store, path_or_id, &search->arena, &stored);
    vec_for (part_path, &stored)
        gather_path(search, part_path->data, SHELF_STORED, &gathered);
    vec_deinit(&stored);
    return conclude(search, &wanted, &gathered, SOURCE_GIVEN, findings);
}

const struct findings *search_given_maps(struct search *search) {
    struct findings *findings;
    if (!is_new(search, 'M', &(struct wanted){0}, &findings))
        return findings;
    vec_for (path, &search->given_files) {
        const struct shelf_entry *entry = shelf_open(&search->shelf, path->data, SHELF_GIVEN);
        vec_for (part, &entry->parts)
            if ((*part)->identity.format == FORMAT_SYMBOL_MAP)
                add_lead(findings, (struct lead){binary_of(search, *part, *part), SOURCE_GIVEN});
        if (entry->damage.size)
            string_pool_borrow(&search->shelf.warnings, entry->damage);
    }
    return findings;
}

void search_by_layout(struct search *search, bool (*fits)(const void *context, const struct identity *identity),
                      const void *context, struct findings *out) {
    scan_identify(&search->scan);
    scan_identify(&search->store_scan);
    struct gathered opened = {0}, fitting = {0};
    vec_for (stored, &search->store_scan.binaries)
        if (opened.parts.count <= 4 * (size_t)LIMIT_CANDIDATES && fits(context, &stored->identity))
            gather_path(search, stored->path.data, SHELF_STORED, &opened);
    vec_for (path, &search->given_files)
        gather_path(search, path->data, SHELF_FOUND, &opened);
    vec_for (file, &search->scan.binaries)
        if (opened.parts.count <= 4 * (size_t)LIMIT_CANDIDATES && fits(context, &file->identity))
            gather_path(search, file->path.data, SHELF_FOUND, &opened);
    vec_for (part, &opened.parts)
        if (fits(context, &(*part)->identity))
            vec_push(&fitting.parts, *part);
    findings_deinit(out);
    conclude(search, &(struct wanted){0}, &fitting, SOURCE_SUPPLIED, out);
    out->is_cut_short |= opened.parts.count > 4 * (size_t)LIMIT_CANDIDATES;
    gathered_deinit(&opened);
}
