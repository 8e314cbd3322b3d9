#include "profile/perf/file.h"

#include "profile/perf/perf.h"

// The magic number is one 64-bit word, so it tells the byte order.
#define MAGIC_LITTLE_ENDIAN STR("PERFILE2")
#define MAGIC_BIG_ENDIAN STR("2ELIFREP")

enum { PIPE_HEADER_BYTES = 16, SECTION_BYTES = 16, HEADER_BYTES_BEFORE_FEATURES = 72 };

bool perf_detect(struct str input) {
    return str_starts_with(input, MAGIC_LITTLE_ENDIAN) || str_starts_with(input, MAGIC_BIG_ENDIAN);
}

// Takes an offset and a size, and returns a cursor over that part of the input, failed if it is not all there.
// Its positions count from the start of the file.
static struct cursor take_section(struct cursor *table, struct str input) {
    uint64_t offset = cursor_u64(table), size = cursor_u64(table);
    struct cursor section = cursor_at(input, offset, table->big_endian);
    if (table->failed || size > cursor_left(&section))
        cursor_fail(&section);
    else
        section.size = section.pos + (size_t)size;
    return section;
}

static bool read_events(struct str input, struct cursor table, uint64_t entry_size, struct perf_events *events,
                        struct error *err) {
    for (size_t id_bytes = 0; cursor_left(&table);) {
        struct cursor attributes = cursor_over(cursor_take(&table, entry_size - SECTION_BYTES), table.big_endian);
        struct cursor ids = take_section(&table, input);
        id_bytes += cursor_left(&ids);
        if (id_bytes > input.size)
            return error_set(err, "the id lists of its events overlap");
        if (!perf_events_add(events, attributes, ids, err))
            return false;
    }
    return true;
}

// The bitmap is an array of longs, so a 32-bit big-endian machine writes the halves of a word the other way round.
// perf tells that as is done here: every recording has a host name.
static uint64_t take_feature_bits(struct cursor *header) {
    uint64_t bits = cursor_u64(header), swapped = bits << 32 | bits >> 32;
    return header->big_endian && !(bits >> FEATURE_HOSTNAME & 1) && swapped >> FEATURE_HOSTNAME & 1 ? swapped : bits;
}

// After the data comes a section for each bit that is set.
static bool read_features(struct str input, uint64_t bits, struct perf_events *events, struct perf_file *file,
                          struct error *err) {
    if (bits >> FEATURE_DIR_FORMAT & 1)
        return error_set(err, "it is a part of what `perf record --threads` wrote, which psym does not read; "
                              "record without that option");
    struct cursor table = cursor_at(input, file->data.size, file->data.big_endian);
    for (unsigned feature = 0; feature < 64; feature++) {
        if (!(bits >> feature & 1))
            continue;
        struct cursor section = take_section(&table, input);
        if (section.failed)
            return error_set(err, "it is cut short after its samples, where the build IDs and event names are");
        if (feature == FEATURE_BUILD_ID)
            file->build_ids = section;
        if (feature == FEATURE_EVENT_DESC)
            perf_events_read_names(events, section);
    }
    return true;
}

bool perf_file_parse(struct str input, struct perf_events *events, struct perf_file *out, struct error *err) {
    struct cursor header = cursor_at(input, MAGIC_BIG_ENDIAN.size, str_starts_with(input, MAGIC_BIG_ENDIAN));
    uint64_t header_size = cursor_u64(&header);
    *out = (struct perf_file){.data = header};
    if (header_size == PIPE_HEADER_BYTES)
        return true;
    uint64_t entry_size = cursor_u64(&header);
    struct cursor event_table = take_section(&header, input);
    out->data = take_section(&header, input);
    cursor_take(&header, SECTION_BYTES);  // Event types, which perf no longer writes.
    uint64_t features = header_size > HEADER_BYTES_BEFORE_FEATURES ? take_feature_bits(&header) : 0;
    if (header.failed || event_table.failed || entry_size <= SECTION_BYTES)
        return error_set(err, "its header is cut short or damaged");
    if (out->data.failed)
        return error_set(err, "it is cut short: its samples go on past its %zu bytes", input.size);
    if (!cursor_left(&out->data))
        return error_set(err, "it was never finished: `perf record` is still running, or was killed; stop it with "
                              "SIGINT or SIGTERM");
    return read_events(input, event_table, entry_size, events, err) && read_features(input, features, events, out, err);
}
