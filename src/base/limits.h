// base/limits.h: how much psym takes on. Each limit is far above what real inputs need.
// docs/limits.md lists them for users.
#pragma once

#include <stddef.h>

#define LIMIT_PROFILE_BYTES ((size_t)1 << 30)      // A profile, once inflated.
#define LIMIT_PROFILE_RECORDS ((size_t)16 << 20)   // Locations, functions, mappings and strings of one profile.
#define LIMIT_SECTION_BYTES ((size_t)8 << 30)      // A debug section, once inflated.
#define LIMIT_PACKED_FILE_BYTES ((size_t)1 << 30)  // A compressed binary (.ko.xz, MiniDebugInfo), once inflated.
#define LIMIT_BUILD_ID_BYTES 120                   // Go's are the longest, at 83.
#define LIMIT_SEGMENTS 1024                        // Loadable segments of one binary.
#define LIMIT_INLINE_DEPTH 1024                    // Frames at one address.
#define LIMIT_MANGLED_BYTES ((size_t)32 << 10)     // A longer name stays mangled.
#define LIMIT_DEMANGLED_BYTES ((size_t)1 << 20)    // A name that would grow past this stays mangled.
#define LIMIT_CANDIDATES 256                       // Builds tested for one mapping.
#define LIMIT_PATTERN_STEPS 100000000  // Of matching drop_frames and keep_frames, beyond 512 for each function.
#define LIMIT_STORE_BLOCK_BYTES ((size_t)16 << 20)  // A block of a stored part, once inflated; so also one name.
#define LIMIT_STACK_FRAMES ((size_t)16 << 20)       // Of one stack in a legacy profile.
#define LIMIT_MEMORY_MAP_LINES ((size_t)2 << 20)    // Later mappings are not read.
#define LIMIT_PERF_EVENTS 16384                     // Events of one perf.data.
#define LIMIT_PERF_EVENT_NAME_BYTES 256             // A longer name is cut.
#define LIMIT_PERF_INFLATION 100  // `perf record -z` may inflate to this many times its size, plus LIMIT_PROFILE_BYTES.
#define LIMIT_PERF_WAITING_BYTES ((size_t)256 << 20)  // Records held back to be put in order of time.
