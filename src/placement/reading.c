#include "placement/reading.h"

bool knows_file_offsets(const struct identity *binary) {
    return binary->has_code || binary->format != FORMAT_ELF || binary->kind == KIND_MODULE;
}

struct file_range segment_in_file(const struct identity *binary, size_t index) {
    const struct segment *segments = binary->segments, *segment = &segments[index];
    if (binary->format != FORMAT_ELF)  // Their offsets count in the loaded image.
        return (struct file_range){segment->offset, segment->offset + segment->memory_size};
    if (knows_file_offsets(binary))
        return (struct file_range){segment->offset, segment->offset + segment->file_size};
    // Linkers put a segment at the first free offset that has the low bits of its address.
    struct file_range range = {0};
    for (size_t i = 0; i <= index; i++) {
        range.start = range.end + (segments[i].address - range.end) % SMALLEST_PAGE;
        range.end = range.start + segments[i].memory_size;
    }
    return range;
}

bool reading_apply(const struct reading *reading, const struct identity *binary, uint64_t address, uint64_t *link) {
    if (address < reading->first || address > reading->last)
        return false;
    *link = address + reading->delta;
    if (reading->kind != READING_RUN_TIME && reading->kind != READING_FILE_OFFSET)
        return identity_code_at(binary, *link) != NULL;
    for (size_t i = 0; i < binary->segment_count; i++) {
        struct file_range range = binary->segments[i].is_code ? segment_in_file(binary, i) : (struct file_range){0};
        if (range.start <= *link && *link < range.end) {
            *link += binary->segments[i].address - range.start;
            return true;
        }
    }
    return false;
}
