// cmd/psym/commands.h: one function for each command. Each prints its own errors, and returns the exit status.
#pragma once

#include "options.h"

// Also `psym explain`, which differs only in what it prints.
enum exit_status command_symbolize(struct settings *settings);
enum exit_status command_lookup(struct settings *settings);
enum exit_status command_store(struct settings *settings);
enum exit_status command_help(void);
enum exit_status command_version(void);

// These print the message. The first adds where to find help.
enum exit_status fail_usage(const struct error *err);
enum exit_status fail(const struct error *err);
// Writes to stdout, and frees the buffer.
enum exit_status print_output(struct buffer *text);
// Writes to stderr, unless psym is to be quiet.
void print_summary(const struct settings *settings, const struct report *report);
