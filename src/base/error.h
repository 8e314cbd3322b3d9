// base/error.h: a message that gathers context on its way up, and is printed once by the caller.
// It lives in the caller's storage, so there is nothing to free. It may quote untrusted text.
#pragma once

#include <stdbool.h>

struct error {
    char text[1024];
};

// All three return false, so that a failing function can end with `return error_set(...)`.
__attribute__((format(printf, 2, 3))) bool error_set(struct error *err, const char *format, ...);
// Puts the formatted text and ": " before the message.
__attribute__((format(printf, 2, 3))) bool error_prefix(struct error *err, const char *format, ...);
// "SUBJECT: " and the meaning of errno.
bool error_from_errno(struct error *err, const char *subject);
