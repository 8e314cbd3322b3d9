// The order in which candidates are tried: those that the user forces, then by build ID, by name, and by layout.
// Each round sees only the sites that are still open.
#include "placement/site.h"

struct inquiry {
    struct site *sites;  // The open ones come first.
    size_t open, count;
    struct wanted wanted;
    struct arena arena;
};

static bool has_verdict(const struct region *region, enum verdict verdict, const struct binary *binary) {
    vec_for (trial, &region->trials)
        if (trial->verdict == verdict && trial->binary == binary)
            return true;
    return false;
}

// A data mapping has no evidence of its own. It is closed by its build ID, or once a sibling has chosen the binary.
static bool is_closed(struct region *region, const struct binary *chosen_by_sibling) {
    vec_for (trial, &region->trials)
        if (!region->chosen && trial->verdict == VERDICT_NOT_CODE &&
            (trial->match == MATCH_BUILD_ID || trial->binary == chosen_by_sibling))
            region->reason = REASON_NOT_CODE;
    return region->chosen || region->reason != REASON_NONE;
}

static void close_sites(struct inquiry *inquiry) {
    const struct binary *chosen = NULL;
    for (size_t i = 0; i < inquiry->count && !chosen; i++)
        if (site_region(&inquiry->sites[i])->chosen)
            chosen = site_region(&inquiry->sites[i])->trials.items[0].binary;
    size_t open = 0;
    for (size_t i = 0; i < inquiry->open; i++) {
        struct site site = inquiry->sites[i];
        if (is_closed(site_region(&site), chosen))
            continue;
        inquiry->sites[i] = inquiry->sites[open];
        inquiry->sites[open++] = site;
    }
    inquiry->open = open;
}

// A binary that an earlier round has turned down on better terms need not be tried again.
static bool was_tried(const struct region *region, const struct binary *binary, enum match match) {
    for (enum verdict verdict = 0; verdict < VERDICT_UNVERIFIED; verdict++)
        if (has_verdict(region, verdict, binary))
            return match != MATCH_FORCED;
    return false;
}

static void try_leads(struct site *sites, size_t count, const struct findings *const *lists, enum match match) {
    size_t *firsts = memory_zeroed(count, sizeof *firsts);
    for (size_t i = 0; i < count; i++) {
        firsts[i] = site_region(&sites[i])->trials.count;
        sites[i].has_rival_builds = lists[0]->leads.count > 1;
    }
    struct hash_map tried = {0};
    for (; count && *lists; lists++) {
        vec_for (lead, &(*lists)->leads) {
            uint32_t number = (uint32_t)tried.count;
            if (hash_map_add(&tried, lead->binary->number, number) == number &&
                !was_tried(site_region(&sites[0]), lead->binary, match))
                judge_binary(sites, count, *lead, match);
        }
        for (size_t i = 0; i < count; i++) {
            struct region *region = site_region(&sites[i]);
            if (!region->damage.size && (*lists)->damaged.count)
                region->damage = (*lists)->damaged.items[0];
            if ((*lists)->is_cut_short)  // The one that ran may be among the rest.
                region->reason = REASON_AMBIGUOUS;
        }
    }
    for (size_t i = 0; i < count; i++)
        choose_trials(site_region(&sites[i]), firsts[i]);
    hash_map_deinit(&tried);
    free(firsts);
}

// `second` may be NULL.
static void run_round(struct inquiry *inquiry, const struct findings *first, const struct findings *second,
                      enum match match) {
    try_leads(inquiry->sites, inquiry->open, (const struct findings *[]){first, second, NULL}, match);
    close_sites(inquiry);
}

static struct str name_to_search(struct inquiry *inquiry, const struct site *site) {
    struct str name = site->mapping->filename;
    bool is_bracketed = str_trim_prefix(&name, STR("[")) && str_trim_suffix(&name, STR("]"));
    if (site->facts->kind == MAPPING_KERNEL && name.data != site->mapping->filename.data)
        return STR("vmlinux");
    if (site->facts->kind == MAPPING_MODULE && is_bracketed)
        return str_format(&inquiry->arena, "%.*s.ko", STR_ARG(name));
    return site->facts->kind == MAPPING_VDSO ? STR("vdso.so") : site->mapping->filename;
}

static void try_forced(struct inquiry *inquiry, const struct site *site) {
    struct str path = site->mapping->filename, recorded = site->facts->recorded.filename;
    vec_for (use, &site->scene->options->uses)
        if (inquiry->open && (str_equal(use->name, path) || str_equal(use->name, recorded) ||
                              str_equal(use->name, path_base_name(path))))
            run_round(inquiry, search_given(site->scene->search, use->file), NULL, MATCH_FORCED);
}

static void try_by_id(struct inquiry *inquiry, struct search *search) {
    for (int thorough = 0; thorough < 2 && inquiry->open && inquiry->wanted.build_id.size; thorough++)
        run_round(inquiry, search_by_id(search, &inquiry->wanted, thorough), NULL, MATCH_BUILD_ID);
}

// BINARY, if the sites are the main program's. A symbol map is not the program.
static const struct findings *main_binary_for(const struct site *site) {
    const struct scene *scene = site->scene;
    uint32_t mapping = site_region(site)->mapping, program = scene->profile->main_mapping;
    bool is_main = mapping == NO_MAPPING || scene->file_of[mapping] == scene->file_of[program];
    if (!scene->options->main_binary || !is_main)
        return NULL;
    const struct findings *given = search_given(scene->search, str_from(scene->options->main_binary));
    bool is_map = given->leads.count && binary_identity(given->leads.items[0].binary)->format == FORMAT_SYMBOL_MAP;
    return is_map ? NULL : given;
}

static void try_by_name(struct inquiry *inquiry, const struct site *site) {
    struct search *search = site->scene->search;
    const struct findings *given = inquiry->open ? main_binary_for(site) : NULL;
    bool has_name = inquiry->wanted.path.size && !site->facts->has_loader_name;
    const struct findings *named =
        inquiry->open && has_name ? search_by_name(search, &inquiry->wanted, SOURCE_SUPPLIED) : NULL;
    if (given || named)
        run_round(inquiry, given ? given : named, given ? named : NULL, MATCH_NAME);
    if (inquiry->open && has_name)
        run_round(inquiry, search_by_name(search, &inquiry->wanted, SOURCE_DEFAULT), NULL, MATCH_NAME);
}

static bool is_kernel(const void *site, const struct identity *binary) {
    (void)site;
    return binary->kind == KIND_KERNEL;
}

static bool could_have_run(const void *context, const struct identity *binary) {
    const struct site *site = context;
    if (!binary->has_code || (binary->kind != KIND_FIXED && binary->kind != KIND_MOVABLE))
        return false;
    if (site_is_ordinary(site))
        return layout_fit(site, binary) >= FIT_PAGES;
    if (binary->kind == KIND_MOVABLE)
        return binary->is_program;
    vec_for (location, &site_region(site)->locations)
        if (identity_code_at(binary, scene_address(site->scene, *location)))
            return true;
    return false;
}

// Each site gets its own guess, since one name can stand for several files.
static void try_by_layout(struct inquiry *inquiry, const struct site *first) {
    enum { MOST_GUESSES = 64 };
    bool wants_kernel = first->facts->kind == MAPPING_KERNEL;
    struct findings guesses = {0};
    for (size_t i = 0; i < inquiry->open && i < MOST_GUESSES; i++) {
        struct site *site = &inquiry->sites[i];
        // Only evidence can support a guess, and a mapping that fits to the byte is some.
        if (!wants_kernel && site_callers(site)->count < 2 &&
            (site->mapping->limit | site->mapping->start) % SMALLEST_PAGE == 0)
            continue;
        search_by_layout(site->scene->search, wants_kernel ? is_kernel : could_have_run, site, &guesses);
        if (!guesses.is_cut_short)
            try_leads(site, 1, (const struct findings *[]){&guesses, NULL}, wants_kernel ? MATCH_NAME : MATCH_LAYOUT);
    }
    findings_deinit(&guesses);
    close_sites(inquiry);
}

static void try_kernel_maps(struct inquiry *inquiry, const struct scene *scene) {
    struct findings maps = {0};
    const struct findings *found = search_given_maps(scene->search);
    struct wanted kernel = {.is_kernel = true};
    if (scene->kernel != NO_MAPPING)
        kernel.build_id = scene->placement->normalized.mappings[scene->kernel].build_id;
    if (kernel.build_id.size && !found->leads.count)
        found = search_by_id(scene->search, &kernel, false);
    vec_for (lead, &found->leads) {
        const struct identity *map = binary_identity(lead->binary);
        if (map->format == FORMAT_SYMBOL_MAP && map->kind == KIND_KERNEL)
            vec_push(&maps.leads, *lead);
    }
    run_round(inquiry, &maps, NULL, MATCH_NAME);
    findings_deinit(&maps);
}

void find_binaries(struct site *sites, size_t count) {
    const struct site site = sites[0];
    const struct scene *scene = site.scene;
    const struct profile *profile = scene->profile;
    enum mapping_kind kind = site.facts->kind;
    struct inquiry inquiry = {sites, count, count};
    inquiry.wanted = (struct wanted){
        .path = name_to_search(&inquiry, &site),
        .build_id = site.facts->build_id,
        .program_path = profile->mappings.count ? profile->mappings.items[profile->main_mapping].filename : STR(""),
        .profile_directory = scene->profile_directory,
        .is_kernel = kind == MAPPING_KERNEL};
    try_forced(&inquiry, &site);
    try_by_id(&inquiry, scene->search);
    if (!scene->options->require_build_id) {
        try_by_name(&inquiry, &site);
        bool may_guess = !site.facts->build_id.size && !site_region(&site)->is_adopted && kind != MAPPING_MODULE;
        if (inquiry.open && may_guess)
            try_by_layout(&inquiry, &site);
        if (inquiry.open && (kind == MAPPING_KERNEL || kind == MAPPING_MODULE))
            try_kernel_maps(&inquiry, scene);
    }
    arena_deinit(&inquiry.arena);
}

void try_given(struct site *site, const struct findings *findings, enum match match) {
    try_leads(site, 1, (const struct findings *[]){findings, NULL}, match);
}

void try_forced_files(struct site *site) {
    try_forced(&(struct inquiry){site, 1, 1}, site);
}
