// A pclntab written out after runtime/symtab.go, in the layout of the Go release GO: 116, 118, 120, 126 or 127.
// One toolchain writes only one layout, and none writes a table small enough to fuzz.
// main.outer has 16 bytes, of which the last 4 are padding. Bytes 4 to 7 are main.inner, inlined at line 11.
#include <stddef.h>
#include <stdint.h>

__asm__(".text\n.globl code\n.hidden code\n.fill 32, 1, 0x90\ncode: .fill 48, 1, 0x90");
extern char code[];

#if GO == 116
typedef const void *place;
typedef uintptr_t distance;
#define PLACE(base, offset) ((const char *)(base) + (offset))
#else
typedef uint32_t place, distance;
#define PLACE(base, offset) (offset)
#endif

struct table {
    uint32_t magic;
    uint8_t padding[2], instruction_size, pointer_size;
    uintptr_t function_count, file_count;
#if GO >= 118
    const char *text;
#endif
    uintptr_t offsets[5];
    char names[24];
    uint32_t unit_files[2];
    char file_names[24];
    struct values {
        uint8_t none, stack_sizes[3], files[7], lines[7], inline_indexes[7];
    } values;
    struct functions {
        place start;
        distance offset;
        place end;
        struct {
            place start;
            uint32_t name, arguments, defer, stack_sizes, files, lines, table_count, first_unit_file;
#if GO >= 120
            uint32_t start_line;
#endif
            uint8_t flags[3], data_count;
            uint32_t tables[3];
            place data[4];
        } record;
    } functions;
    uint32_t tree[5];
};

#define AT(field) offsetof(struct table, field)
#define VALUES(field) offsetof(struct values, field)

__attribute__((section(".gopclntab"))) static struct table table = {
    .magic = GO == 116   ? 0xfffffffa
             : GO == 118 ? 0xfffffff0
                         : 0xfffffff1,
    .instruction_size = 1,
    .pointer_size = sizeof(void *),
    .function_count = 1,
    .file_count = 2,
#if GO == 118 || GO == 120
    .text = code,
#endif
    .offsets = {AT(names), AT(unit_files), AT(file_names), AT(values), AT(functions)},
    .names = "main.outer\0main.inner",
    .unit_files = {0, 9},
    .file_names = "outer.go\0inner.go",
    // Values start at -1, and their steps are zigzag-encoded.
    .values = {0, {2, 12}, {2, 4, 2, 4, 1, 4}, {24, 4, 20, 4, 17, 4}, {0, 4, 2, 4, 1, 4}},
    .functions = {PLACE(code, 0),
                  offsetof(struct functions, record),
                  PLACE(code, 16),
                  {.start = PLACE(code, 0),
                   .stack_sizes = VALUES(stack_sizes),
                   .files = VALUES(files),
                   .lines = VALUES(lines),
                   .table_count = 3,
#if GO >= 120
                   .start_line = 10,
#endif
                   .data_count = 4,
                   .tables = {[2] = VALUES(inline_indexes)},
                   .data = {[3] = PLACE(table.tree, 0)}}},
#if GO >= 120
    .tree = {0, 11, 0, 20},  // Kind, name, call site, start line.
#else
    .tree = {0xffff, 0, 11, 11, 0},  // Parent and kind, file, line, name, call site.
#endif
};

#if GO >= 126
#define MODULE_SECTION ".go.module"
#else
#define MODULE_SECTION ".noptrdata"
#endif

// runtime.moduledata, by word.
__attribute__((section(MODULE_SECTION)))
const void *module[64] = {&table,    [17] = (void *)2,
                          (void *)2, [20] = code,
                          code + 16, code,
                          code + 16, [GO >= 127 ? 43 : GO >= 120 ? 40 : 38] = table.tree};
