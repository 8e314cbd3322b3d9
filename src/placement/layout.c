#include "placement/site.h"

#define LARGEST_PAGE ((uint64_t)1 << 16)

// Neither the binary nor the profile says what the pages were. 1 stands for profilers that do not round.
static const uint64_t page_sizes[] = {1, SMALLEST_PAGE, 1 << 14, LARGEST_PAGE};

static uint64_t round_down(uint64_t value, uint64_t page) {
    return value & ~(page - 1);
}

static uint64_t round_up(uint64_t value, uint64_t page) {
    return round_down(value + page - 1, page);
}

static const struct mapping *sibling(const struct site *site, size_t index) {
    return &site->scene->profile->mappings.items[site->siblings.items[index].value];
}

// The largest page that the mapping's edges allow.
static uint64_t page_limit(const struct mapping *mapping) {
    size_t i = COUNT_OF(page_sizes) - 1;
    while ((mapping->start | mapping->limit | mapping->offset) % page_sizes[i])
        i--;
    return page_sizes[i];
}

// Whether the mapping could be all or part of what the loader made of a segment.
static bool lies_in_segment(const struct mapping *mapping, const struct identity *binary, size_t index) {
    struct file_range range = segment_in_file(binary, index);
    uint64_t page = page_limit(mapping), size = mapping->limit - mapping->start;
    uint64_t end = round_up(range.start + binary->segments[index].memory_size, page);
    return round_down(range.start, page) <= mapping->offset && mapping->offset < end && size <= end - mapping->offset;
}

static uint64_t bias_under(const struct mapping *mapping, const struct identity *binary, size_t index) {
    return mapping->start - mapping->offset + segment_in_file(binary, index).start - binary->segments[index].address;
}

static uint64_t image_end(const struct identity *binary) {
    const struct segment *last = &binary->segments[binary->segment_count - 1];
    return last->address + last->memory_size;
}

// The siblings that lie where a bias puts their segments, less those that lie in the image and do not.
// Where linkers let segments share a page of the file, only this tells which of them a mapping is.
static int agreement_with(const struct site *site, const struct identity *binary, uint64_t bias) {
    int agreement = 0;
    for (size_t i = 0; i < site->siblings.count; i++) {
        const struct mapping *other = sibling(site, i);
        if (other->limit - bias <= binary->segments[0].address || other->start - bias >= image_end(binary))
            continue;
        bool agrees = false;
        for (size_t j = 0; j < binary->segment_count && !agrees; j++)
            agrees = lies_in_segment(other, binary, j) && bias_under(other, binary, j) == bias;
        agreement += agrees ? 1 : -1;
    }
    return agreement;
}

struct best_segments {
    size_t index;  // A code segment, if one is among the best.
    size_t biases;
};

static struct best_segments find_best_segments(const struct site *site, const struct identity *binary) {
    enum { MOST_TRIED = 8 };
    struct best_segments best = {0};
    int best_agreement = 0;
    for (size_t i = 0, tried = 0; i < binary->segment_count && tried < MOST_TRIED; i++) {
        uint64_t bias = bias_under(site->mapping, binary, i);
        if (!lies_in_segment(site->mapping, binary, i))
            continue;
        int agreement = agreement_with(site, binary, bias);
        if (!tried++ || agreement > best_agreement) {
            best = (struct best_segments){i, 1};
            best_agreement = agreement;
        } else if (agreement == best_agreement) {
            best.biases += bias != bias_under(site->mapping, binary, best.index);
            best.index = binary->segments[best.index].is_code ? best.index : i;
        }
    }
    return best;
}

bool layout_bias(const struct site *site, const struct identity *binary, uint64_t *bias) {
    struct best_segments best = find_best_segments(site, binary);
    if (best.biases == 1)
        *bias = bias_under(site->mapping, binary, best.index);
    return best.biases == 1;
}

static bool is_continued_by(const struct mapping *before, const struct mapping *after) {
    return before->limit == after->start && before->start - before->offset == after->start - after->offset;
}

// Whether the mapping, or a piece that continues it, ends where a segment does.
static bool ends_with_segment(const struct site *site, const struct identity *binary, size_t index) {
    const struct mapping *piece = site->mapping;
    struct file_range range = segment_in_file(binary, index);
    for (size_t next = 0;; piece = sibling(site, next)) {
        uint64_t end = piece->offset + (piece->limit - piece->start);
        for (size_t i = 0; i < COUNT_OF(page_sizes); i++)
            if (end == round_up(range.end, page_sizes[i]) ||
                end == round_up(range.start + binary->segments[index].memory_size, page_sizes[i]))
                return true;
        while (next < site->siblings.count && !is_continued_by(piece, sibling(site, next)))
            next++;
        if (next == site->siblings.count)
            return false;
    }
}

// A loader reserves room by mapping a file's first segment over the length of all. perf sees that, and by default
// does not see the data segments that then cover the rest.
static bool is_whole_image(const struct mapping *mapping, const struct identity *binary) {
    for (size_t i = 1; i < COUNT_OF(page_sizes) && mapping->offset == 0 && binary->segments[0].is_code; i++)
        if (mapping->limit - mapping->start ==
            round_up(image_end(binary), page_sizes[i]) - round_down(binary->segments[0].address, page_sizes[i]))
            return true;
    return false;
}

// pprof and perf merge neighbours, and a PE image is mapped whole.
static enum fit fit_across_segments(const struct site *site, const struct identity *binary) {
    const struct mapping *mapping = site->mapping;
    uint64_t size = mapping->limit - mapping->start;
    if (size > round_up(image_end(binary), LARGEST_PAGE) - round_down(binary->segments[0].address, LARGEST_PAGE))
        return FIT_NONE;
    enum fit fit = is_whole_image(mapping, binary) ? FIT_PAGES : FIT_NONE;
    for (size_t i = 0; i < binary->segment_count && fit != FIT_PAGES; i++) {
        struct file_range range = segment_in_file(binary, i);
        if (binary->segments[i].is_code && mapping->offset < range.end && range.start < mapping->offset + size)
            fit = FIT_PARTLY;
        bool is_merged = mapping->offset == 0 || mapping->offset == round_down(range.start, page_limit(mapping));
        if (fit == FIT_PARTLY && is_merged && ends_with_segment(site, binary, i))
            fit = FIT_PAGES;
    }
    return fit;
}

enum fit layout_fit(const struct site *site, const struct identity *binary) {
    const struct mapping *mapping = site->mapping;
    if (!binary->segment_count || !knows_file_offsets(binary))
        return FIT_NONE;
    if (binary->kind == KIND_MODULE)  // Its mapping may take in its data too.
        return mapping->limit - mapping->start >= binary->segments[0].memory_size ? FIT_PAGES : FIT_PARTLY;
    struct best_segments best = find_best_segments(site, binary);
    if (!best.biases)
        return fit_across_segments(site, binary);
    if (!binary->segments[best.index].is_code)
        return FIT_DATA;
    if (!ends_with_segment(site, binary, best.index))
        return FIT_PARTLY;
    struct file_range range = segment_in_file(binary, best.index);
    bool is_exact = mapping->offset == range.start && mapping->limit - mapping->start == range.end - range.start;
    return is_exact && page_limit(mapping) == 1 ? FIT_BYTES : FIT_PAGES;
}

// Whether a run of pieces that starts at sibling `first` takes in the site's mapping, and ends after `length` bytes.
static bool run_has_length(const struct site *site, size_t first, uint64_t length) {
    uint64_t limit = sibling(site, first)->start + length;
    size_t last = first;
    while (sibling(site, last)->limit < limit && last + 1 < site->siblings.count &&
           is_continued_by(sibling(site, last), sibling(site, last + 1)))
        last++;
    return sibling(site, last)->limit == limit && sibling(site, first)->start <= site->mapping->start &&
           site->mapping->limit <= limit;
}

static void match_runs(const struct site *site, const struct identity *binary, bool alone, reading_list *out) {
    const struct mapping *mapping = site->mapping;
    for (const struct segment *code = binary->segments; code < binary->segments + binary->segment_count; code++) {
        for (size_t i = 0; code->is_code && i < COUNT_OF(page_sizes); i++) {
            uint64_t start = round_down(code->address, page_sizes[i]);
            uint64_t length = round_up(code->address + code->memory_size, page_sizes[i]) - start;
            if (alone && mapping->limit - mapping->start == length && (mapping->start - start) % page_sizes[i] == 0)
                vec_push(out,
                         (struct reading){READING_SEGMENT, start - mapping->start, mapping->start, mapping->limit - 1});
            for (size_t first = 0; !alone && first < site->siblings.count; first++)
                if (run_has_length(site, first, length))
                    vec_push(out, (struct reading){READING_SEGMENT, start - sibling(site, first)->start, mapping->start,
                                                   mapping->limit - 1});
        }
    }
}

void layout_match_length(const struct site *site, const struct identity *binary, reading_list *out) {
    const struct mapping *mapping = site->mapping;
    match_runs(site, binary, true, out);
    if (!out->count && binary->segment_count && is_whole_image(mapping, binary))
        vec_push(out, (struct reading){READING_SEGMENT,
                                       round_down(binary->segments[0].address, SMALLEST_PAGE) - mapping->start,
                                       mapping->start, mapping->limit - 1});
    if (!out->count)
        match_runs(site, binary, false, out);
}
