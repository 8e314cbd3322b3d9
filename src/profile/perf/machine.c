#include "profile/perf/machine.h"

#include "base/limits.h"

#define KERNEL_NAME STR("[kernel.kallsyms]")

enum { BUILD_ID_BYTES = 20, FILE_IDENTITY_BYTES = 24, MISC_BUILD_ID_SIZE = 1 << 15 };

void perf_machine_deinit(struct perf_machine *machine) {
    string_pool_deinit(&machine->names);
    string_pool_deinit(&machine->regions);
    vec_deinit(&machine->tasks);
    hash_map_deinit(&machine->task_by_tid);
    space_pool_deinit(&machine->spaces);
    hash_map_deinit(&machine->build_id_by_name);
    hash_map_deinit(&machine->names_of_several_builds);
}

struct task *perf_machine_task(struct perf_machine *machine, uint32_t tid) {
    uint32_t index = hash_map_add(&machine->task_by_tid, tid, (uint32_t)machine->tasks.count);
    // No record names the idle task.
    if (index == machine->tasks.count)
        vec_push(&machine->tasks, (struct task){.name = tid ? 0 : string_pool_add(&machine->names, STR("swapper"))});
    return &machine->tasks.items[index];
}

struct region perf_machine_region(const struct perf_machine *machine, uint32_t number) {
    struct region region;
    memcpy(&region, string_pool_get(&machine->regions, number).data, sizeof region);
    return region;
}

static uint32_t add_region(struct perf_machine *machine, const struct region *region) {
    return string_pool_add(&machine->regions, (struct str){(const char *)region, sizeof *region});
}

static uint64_t limit_of(uint64_t start, uint64_t size) {
    return size > UINT64_MAX - start ? UINT64_MAX : start + size;
}

// The names for which perf turns to /tmp/perf-PID.map.
static bool is_anonymous(struct str name) {
    static const char *const prefixes[] = {"//anon", "/dev/zero", "/anon_hugepage", "[stack",
                                           "[heap]", "/SYSV",     "[anon:"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (str_starts_with(name, str_from(prefixes[i])))
            return true;
    return false;
}

// Where an MMAP2 record would have the file's device and inode, `--buildid-mmap` puts a size, padding and the ID.
static struct str take_mmap2_build_id(struct perf_record *record) {
    struct str identity = cursor_take(&record->body, FILE_IDENTITY_BYTES);
    cursor_take(&record->body, 8);  // Protection and flags.
    if (!(record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) || !identity.size)
        return (struct str){0};
    return str_take(str_drop(identity, FILE_IDENTITY_BYTES - BUILD_ID_BYTES), (uint8_t)identity.data[0]);
}

static void map_region(struct perf_machine *machine, struct perf_record *record) {
    struct cursor *body = &record->body;
    uint32_t pid = cursor_u32(body);
    cursor_u32(body);  // The thread.
    struct region region = {.start = cursor_u64(body)};
    region.limit = limit_of(region.start, cursor_u64(body));
    region.offset = cursor_u64(body);
    if (record->type == PERF_RECORD_MMAP2)
        region.build_id = string_pool_add(&machine->names, take_mmap2_build_id(record));
    struct str name = cursor_string(body);
    unsigned mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
    if (body->failed || mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER)
        return;
    bool is_kernel = mode == PERF_RECORD_MISC_KERNEL;
    // Under kptr_restrict perf reads every kernel address as 0, so where the code lay is not known.
    if (is_kernel && !region.start && !region.offset)
        return;
    region.name = string_pool_add(&machine->names, name);
    region.kind = is_kernel ? REGION_KERNEL : is_anonymous(name) ? REGION_ANONYMOUS : REGION_FILE;
    space_set(&machine->spaces, is_kernel ? &machine->kernel : &perf_machine_task(machine, pid)->space, region.start,
              region.limit, record->misc & PERF_RECORD_MISC_MMAP_DATA ? 0 : add_region(machine, &region));
}

static void map_kernel_function(struct perf_machine *machine, struct cursor *body) {
    struct region region = {.start = cursor_u64(body), .kind = REGION_KERNEL_FUNCTION};
    region.limit = limit_of(region.start, cursor_u32(body));
    cursor_u16(body);  // What sort of code it is.
    bool is_gone = cursor_u16(body) & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER;
    region.name = string_pool_add(&machine->names, cursor_string(body));
    if (!body->failed)
        space_set(&machine->spaces, &machine->kernel, region.start, region.limit,
                  is_gone ? 0 : add_region(machine, &region));
}

static void rename_task(struct perf_machine *machine, struct perf_record *record) {
    uint32_t pid = cursor_u32(&record->body), tid = cursor_u32(&record->body);
    uint32_t name = string_pool_add(&machine->names, cursor_string(&record->body));
    perf_machine_task(machine, tid)->name = name;
    if (record->misc & PERF_RECORD_MISC_COMM_EXEC) {
        struct task *process = perf_machine_task(machine, pid);
        process->space_before_exec = process->space;
        process->space = (struct address_space){0};
    }
}

// For a process that ran before the recording, perf makes up a fork with FORK_EXEC, and lists its mappings anew.
static void fork_task(struct perf_machine *machine, struct perf_record *record) {
    struct cursor *body = &record->body;
    uint32_t pid = cursor_u32(body), parent_pid = cursor_u32(body), tid = cursor_u32(body);
    uint32_t name = perf_machine_task(machine, cursor_u32(body))->name;
    perf_machine_task(machine, tid)->name = name;
    if (pid == parent_pid || pid != tid)
        return;
    struct task child = {.name = name};
    if (!(record->misc & PERF_RECORD_MISC_FORK_EXEC))
        child.space = space_fork(&perf_machine_task(machine, parent_pid)->space);
    *perf_machine_task(machine, pid) = child;
}

bool perf_machine_update(struct perf_machine *machine, struct perf_record *record, struct error *err) {
    if (record->type == PERF_RECORD_COMM)
        rename_task(machine, record);
    else if (record->type == PERF_RECORD_FORK)
        fork_task(machine, record);
    else if (record->type == PERF_RECORD_KSYMBOL)
        map_kernel_function(machine, &record->body);
    else
        map_region(machine, record);
    if (record->body.failed)
        return error_set(err, "a record of a mapping or a process is damaged");
    return (machine->tasks.count + string_pool_count(&machine->regions) <= LIMIT_PROFILE_RECORDS &&
            machine->spaces.nodes.count <= 2 * LIMIT_PROFILE_RECORDS &&
            machine->names.arena.total <= LIMIT_PROFILE_BYTES) ||
           error_set(err, "it has too many threads and mappings; the limit is %zu", LIMIT_PROFILE_RECORDS);
}

static bool is_module(struct str name) {
    return str_starts_with(name, STR("[")) || str_contains(path_base_name(name), STR(".ko"));
}

// Before Linux 5.10 the size was not written, and a short ID was padded with zeros.
void perf_machine_add_build_id(struct perf_machine *machine, struct perf_record *record) {
    cursor_u32(&record->body);  // The process of a guest machine.
    struct str field = cursor_take(&record->body, FILE_IDENTITY_BYTES), name = cursor_string(&record->body);
    unsigned mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
    if (record->body.failed || mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER)
        return;
    struct str id = str_take(field, BUILD_ID_BYTES);
    if (record->misc & MISC_BUILD_ID_SIZE)
        id = str_take(id, (uint8_t)field.data[BUILD_ID_BYTES]);
    // Where perf found a vmlinux, it files the kernel's ID under that path.
    if (mode == PERF_RECORD_MISC_KERNEL && !is_module(name) && !str_starts_with(name, STR("bpf_")))
        name = KERNEL_NAME;
    uint32_t name_number = string_pool_add(&machine->names, name), id_number = string_pool_add(&machine->names, id);
    if (hash_map_add(&machine->build_id_by_name, name_number, id_number) != id_number)
        hash_map_add(&machine->names_of_several_builds, name_number, 0);
}

// 0 if the table does not settle it.
static uint32_t listed_build_id(const struct perf_machine *machine, uint32_t name) {
    if (str_starts_with(string_pool_get(&machine->names, name), KERNEL_NAME))
        name = string_pool_find(&machine->names, KERNEL_NAME);
    uint32_t id = hash_map_get(&machine->build_id_by_name, name);
    return id != HASH_MAP_ABSENT && hash_map_get(&machine->names_of_several_builds, name) == HASH_MAP_ABSENT ? id : 0;
}

struct str perf_machine_build_id(const struct perf_machine *machine, const struct region *region) {
    uint32_t number = region->build_id ? region->build_id : listed_build_id(machine, region->name);
    struct str id = string_pool_get(&machine->names, number);
    for (size_t i = 0; i < id.size; i++)
        if (id.data[i])
            return id;
    return (struct str){0};
}
