// profile/perf/machine.h: the recorded machine at one moment: its threads, what each process has mapped, and the
// kernel with its modules. Records must come in order of time.
#pragma once

#include "base/string_pool.h"
#include "profile/perf/address_space.h"
#include "profile/perf/records.h"

enum region_kind {
    REGION_FILE,
    REGION_ANONYMOUS,        // Code that a program made as it ran.
    REGION_KERNEL,           // The kernel or a module.
    REGION_KERNEL_FUNCTION,  // A BPF program or a trampoline. Its name is that of the function.
};

// A mapping as it was announced. Equal ones are one region, in whichever processes they are.
struct region {
    uint64_t start, limit, offset;
    uint64_t kind;            // As wide as leaves no padding: regions are compared as bytes.
    uint32_t name, build_id;  // Numbers in `names`.
};

// A process is the task whose tid is the pid.
struct task {
    uint32_t name;  // A number in `names`; 0 if it is not known.
    struct address_space space;
    struct address_space space_before_exec;  // Until the new program is seen to run.
};

// A zeroed machine is ready.
struct perf_machine {
    struct string_pool names;
    struct string_pool regions;  // Their numbers are the values of the address spaces.
    VEC(struct task) tasks;
    struct hash_map task_by_tid;
    struct space_pool spaces;
    struct address_space kernel;
    struct hash_map build_id_by_name;
    struct hash_map names_of_several_builds;  // A set. Containers can have different files at one path.
};

void perf_machine_deinit(struct perf_machine *machine);

// Takes in an MMAP, MMAP2, KSYMBOL, COMM or FORK record.
bool perf_machine_update(struct perf_machine *machine, struct perf_record *record, struct error *err);
// Takes in a record with the layout of RECORD_BUILD_ID. These may come at any time.
void perf_machine_add_build_id(struct perf_machine *machine, struct perf_record *record);

// Added if it is new. Valid until the next task is added.
struct task *perf_machine_task(struct perf_machine *machine, uint32_t tid);
struct region perf_machine_region(const struct perf_machine *machine, uint32_t number);
// The bytes of the region's build ID; empty if the recording has none.
struct str perf_machine_build_id(const struct perf_machine *machine, const struct region *region);
