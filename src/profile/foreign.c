#include "profile/foreign.h"

#include "base/compress.h"
#include "base/text.h"
#include "profile/scan.h"

enum { TESTED_BYTES = 4096, QUOTED_BYTES = 80 };

struct signature {
    size_t offset;
    const char *bytes;
    size_t size;
    const char *description;
};

#define SIGNATURE(offset, bytes, description) \
    { offset, bytes, sizeof(bytes) - 1, description }
#define NOT_A_PROFILE(kind) "it is " kind ", not a profile"
#define UNPACK(kind) "it is " kind "; unpack it and pass the profile inside"
#define UTF_16 "it is UTF-16 text, as PowerShell's > writes; download it again with curl -o, or convert it to UTF-8"
#define JAVA "it is a Java profile, which has its names already; pprof reads it as it is"
#define WEB_PAGE "it is an HTML page, not a profile; the download may have failed or needed a login"

static const struct signature binary_signatures[] = {
    SIGNATURE(0, "\177ELF", NOT_A_PROFILE("an ELF binary")),
    SIGNATURE(0, "\xcf\xfa\xed\xfe", NOT_A_PROFILE("a Mach-O binary")),
    SIGNATURE(0, "\xce\xfa\xed\xfe", NOT_A_PROFILE("a Mach-O binary")),
    SIGNATURE(0, "\xca\xfe\xba\xbe", NOT_A_PROFILE("a universal Mach-O binary or a Java class")),
    SIGNATURE(0, "MZ", NOT_A_PROFILE("a Windows binary")),
    SIGNATURE(0, "!<arch>\n", NOT_A_PROFILE("a static library or a Debian package")),
    SIGNATURE(0, "PK\3\4", UNPACK("a zip archive")),
    SIGNATURE(257, "ustar", UNPACK("a tar archive")),
    SIGNATURE(0, "BZh", UNPACK("compressed with bzip2")),
    SIGNATURE(0, "\x04\x22\x4d\x18", UNPACK("compressed with LZ4")),
    SIGNATURE(0, "\xff\xfe", UTF_16),
    SIGNATURE(0, "\xfe\xff", UTF_16),
    SIGNATURE(0, "\x1f\xef\xbf\xbd",
              "it is a gzip file that was handled as text and is ruined; copy it again as bytes"),
    SIGNATURE(0, "\x89PNG", NOT_A_PROFILE("an image")),
    SIGNATURE(0, "%PDF", NOT_A_PROFILE("a PDF document")),
    SIGNATURE(0, "FLR\0", "it is a Java Flight Recorder file, which psym does not read"),
    SIGNATURE(0, "gmon", "it is gprof's gmon.out, which psym does not read"),
    SIGNATURE(0, "go 1.", "it is a Go execution trace; `go tool trace -pprof=TYPE` makes a profile of it"),
    SIGNATURE(0, "PERFFILE", "it is a perf.data file of the first version, which psym does not read"),
    SIGNATURE(0, "\0\0\0\0\3\0\0\0\1\0\0\0", JAVA),
    SIGNATURE(0, "\0\0\0\0\0\0\0\0\3\0\0\0\0\0\0\0\1", JAVA),
    SIGNATURE(0, "\0\0\0\0\0\0\0\0\3\0\0\0", "it is a gperftools CPU profile whose header is cut short or damaged"),
    SIGNATURE(0, "\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0", "it starts with zeros: it may never have been written out"),
};

// These are tested after any white space, in any letter case.
static const struct {
    const char *start, *description;
} text_signatures[] = {
    {"<!doctype html", WEB_PAGE},
    {"<html", WEB_PAGE},
    {"<head", WEB_PAGE},
    {"<a href", WEB_PAGE},
    {"<", NOT_A_PROFILE("XML or HTML")},
    {"{", NOT_A_PROFILE("JSON")},
    {"[{", NOT_A_PROFILE("JSON")},
    {"HTTP/", "it is an HTTP response with its headers; download it again without them"},
    {"version https://git-lfs", "it is a Git LFS pointer; `git lfs pull` fetches the file"},
    {"goroutine ", "it is a dump of Go's goroutines, not a profile; fetch it without debug=2"},
    {"--- heapz ", JAVA},
    {"--- symbol", "it is the output of jeprof --raw, which has its names already; pass the dump itself"},
    {"%warn", "it is a heap sample of a gperftools that does not sample; set TCMALLOC_SAMPLE_PARAMETER=524288"},
    {"H4sI", "it is a gzip file in base64; decode it with `base64 -d`"},
};

static bool is_text(struct str bytes) {
    for (size_t i = 0; i < bytes.size; i++)
        if ((unsigned char)bytes.data[i] < ' ' && (!bytes.data[i] || !strchr("\t\n\f\r\033", bytes.data[i])))
            return false;
    return true;
}

static void describe_text(struct str text, struct error *err) {
    text = str_trim(text_past_byte_order_mark(text));
    const char *description = text.size ? "it is text in no profile format that psym knows" : "it holds only blanks";
    for (size_t i = COUNT_OF(text_signatures); i--;) {
        struct str rest = text;
        if (scan_literal(&rest, str_from(text_signatures[i].start)))
            description = text_signatures[i].description;
    }
    struct str first_line = str_trim(str_split(&text, '\n'));
    if (first_line.size)
        error_set(err, "%s (it starts \"%.*s\")", description, STR_ARG(str_take(first_line, QUOTED_BYTES)));
    else
        error_set(err, "%s", description);
}

bool foreign_describe(struct str input, struct error *err) {
    for (const struct signature *row = binary_signatures; row < binary_signatures + COUNT_OF(binary_signatures); row++)
        if (str_starts_with(str_drop(input, row->offset), (struct str){row->bytes, row->size}))
            return !error_set(err, "%s", row->description);
    if (compression_of(input) != COMPRESSION_NONE)
        return !error_set(err, "it is compressed twice; unpack it once");
    if (!is_text(str_take(input, TESTED_BYTES)))
        return false;
    describe_text(str_take(input, TESTED_BYTES), err);
    return true;
}
