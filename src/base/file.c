#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

enum { READ_BYTES = 1 << 16 };

static volatile sig_atomic_t pages_were_lost;
static uintptr_t page_size;

static void replace_lost_page(int signal_number, siginfo_t *fault, void *unused) {
    (void)unused;
    char *page = (char *)fault->si_addr - (uintptr_t)fault->si_addr % page_size;
    pages_were_lost = 1;
    if (fault->si_code != BUS_ADRERR ||
        mmap(page, page_size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED) {
        signal(signal_number, SIG_DFL);
        raise(signal_number);
    }
}

static void survive_lost_pages(void) {
    if (page_size)
        return;
    page_size = (uintptr_t)sysconf(_SC_PAGESIZE);
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = replace_lost_page, .sa_flags = SA_SIGINFO}, NULL);
}

static bool map_descriptor(struct mapped_file *file, int descriptor) {
    if (fstat(descriptor, &file->status))
        return false;
    if (!S_ISREG(file->status.st_mode) || file->status.st_size == 0)
        return true;
    survive_lost_pages();
    void *bytes = mmap(NULL, (size_t)file->status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (bytes != MAP_FAILED)
        file->bytes = (struct str){bytes, (size_t)file->status.st_size};
    return bytes != MAP_FAILED;
}

bool mapped_file_init(struct mapped_file *file, const char *path, struct error *err) {
    *file = (struct mapped_file){0};
    if (stat(path, &file->status))
        return error_from_errno(err, path);
    if (!S_ISREG(file->status.st_mode))
        return error_set(err, "%s: not a regular file", path);
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (descriptor < 0)
        return error_from_errno(err, path);
    bool mapped = map_descriptor(file, descriptor) || error_from_errno(err, path);
    close(descriptor);
    return mapped;
}

void mapped_file_deinit(struct mapped_file *file) {
    if (file->bytes.size)
        munmap((void *)file->bytes.data, file->bytes.size);
    file->bytes = (struct str){0};
}

bool mapped_file_changed(const struct mapped_file *file, const char *path) {
    struct stat now;
    if (stat(path, &now) || !file_is_same(&now, &file->status))
        return pages_were_lost;
    return now.st_size != file->status.st_size || now.st_mtim.tv_sec != file->status.st_mtim.tv_sec ||
           now.st_mtim.tv_nsec != file->status.st_mtim.tv_nsec;
}

// Another process may have left an inherited descriptor in non-blocking mode.
static bool may_try_again(int descriptor, short event) {
    if (errno == EAGAIN)
        return poll(&(struct pollfd){.fd = descriptor, .events = event}, 1, -1) >= 0 || errno == EINTR;
    return errno == EINTR;
}

static bool read_descriptor(int descriptor, size_t limit, struct buffer *out, struct error *err) {
    struct stat status;
    uint64_t known_size = fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) ? (uint64_t)status.st_size : 0;
    for (size_t total = 0; known_size <= limit && total <= limit;) {
        size_t room = known_size >= total && known_size ? (size_t)known_size - total + 1 : READ_BYTES;
        ssize_t size = read(descriptor, buffer_reserve(out, room), room);
        if (size == 0)
            return true;
        if (size < 0 && !may_try_again(descriptor, POLLIN))
            return error_set(err, "%s", strerror(errno));
        out->size += size > 0 ? (size_t)size : 0;
        total += size > 0 ? (size_t)size : 0;
    }
    return error_set(err, "larger than the limit of %zu MiB", limit >> 20);
}

bool file_read(const char *path, size_t limit, struct buffer *out, struct error *err) {
    if (strcmp(path, "-") == 0)
        return read_descriptor(STDIN_FILENO, limit, out, err) || error_prefix(err, "standard input");
    int descriptor = open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC);
    if (descriptor < 0)
        return error_from_errno(err, path);
    bool whole = read_descriptor(descriptor, limit, out, err);
    close(descriptor);
    return whole || error_prefix(err, "%s", path);
}

bool file_write_all(int descriptor, struct str bytes) {
    while (bytes.size) {
        ssize_t size = write(descriptor, bytes.data, bytes.size);
        if (size < 0 && !may_try_again(descriptor, POLLOUT))
            return false;
        bytes = str_drop(bytes, size > 0 ? (size_t)size : 0);
    }
    return true;
}

int64_t time_in_nanoseconds(struct timespec time) {
    return (int64_t)((uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec);
}

int64_t file_modified_at(const char *path) {
    struct stat status;
    bool is_file = strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode);
    return is_file ? time_in_nanoseconds(status.st_mtim) : 0;
}
