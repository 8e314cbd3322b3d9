// Tests a reading against the stacks and names of the profile.
#include "placement/site.h"
#include "profile/sample.h"
#include "symbols/demangle.h"

enum { MOST_CALLERS = 2048, MOST_NAMES = 256 };

static void build_call_graph(struct scene *scene) {
    const struct profile *profile = scene->profile;
    scene->calls.callees = memory_zeroed(profile->locations.count, sizeof *scene->calls.callees);
    struct sample sample = {0};
    for (struct cursor samples = sample_cursor(profile); sample_read(&samples, &sample);) {
        uint32_t callee = 0;
        vec_for (id, &sample.location_ids) {
            uint32_t caller = profile_location_index(profile, *id), *known = scene->calls.callees[caller];
            size_t slot = 0;
            while (callee && slot < CALLEES_KEPT && known[slot] && known[slot] != callee)
                slot++;
            if (callee && slot < CALLEES_KEPT)
                known[slot] = callee;
            callee = caller + 1;
        }
    }
    sample_deinit(&sample);
}

static bool is_in_kernel(const struct scene *scene, uint32_t location) {
    uint32_t mapping = scene->profile->locations.items[location].mapping;
    return scene_address(scene, location) >> 63 ||
           (mapping != NO_MAPPING && scene->placement->normalized.mappings[mapping].kind == MAPPING_KERNEL);
}

// The frame that the kernel interrupted is no caller, and neither is a leaf that the profiler has repeated.
static bool is_call(const struct scene *scene, uint32_t caller, uint32_t callee) {
    uint64_t distance = scene_address(scene, callee) - scene_address(scene, caller);
    bool is_repeat = distance <= 1 && !scene->profile->uses[callee].is_caller;
    return !is_repeat && (is_in_kernel(scene, caller) || !is_in_kernel(scene, callee));
}

// HASH_MAP_ABSENT if the location never stands above a call.
static uint32_t first_callee(const struct scene *scene, uint32_t caller) {
    const uint32_t *callees = scene->calls.callees[caller];
    for (size_t i = 0; i < CALLEES_KEPT && callees[i]; i++)
        if (is_call(scene, caller, callees[i] - 1))
            return callees[i] - 1;
    return HASH_MAP_ABSENT;
}

const span_list *site_callers(struct site *site) {
    struct scene *scene = site->scene;
    if (site->has_callers)
        return &site->callers;
    site->has_callers = true;
    vec_for (location, &site_region(site)->locations) {
        if (!scene->profile->uses[*location].is_caller)
            continue;
        if (!scene->calls.callees)
            build_call_graph(scene);
        uint64_t address = scene_address(scene, *location);
        if (first_callee(scene, *location) != HASH_MAP_ABSENT)
            vec_push(&site->callers, (struct span){address, address + 1, *location});
    }
    span_list_flatten(&site->callers);
    return &site->callers;
}

// Some profilers record the return address, and most step back into the call: by one byte, or one instruction.
bool follows_call(const struct binary *binary, uint64_t link, branch_list *scratch, struct branch *out) {
    binary_read_branches(binary, link, link + (binary_identity(binary)->machine == MACHINE_AARCH64 ? 4 : 1), scratch);
    for (size_t i = 0; i < scratch->count; i++) {
        *out = scratch->items[i];
        if (out->kind != BRANCH_JUMP)
            return true;
    }
    return false;
}

struct examination {
    struct site *site;
    const struct trial *trial;
    struct evidence evidence;
    struct hash_map excused_callees, tested_calls;
    uint32_t bad_run;
    branch_list scratch;
};

static bool locate(const struct examination *e, uint32_t location, uint64_t *link) {
    const struct scene *scene = e->site->scene;
    uint32_t own = site_region(e->site)->locations.items[0];
    return scene->placement->region_of[location] == scene->placement->region_of[own] &&
           trial_locate(e->trial, scene->profile, scene->placement, location, link);
}

static bool is_part_of(const struct function_symbol *part, const struct function_symbol *function) {
    return part->entry == function->entry || is_name_of(part->names[0], function);
}

// A tail call, or unwinding by frame pointers, hides the function between the two frames.
static void test_targets(struct examination *e, uint32_t caller, const struct branch *call) {
    const struct scene *scene = e->site->scene;
    const struct binary *binary = e->trial->binary;
    struct function_symbol target, next;
    if (call->kind != BRANCH_CALL || !binary_function_at(binary, call->target, &target) || target.is_stub)
        return;
    const uint32_t *callees = scene->calls.callees[caller];
    for (size_t i = 0; i < CALLEES_KEPT && callees[i]; i++) {
        uint64_t link;
        if (!is_call(scene, caller, callees[i] - 1) || !locate(e, callees[i] - 1, &link))
            continue;
        bool is_known = binary_function_at(binary, link, &next);
        uint64_t key[] = {call->end, is_known ? next.entry : 0};
        uint32_t number = (uint32_t)e->tested_calls.count;
        if (hash_map_add(&e->tested_calls, hash_bytes((struct str){(const char *)key, sizeof key}), number) != number)
            continue;
        bool leads_there = is_known && is_part_of(&next, &target);
        bool is_excused =
            is_known ? next.is_stub || may_reach(binary, &target, &next) : !binary_has_all_symbols(binary);
        e->evidence.calls += leads_there || !is_excused;
        e->evidence.bad_calls += !leads_there && !is_excused;
    }
}

// A signal's trampoline, or the bottom of a coroutine, is "returned" to at its first instruction.
// And all that one trampoline has interrupted counts as one failure.
static bool is_excused(struct examination *e, uint32_t caller, uint64_t link) {
    struct function_symbol function;
    for (uint64_t step = 0; step < 2; step++)
        if (binary_function_at(e->trial->binary, link + step, &function) && function.entry == link + step)
            return true;
    const struct scene *scene = e->site->scene;
    uint32_t callee = first_callee(scene, caller);
    return scene->profile->uses[callee].is_caller && hash_map_add(&e->excused_callees, callee, caller) != caller;
}

static void test_caller(struct examination *e, uint32_t caller, uint64_t link) {
    struct branch call;
    if (follows_call(e->trial->binary, link, &e->scratch, &call)) {
        e->evidence.callers++;
        e->bad_run = 0;
        test_targets(e, caller, &call);
    } else if (!is_excused(e, caller, link)) {
        e->evidence.callers++;
        e->evidence.bad_callers++;
        if (++e->bad_run > e->evidence.longest_bad_run)
            e->evidence.longest_bad_run = e->bad_run;
    }
}

static void test_callers(struct examination *e) {
    const span_list *callers = site_callers(e->site);
    span_list placed = {0};
    uint64_t link;
    vec_for (caller, callers)
        if (locate(e, (uint32_t)caller->value, &link))
            vec_push(&placed, (struct span){.start = link, .value = caller->value});
    size_t count = placed.count < MOST_CALLERS ? placed.count : MOST_CALLERS;
    for (size_t i = 0; i < count; i++) {
        const struct span *caller = &placed.items[i * placed.count / count];
        test_caller(e, (uint32_t)caller->value, caller->start);
    }
    vec_deinit(&placed);
}

// A demangled name cannot be told from a wrong one without more work than it is worth.
static bool looks_like_symbol(struct str name, const struct function_symbol *symbol) {
    return !str_contains(name, STR(" ")) && !str_contains(name, STR("::")) && !str_contains(name, STR("(")) &&
           may_be_mangled(name) == may_be_mangled(symbol->names[0]);
}

// Some profilers give each inlined frame a location of its own, so one right name at an address is enough.
static void test_names(struct examination *e) {
    const struct profile *profile = e->site->scene->profile;
    enum { RIGHT, WRONG };
    span_list results = {0};
    vec_for (index, &site_region(e->site)->locations) {
        const struct location *location = &profile->locations.items[*index];
        struct function_symbol symbol;
        uint64_t link;
        if (results.count == MOST_NAMES || location_state(profile, location) == LOCATION_BLANK ||
            !locate(e, *index, &link) || !binary_function_at(e->trial->binary, link, &symbol))
            continue;
        const struct line *outermost = &profile->lines.items[location->first_line + location->line_count - 1];
        const struct function *function = &profile->functions.items[outermost->function];
        struct str name = profile_string(profile, function->system_name ? function->system_name : function->name);
        if (is_name_of(name, &symbol) || looks_like_symbol(name, &symbol))
            vec_push(&results, (struct span){link, link + 1, is_name_of(name, &symbol) ? RIGHT : WRONG});
    }
    span_list_flatten(&results);
    vec_for (result, &results) {
        e->evidence.names++;
        e->evidence.bad_names += result->value == WRONG;
    }
    vec_deinit(&results);
}

struct evidence gather_evidence(struct site *site, const struct trial *trial) {
    struct examination e = {.site = site, .trial = trial};
    if (binary_knows_branches(trial->binary))
        test_callers(&e);
    if (!site->scene->options->force)  // The user says that those names are not to be trusted.
        test_names(&e);
    hash_map_deinit(&e.excused_callees);
    hash_map_deinit(&e.tested_calls);
    vec_deinit(&e.scratch);
    return e.evidence;
}
