#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool error_set(struct error *err, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(err->text, sizeof err->text, format, arguments);
    va_end(arguments);
    return false;
}

bool error_prefix(struct error *err, const char *format, ...) {
    struct error cause = *err;
    char prefix[sizeof err->text / 2];  // A long path must leave room for the cause.
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(prefix, sizeof prefix, format, arguments);
    va_end(arguments);
    return error_set(err, "%s: %s", prefix, cause.text);
}

bool error_from_errno(struct error *err, const char *subject) {
    error_set(err, "%s", strerror(errno));
    return error_prefix(err, "%s", subject);
}
