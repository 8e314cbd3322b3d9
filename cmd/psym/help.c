// --help and --version.
#include <isa-l.h>
#include <json_c_version.h>
#include <lzma.h>
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <protobuf-c/protobuf-c.h>
#include <xxhash.h>
#include <zlib.h>
#include <zstd.h>

#include "commands.h"
#include "symbols/dwarf/handle.h"

enum { HELP_COLUMN = 30 };

static const char usage[] =
    "psym gives the raw addresses of a profile their functions, files, lines and inline frames.\n"
    "\n"
    "Usage:\n"
    "  psym [options] [BINARY] PROFILE -o OUT               symbolize\n"
    "  psym [options] [BINARY] PROFILE... --output-dir DIR  symbolize many\n"
    "  psym explain [options] [BINARY] PROFILE              print what would be done, and why\n"
    "  psym lookup [options] BINARY [ADDRESS...]            frames for hex addresses (none given: stdin)\n"
    "  psym store add PATH... | list | verify | remove ID | prune\n";

static const char epilogue[] = "\n"
                               "Binaries are found in the store, then on --binary-path, PSYM_BINARY_PATH and "
                               "PPROF_BINARY_PATH.\n"
                               "Exit status: 0 written, even with binaries missing; 1 failed; 2 wrong usage; "
                               "3 a gate failed.\n";

enum exit_status command_help(void) {
    struct buffer text = {0};
    buffer_append_str(&text, str_from(usage));
    for (const struct option_row *row = option_table; row < option_table + option_count; row++) {
        if (row->group)
            buffer_format(&text, "\n%s:\n", row->group);
        size_t start = text.size;
        buffer_format(&text, row->letter ? "  -%c, " : "  ", row->letter);
        buffer_format(&text, "--%s %s", row->name, row->value ? row->value : "");
        int width = (int)(text.size - start);
        buffer_format(&text, "%s%*s%s\n", width < HELP_COLUMN ? "" : "\n",
                      width < HELP_COLUMN ? HELP_COLUMN - width : HELP_COLUMN, "", row->help);
    }
    buffer_append_str(&text, str_from(epilogue));
    return print_output(&text);
}

enum exit_status command_version(void) {
    struct buffer text = {0};
    buffer_format(&text, "psym %s\nlibdwarf %s\nlibelf %s\nprotobuf-c %s\nzlib %s\nISA-L %d.%d.%d\n", PSYM_VERSION,
                  handle_library_version(), LIBELF_VERSION, protobuf_c_version(), zlibVersion(), ISAL_MAJOR_VERSION,
                  ISAL_MINOR_VERSION, ISAL_PATCH_VERSION);
    buffer_format(&text, "zstd %s\nliblzma %s\njson-c %s\n", ZSTD_versionString(), lzma_version_string(),
                  json_c_version());
    buffer_format(&text, "PCRE2 %d.%d\nxxHash %d.%d.%d\nlibiberty\n", PCRE2_MAJOR, PCRE2_MINOR, XXH_VERSION_MAJOR,
                  XXH_VERSION_MINOR, XXH_VERSION_RELEASE);
#ifdef PSYM_STATIC
    buffer_append_str(&text, STR("statically linked, so without --debuginfod\n"));
#endif
    return print_output(&text);
}
