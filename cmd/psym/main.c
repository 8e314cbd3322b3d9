#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "base/atomic_file.h"
#include "base/text.h"
#include "commands.h"

enum exit_status fail_usage(const struct error *err) {
    text_print_message("%s", err->text);
    text_print_message("see `psym --help`");
    return EXIT_USAGE;
}

enum exit_status fail(const struct error *err) {
    text_print_message("%s", err->text);
    return EXIT_FAILED;
}

enum exit_status print_output(struct buffer *text) {
    struct error err;
    bool written = atomic_file_write("-", buffer_view(text), WRITE_CACHED, &err);
    buffer_deinit(text);
    return written ? EXIT_WRITTEN : fail(&err);
}

void print_summary(const struct settings *settings, const struct report *report) {
    struct buffer text = {0};
    if (!settings->quiet)
        report_write_summary(report, settings->job.search.verbose, &text);
    file_write_all(STDERR_FILENO, buffer_view(&text));
    buffer_deinit(&text);
}

static void prepare_process(void) {
    memory_tune_heap();
    // A closed pipe or a limit on file size then shows as a failed write, which has a message and cleans up.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    // A closed standard stream must go on failing, and not become the next file that is opened.
    for (int stream = 0; stream < 3; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            open("/dev/null", stream ? O_RDONLY : O_WRONLY);
}

static enum exit_status run(struct settings *settings) {
    if (settings->wants_help)
        return command_help();
    if (settings->wants_version)
        return command_version();
    if (settings->command == COMMAND_STORE)
        return command_store(settings);
    return settings->command == COMMAND_LOOKUP ? command_lookup(settings) : command_symbolize(settings);
}

int main(int argc, char **argv) {
    prepare_process();
    struct settings settings;
    struct error err;
    enum exit_status status = settings_parse(argc, argv, &settings, &err) ? run(&settings) : fail_usage(&err);
    settings_deinit(&settings);
    return (int)status;
}
