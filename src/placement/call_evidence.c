// Return addresses follow a call, and a direct call leads to the function of the next frame.
#include "placement/evidence.h"

enum { MOST_CALLERS = 2048 };

struct examination {
    struct site *site;
    struct trial *trial;
    struct hash_map excused_callees, tested_calls;
};

// Some profilers record the return address, and most step back into the call: by one byte, or one instruction.
static uint64_t latest_end(const struct binary *binary, uint64_t link) {
    return link + (binary_identity(binary)->machine == MACHINE_AARCH64 ? 4 : 1);
}

bool follows_call(const struct binary *binary, uint64_t link, branch_list *scratch, struct branch *out) {
    binary_read_branches(binary, link, latest_end(binary, link), scratch);
    for (size_t i = 0; i < scratch->count; i++) {
        *out = scratch->items[i];
        if (out->kind != BRANCH_JUMP)
            return true;
    }
    return false;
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
    const uint32_t *callees = scene->callees[caller];
    for (size_t i = 0; i < CALLEES_KEPT && callees[i]; i++) {
        uint64_t link;
        if (!is_call(scene, caller, callees[i] - 1) || !site_locate(e->site, e->trial, callees[i] - 1, &link))
            continue;
        bool is_known = binary_function_at(binary, link, &next);
        uint64_t key[] = {call->end, is_known ? next.entry : 0};
        uint32_t number = (uint32_t)e->tested_calls.count;
        if (hash_map_add(&e->tested_calls, hash_bytes((struct str){(const char *)key, sizeof key}), number) != number)
            continue;
        bool leads_there = is_known && is_part_of(&next, &target);
        bool is_excused =
            is_known ? next.is_stub || may_reach(binary, &target, &next) : !binary_has_all_symbols(binary);
        e->trial->evidence.calls += leads_there || !is_excused;
        e->trial->evidence.bad_calls += !leads_there && !is_excused;
    }
}

// A stripped binary does not say where its functions start, but most are aligned.
static bool may_be_entry(const struct binary *binary, uint64_t link) {
    struct function_symbol function;
    if (binary_function_at(binary, link, &function))
        return function.entry == link;
    return !binary_has_all_symbols(binary) && link % FUNCTION_ALIGNMENT == 0;
}

// A signal's trampoline, or the bottom of a coroutine, is "returned" to at its first instruction, and broken
// unwinding finds pointers to functions. And all that one trampoline has interrupted counts as one failure.
static bool is_excused(struct examination *e, uint32_t caller, uint64_t link) {
    if (may_be_entry(e->trial->binary, link) || may_be_entry(e->trial->binary, link + 1))
        return true;
    const struct scene *scene = e->site->scene;
    uint32_t callee = first_callee(scene, caller);
    return scene->profile->uses[callee].is_caller && hash_map_add(&e->excused_callees, callee, caller) != caller;
}

static void count_caller(struct examination *e, bool is_good) {
    struct evidence *evidence = &e->trial->evidence;
    evidence->callers++;
    evidence->bad_callers += !is_good;
    evidence->first_bad_run += evidence->bad_callers == evidence->callers;
    evidence->final_bad_run = is_good ? 0 : evidence->final_bad_run + 1;
    if (evidence->final_bad_run > evidence->longest_bad_run)
        evidence->longest_bad_run = evidence->final_bad_run;
}

// An even selection of the site's return addresses. A span starts at the link-time address, and has the location.
static span_list select_callers(struct site *site, const struct trial *trial) {
    const span_list *callers = site_callers(site);
    span_list placed = {0};
    uint64_t link;
    vec_for (caller, callers)
        if (site_locate(site, trial, (uint32_t)caller->value, &link))
            vec_push(&placed, (struct span){.start = link, .value = caller->value});
    size_t count = placed.count < MOST_CALLERS ? placed.count : MOST_CALLERS;
    for (size_t i = 0; i < count; i++)
        placed.items[i] = placed.items[i * placed.count / count];
    placed.count = count;
    return placed;
}

void test_calls(struct site *site, struct trial *trial) {
    struct examination e = {site, trial};
    span_list callers = select_callers(site, trial);
    branch_list scratch = {0};
    struct branch call;
    vec_for (caller, &callers) {
        if (follows_call(trial->binary, caller->start, &scratch, &call)) {
            count_caller(&e, true);
            test_targets(&e, (uint32_t)caller->value, &call);
        } else if (!is_excused(&e, (uint32_t)caller->value, caller->start)) {
            count_caller(&e, false);
        }
    }
    hash_map_deinit(&e.excused_callees);
    hash_map_deinit(&e.tested_calls);
    vec_deinit(&scratch);
    vec_deinit(&callers);
}

// The calls that are stated in the functions around some addresses.
static span_list read_stated_calls(const struct binary *binary, const span_list *addresses) {
    span_list functions = {0};
    struct function_symbol function;
    vec_for (address, addresses)
        if (binary_function_at(binary, address->start, &function))
            vec_push(&functions, (struct span){function.start, function.end});
    span_list_flatten(&functions);
    span_list calls = binary_read_stated_calls(binary, spans_of(&functions));
    vec_deinit(&functions);
    return calls;
}

static bool has_end_in(const span_list *calls, uint64_t first, uint64_t last) {
    size_t index = spans_seek(spans_of(calls), first - 1);
    return index < calls->count && calls->items[index].end <= last;
}

// A function that states no call says nothing. One that makes many calls through pointers fails only once.
void test_stated_calls(struct site *site, struct trial *trial) {
    struct examination e = {site, trial};
    span_list callers = select_callers(site, trial), calls = read_stated_calls(trial->binary, &callers);
    struct function_symbol function;
    uint64_t failed_function = 0;
    trial->evidence.calls_are_stated = true;
    vec_for (caller, &callers) {
        if (has_end_in(&calls, caller->start, latest_end(trial->binary, caller->start))) {
            count_caller(&e, true);
        } else if (binary_function_at(trial->binary, caller->start, &function) && function.entry != failed_function &&
                   has_end_in(&calls, function.start + 1, function.end) &&
                   !is_excused(&e, (uint32_t)caller->value, caller->start)) {
            count_caller(&e, false);
            failed_function = function.entry;
        }
    }
    hash_map_deinit(&e.excused_callees);
    vec_deinit(&calls);
    vec_deinit(&callers);
}
