#include "symbols/demangle.h"

#include <setjmp.h>

#define HAVE_DECL_BASENAME 1  // Else libiberty.h declares it again.
#include <libiberty/demangle.h>

#include "base/limits.h"
#include "symbols/spelling.h"

enum language { NOT_DEMANGLED, CXX, RUST_LEGACY, RUST_V0 };

struct printer {
    struct buffer *out;
    size_t start;
    jmp_buf too_long;
};

// Back-references let a short name grow exponentially, and a callback has no other way to stop the library.
static void print(const char *text, size_t size, void *context) {
    struct printer *printer = context;
    if (printer->out->size - printer->start + size > LIMIT_DEMANGLED_BYTES)
        longjmp(printer->too_long, 1);
    buffer_append(printer->out, text, size);
}

// The conversion operator that a function's name ends in, or that encloses it; else NULL.
static struct demangle_component *find_conversion(struct demangle_component *node, unsigned *visits_left) {
    if (!node || !*visits_left)
        return NULL;
    --*visits_left;
    switch (node->type) {
    case DEMANGLE_COMPONENT_CONVERSION:
        return node;
    case DEMANGLE_COMPONENT_QUAL_NAME:
    case DEMANGLE_COMPONENT_LOCAL_NAME: {
        struct demangle_component *found = find_conversion(node->u.s_binary.right, visits_left);
        return found ? found : find_conversion(node->u.s_binary.left, visits_left);
    }
    case DEMANGLE_COMPONENT_CLONE:
    case DEMANGLE_COMPONENT_TYPED_NAME:
    case DEMANGLE_COMPONENT_TEMPLATE:
    case DEMANGLE_COMPONENT_TAGGED_NAME:
    case DEMANGLE_COMPONENT_CONST_THIS:
    case DEMANGLE_COMPONENT_VOLATILE_THIS:
    case DEMANGLE_COMPONENT_REFERENCE_THIS:
    case DEMANGLE_COMPONENT_RVALUE_REFERENCE_THIS:
        return find_conversion(node->u.s_binary.left, visits_left);
    default:
        return NULL;
    }
}

// For `template <class T> operator Box<T>()`, libiberty forgets what T is before it prints `<T>`, and gives up.
// It does so only when the type is a template, so the type is wrapped in a list of one, which prints the same.
static bool print_templated_conversion(const char *name, int options, struct printer *printer, void **memory) {
    // The tree's parser chooses between the two grammars of `sr` by a variable that it never sets.
    if (!strstr(name, "cv") || strstr(name, "sr"))
        return false;
    struct demangle_component *root = cplus_demangle_v3_components(name, options, memory);
    unsigned visits_left = 256;
    struct demangle_component *conversion = find_conversion(root, &visits_left);
    if (!conversion)
        return false;
    struct demangle_component list = {.type = DEMANGLE_COMPONENT_ARGLIST,
                                      .u.s_binary.left = conversion->u.s_binary.left};
    conversion->u.s_binary.left = &list;
    printer->out->size = printer->start;
    return cplus_demangle_print_callback(options, root, print, printer);
}

// `*memory` is the caller's to free.
static enum language print_name(const char *name, enum demangle_mode mode, struct printer *printer, void **memory) {
    if (setjmp(printer->too_long))
        return NOT_DEMANGLED;
    // Rust first: its legacy names are valid C++ too.
    if (rust_demangle_callback(name, 0, print, printer))
        return name[1] == 'R' ? RUST_V0 : RUST_LEGACY;
    printer->out->size = printer->start;
    // Without the flag, names of over 1,024 bytes are refused. LIMIT_MANGLED_BYTES bounds the stack instead.
    int options = DMGL_ANSI | DMGL_NO_RECURSE_LIMIT | (mode == DEMANGLE_FULL ? DMGL_PARAMS : 0);
    bool printed = cplus_demangle_v3_callback(name, options, print, printer) ||
                   print_templated_conversion(name, options, printer, memory);
    return printed ? CXX : NOT_DEMANGLED;
}

// Replaces what follows `start`.
static void respell(enum language language, enum demangle_mode mode, struct buffer *out, size_t start) {
    if (language == RUST_LEGACY || (language == RUST_V0 && mode != DEMANGLE_DEFAULT))
        return;
    char *spare = buffer_reserve(out, 2 * (out->size - start));
    struct str text = str_drop(buffer_view(out), start);
    size_t size = language == CXX ? spelling_of_cxx(text, mode, spare) : spelling_without_generics(text, spare);
    memmove(out->data + start, spare, size);
    out->size = start + size;
}

static bool demangle_bare(struct str name, enum demangle_mode mode, struct buffer *out) {
    char terminated[LIMIT_MANGLED_BYTES + 1];
    memcpy(terminated, name.data, name.size);
    terminated[name.size] = '\0';
    struct printer printer = {.out = out, .start = out->size};
    void *memory = NULL;
    enum language language = print_name(terminated, mode, &printer, &memory);
    free(memory);
    if (language != NOT_DEMANGLED)
        respell(language, mode, out, printer.start);
    return language != NOT_DEMANGLED && out->size > printer.start;
}

// Mach-O puts an underscore before every name, and Clang two before that of a block.
static struct str without_extra_underscores(struct str name) {
    for (int i = 0; i < 3 && str_starts_with(name, STR("__")); i++)
        name = str_drop(name, 1);
    return name;
}

bool may_be_mangled(struct str name) {
    struct str bare = without_extra_underscores(name);
    return name.size <= LIMIT_MANGLED_BYTES &&
           (str_starts_with(bare, STR("_Z")) || str_starts_with(bare, STR("_R")) ||
            str_starts_with(bare, STR("_GLOBAL__I_")) || str_starts_with(bare, STR("_GLOBAL__D_")));
}

bool demangle(struct str name, enum demangle_mode mode, struct buffer *out) {
    if (mode == DEMANGLE_NONE || !may_be_mangled(name) || memchr(name.data, '\0', name.size))
        return false;
    size_t start = out->size;
    struct str suffix = str_drop(name, str_find(name, STR("@")));  // A stub's @plt, or a version.
    struct str bare = without_extra_underscores(str_take(name, name.size - suffix.size));
    if (str_starts_with(name, STR("___"))) {
        size_t end = str_find(bare, STR("_block_invoke"));
        if (end == bare.size)
            return false;
        bare.size = end;
        buffer_append_str(out, STR("invocation function for block in "));
    }
    if (!demangle_bare(bare, mode, out)) {
        out->size = start;
        return false;
    }
    buffer_append_str(out, suffix);
    return true;
}
