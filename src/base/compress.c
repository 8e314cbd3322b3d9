#include "base/compress.h"

#include <endian.h>
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>

#include "base/cursor.h"
#include "base/workers.h"

// ISA-L does the work of zlib two to five times as fast. Its counts have 32 bits.
enum { LARGEST_STEP = 1 << 30, GROWTH_STEP = 1 << 18, GZIP_PIECE = 1 << 18, XZ_MEMORY_LIMIT = 1 << 28 };

enum { USUAL_RATIO = 64, WATCHED_STEP = 4 << 20 };

enum compression compression_of(struct str bytes) {
    if (str_starts_with(bytes, STR("\x1f\x8b")))
        return COMPRESSION_GZIP;
    if (str_starts_with(bytes, STR("\x28\xb5\x2f\xfd")))
        return COMPRESSION_ZSTD;
    return str_starts_with(bytes, STR("\3757zXZ\0")) ? COMPRESSION_XZ : COMPRESSION_NONE;
}

uint32_t crc32_of(struct str bytes) {
    return crc32_gzip_refl(0, (const unsigned char *)bytes.data, bytes.size);
}

// Where a decoder writes: a buffer that grows up to a limit, or one that was given its full size.
struct sink {
    struct buffer *buffer;
    size_t limit;
    bool grows;
    const struct decoder_watcher *watcher;  // May be NULL.
};

static size_t sink_room(const struct sink *sink) {
    if (sink->grows)
        buffer_reserve(sink->buffer, GROWTH_STEP);
    size_t room = sink->buffer->capacity - sink->buffer->size, allowed = sink->limit - sink->buffer->size + 1;
    room = room < allowed ? room : allowed;
    size_t step = sink->watcher ? WATCHED_STEP : LARGEST_STEP;
    return room < step ? room : step;
}

static bool sink_advance(const struct sink *sink, size_t size, struct error *err) {
    sink->buffer->size += size;
    if (sink->watcher)
        sink->watcher->stepped(sink->watcher->context, sink->buffer->size);
    return sink->buffer->size <= sink->limit ||
           error_set(err, "it inflates to more than the limit of %zu MiB", sink->limit >> 20);
}

static void sink_end(const struct sink *sink) {
    if (sink->watcher)
        sink->watcher->ended(sink->watcher->context);
}

// Inflates one zlib stream or gzip member, and leaves `*input` after it.
static bool inflate_member(struct inflate_state *state, struct str *input, const struct sink *sink, struct error *err) {
    while (state->block_state != ISAL_BLOCK_FINISH) {
        size_t offered = str_take(*input, LARGEST_STEP).size, room = sink_room(sink);
        state->next_in = (uint8_t *)input->data;
        state->avail_in = (uint32_t)offered;
        state->next_out = (uint8_t *)sink->buffer->data + sink->buffer->size;
        state->avail_out = (uint32_t)room;
        if (isal_inflate(state) != ISAL_DECOMP_OK)
            return error_set(err, "the compressed data is damaged");
        *input = str_drop(*input, offered - state->avail_in);
        if (!sink_advance(sink, room - state->avail_out, err))
            return false;
        if (state->block_state != ISAL_BLOCK_FINISH && state->avail_in == offered && state->avail_out == room)
            return error_set(err, room ? "the compressed data is cut short" : "it is longer than its stated size");
    }
    return true;
}

static bool inflate_all(enum compression format, struct str input, const struct sink *sink, struct error *err) {
    struct inflate_state *state = memory_resize(NULL, 1, sizeof *state);
    bool whole;
    do {
        isal_inflate_init(state);
        state->crc_flag = format == COMPRESSION_GZIP ? ISAL_GZIP : ISAL_ZLIB;
        whole = inflate_member(state, &input, sink, err);
    } while (whole && compression_of(input) == COMPRESSION_GZIP);
    sink_end(sink);
    free(state);
    // Linkers pad a section after its zlib stream.
    return whole && (format == COMPRESSION_ZLIB || !input.size ||
                     error_set(err, "%zu other bytes follow the compressed data", input.size));
}

static bool unzstd_all(struct str input, const struct sink *sink, struct error *err) {
    ZSTD_DCtx *state = ZSTD_createDCtx();
    if (!state)
        memory_exhausted();
    ZSTD_inBuffer in = {input.data, input.size, 0};
    bool sound = true;
    for (size_t wanted = 1; sound && (wanted || in.pos < in.size);) {
        size_t room = sink_room(sink), consumed = in.pos;
        ZSTD_outBuffer out = {sink->buffer->data + sink->buffer->size, room, 0};
        wanted = ZSTD_decompressStream(state, &out, &in);
        if (ZSTD_isError(wanted))
            sound = error_set(err, "the compressed data is damaged: %s", ZSTD_getErrorName(wanted));
        else if (wanted && !out.pos && in.pos == consumed)
            sound = error_set(err, room ? "the compressed data is cut short" : "it is longer than its stated size");
        else
            sound = sink_advance(sink, out.pos, err);
    }
    sink_end(sink);
    ZSTD_freeDCtx(state);
    return sound;
}

static bool unxz_all(struct str input, const struct sink *sink, struct error *err) {
    lzma_stream stream = LZMA_STREAM_INIT;
    lzma_ret status = lzma_stream_decoder(&stream, XZ_MEMORY_LIMIT, LZMA_CONCATENATED);
    stream.next_in = (const uint8_t *)input.data;
    stream.avail_in = input.size;
    bool within_limit = true;
    while (status == LZMA_OK && within_limit) {
        size_t room = sink_room(sink);
        stream.next_out = (uint8_t *)sink->buffer->data + sink->buffer->size;
        stream.avail_out = room;
        status = lzma_code(&stream, LZMA_FINISH);
        within_limit = sink_advance(sink, room - stream.avail_out, err);
    }
    sink_end(sink);
    lzma_end(&stream);
    return within_limit && (status == LZMA_STREAM_END || error_set(err, "the compressed data is %s",
                                                                   status == LZMA_BUF_ERROR ? "cut short" : "damaged"));
}

static bool decode(enum compression format, struct str input, const struct sink *sink, struct error *err) {
    if (format == COMPRESSION_XZ)
        return unxz_all(input, sink, err);
    return format == COMPRESSION_ZSTD ? unzstd_all(input, sink, err) : inflate_all(format, input, sink, err);
}

bool decompress(enum compression format, struct str input, size_t limit, struct buffer *out, struct error *err) {
    // gzip ends with its size, which saves growing the buffer. It may lie, so it is only a hint.
    struct cursor trailer = cursor_at(input, input.size - 4, false);
    size_t stated = format == COMPRESSION_GZIP ? cursor_u32(&trailer) : 0;
    if (stated <= limit && stated / USUAL_RATIO <= input.size)
        buffer_reserve(out, stated + GROWTH_STEP);
    return decode(format, input, &(struct sink){out, out->size + limit, true}, err);
}

bool decompress_exactly(enum compression format, struct str input, char *out, size_t size, struct error *err) {
    return decompress_watched(format, input, out, size, NULL, err);
}

bool decompress_watched(enum compression format, struct str input, char *out, size_t size,
                        const struct decoder_watcher *watcher, struct error *err) {
    struct buffer fixed = {.capacity = size};
    fixed.data = out;
    return decode(format, input, &(struct sink){&fixed, size, false, watcher}, err) &&
           (fixed.size == size || error_set(err, "it is shorter than its stated size"));
}

struct gzip_piece {
    struct str text;
    struct buffer deflated;
    uint32_t crc;
};

// A full flush ends the piece on a byte boundary without ending the stream, so pieces can be joined.
static void deflate_piece(void *pieces, size_t index) {
    struct gzip_piece *piece = (struct gzip_piece *)pieces + index;
    struct isal_zstream *stream = memory_zeroed(1, sizeof *stream);
    isal_deflate_stateless_init(stream);
    // On x86-64, levels 1 and 2 hash the address of `stream` by mistake, so their output varies from run to run.
    stream->level = 3;
    stream->level_buf_size = ISAL_DEF_LVL3_MEDIUM;
    stream->level_buf = memory_resize(NULL, stream->level_buf_size, 1);
    stream->flush = FULL_FLUSH;
    stream->next_in = (uint8_t *)piece->text.data;
    stream->avail_in = (uint32_t)piece->text.size;
    stream->avail_out = (uint32_t)compressBound(piece->text.size) + ISAL_DEF_MAX_HDR_SIZE;
    stream->next_out = (uint8_t *)buffer_reserve(&piece->deflated, stream->avail_out);
    if (isal_deflate_stateless(stream) != COMP_OK)
        abort();  // It fails only for lack of room, and there is room for stored blocks.
    piece->deflated.size = stream->total_out;
    piece->crc = crc32_of(piece->text);
    free(stream->level_buf);
    free(stream);
}

void gzip_compress(const struct str *texts, size_t count, struct buffer *out) {
    VEC(struct gzip_piece) pieces = {0};
    for (size_t i = 0; i < count; i++)
        for (struct str rest = texts[i]; rest.size; rest = str_drop(rest, GZIP_PIECE))
            vec_push(&pieces, (struct gzip_piece){.text = str_take(rest, GZIP_PIECE)});
    threads_run(pieces.count, deflate_piece, pieces.items);

    buffer_append_str(out, STR("\x1f\x8b\x08\0\0\0\0\0\0\xff"));  // RFC 1952: deflate, no name, no time.
    uLong crc = 0;
    size_t size = 0;
    vec_for (piece, &pieces) {
        buffer_append_str(out, buffer_view(&piece->deflated));
        buffer_deinit(&piece->deflated);
        crc = crc32_combine(crc, piece->crc, (z_off_t)piece->text.size);
        size += piece->text.size;
    }
    buffer_append_str(out, STR("\x03\0"));  // An empty final block.
    uint32_t trailer[] = {htole32((uint32_t)crc), htole32((uint32_t)size)};
    buffer_append(out, trailer, sizeof trailer);
    vec_deinit(&pieces);
}
