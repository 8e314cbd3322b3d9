// psym lookup.
#include <ctype.h>
#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "base/text.h"
#include "commands.h"

enum { READ_BYTES = 1 << 16, BULK_BYTES = 2048, BULK_PAUSE_MS = 50, LARGEST_BATCH_BYTES = 32 << 20 };

struct session {
    struct address_lookup *lookup;
    struct report report;
    VEC(uint64_t) addresses;
    size_t line;
};

static bool is_separator(char byte) {
    return isspace((unsigned char)byte) || byte == ',';
}

static bool parse_addresses(struct session *session, struct str text, struct error *err) {
    if (!session->line)
        text = text_past_byte_order_mark(text);
    while (text.size) {
        size_t length = 0;
        while (length < text.size && !is_separator(text.data[length]))
            length++;
        uint64_t address;
        if (length && !str_parse_hex(str_take(text, length), &address))
            return error_set(err, "\"%.*s\" is no hex address of 64 bits",
                             STR_ARG(str_take(text, length < 80 ? length : 80)));
        if (length)
            vec_push(&session->addresses, address);
        session->line += !length && text.data[0] == '\n';
        text = str_drop(text, length ? length : 1);
    }
    return true;
}

static enum exit_status answer(struct session *session) {
    struct buffer text = {0};
    struct error err;
    bool is_sound =
        !session->addresses.count || address_lookup_run(session->lookup, session->addresses.items,
                                                        session->addresses.count, &session->report, &text, &err);
    session->addresses.count = 0;
    enum exit_status status = print_output(&text);
    return is_sound ? status : fail(&err);
}

// Reads all that has come. A program that sends one line and waits gets its answer at once, and one that pours in
// thousands is given a moment to go on, since many addresses are looked up much faster together.
static bool read_batch(struct buffer *input, bool *has_ended, struct error *err) {
    struct pollfd in = {.fd = STDIN_FILENO, .events = POLLIN};
    for (int wait_ms = -1; input->size < LARGEST_BATCH_BYTES && poll(&in, 1, wait_ms) != 0;) {
        ssize_t size = read(STDIN_FILENO, buffer_reserve(input, READ_BYTES), READ_BYTES);
        if (size < 0 && errno != EINTR && errno != EAGAIN)
            return error_from_errno(err, "standard input");
        *has_ended = size == 0;
        if (*has_ended)
            break;
        input->size += size > 0 ? (size_t)size : 0;
        wait_ms = input->size >= BULK_BYTES ? BULK_PAUSE_MS : 0;
    }
    return true;
}

static enum exit_status answer_standard_input(struct session *session) {
    struct buffer input = {0};
    struct error err;
    enum exit_status status = EXIT_WRITTEN;
    for (bool has_ended = false; !has_ended && status == EXIT_WRITTEN;) {
        bool is_sound = read_batch(&input, &has_ended, &err);
        size_t whole = input.size;
        while (!has_ended && whole && !is_separator(input.data[whole - 1]))
            whole--;
        whole = whole || input.size < READ_BYTES ? whole : input.size;  // No address is as long.
        is_sound = is_sound && (parse_addresses(session, str_take(buffer_view(&input), whole), &err) ||
                                error_prefix(&err, "standard input, line %zu", session->line + 1));
        if (whole)
            memmove(input.data, input.data + whole, input.size -= whole);
        status = answer(session);
        if (!is_sound)
            status = fail(&err);
    }
    buffer_deinit(&input);
    return status;
}

static bool plan(struct settings *settings, struct session *session, struct error *err) {
    struct lookup_target *target = &settings->lookup;
    if ((target->maps != NULL) + target->has_load_address + target->has_file_offsets > 1)
        return error_set(err, "--maps, --load-address and --file-offsets exclude each other");
    if (!target->maps && !settings->arguments.count)
        return error_set(err, "lookup needs a binary, or --maps");
    if (!target->maps)
        target->binary = settings->arguments.items[0].data;
    for (size_t i = !target->maps; i < settings->arguments.count; i++)
        if (!parse_addresses(session, settings->arguments.items[i], err))
            return false;
    return true;
}

static enum exit_status run_session(struct settings *settings, struct session *session) {
    struct error err;
    if (!plan(settings, session, &err))
        return fail_usage(&err);
    session->lookup = address_lookup_open(&settings->lookup, &settings->job, &err);
    if (!session->lookup)
        return fail(&err);
    bool has_arguments = settings->arguments.count > (size_t)!settings->lookup.maps;
    enum exit_status status = has_arguments ? answer(session) : answer_standard_input(session);
    address_lookup_close(session->lookup);
    report_finish(&session->report);
    bool has_news = tally_blank(&session->report.tally).locations || session->report.warnings.count;
    vec_for (outcome, &session->report.outcomes)
        has_news |= outcome->problem.size > 0;
    if (has_news)
        print_summary(settings, &session->report);
    return status;
}

enum exit_status command_lookup(struct settings *settings) {
    struct session session = {0};
    enum exit_status status = run_session(settings, &session);
    report_deinit(&session.report);
    vec_deinit(&session.addresses);
    return status;
}
