// base/walk.h: listing the files below a directory.
#pragma once

#include "base/str.h"

// Appends the path of every regular file at any depth below `root`, or `root` itself if it is one, in an order that
// depends only on the names. Symlinks are followed, each directory is entered once, and what cannot be read is
// passed over. The paths live in `arena` and end in a NUL.
// `sysroot`, unless NULL, is the directory under which the absolute symlinks inside it are read.
void walk_files(const char *root, const char *sysroot, struct arena *arena, str_list *out);

// The same for only the files that lie directly in `directory`.
void list_files(const char *directory, struct arena *arena, str_list *out);

// Where `path` leads when `root` is taken as "/": neither ".." nor a symlink can leave it. NULL if nothing is there.
const char *path_resolve_in_root(struct arena *arena, const char *root, struct str path);
