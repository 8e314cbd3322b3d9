// profile/memory_map.h: mappings from the text of /proc/PID/maps, and from the forms that profilers give it.
// They are kept as recorded: repairs are the business of later stages.
#pragma once

#include "profile/profile.h"

// Adds the executable mappings in `text`, in order, and the other mappings of a file that has no executable one:
// those are all that tells where its code is, once that was moved to huge pages. A line has one of these forms:
//     START-END PERMISSIONS OFFSET MAJOR:MINOR INODE [PATH]
//     START-END[:] [PERMISSIONS] [PATH] [(@OFFSET)] [BUILD_ID]
//     NAME=VALUE, which later paths use as $NAME
// Other lines are passed over. A path may hold spaces, and keeps a last " (deleted)". Nothing borrows from `text`.
// It stops after LIMIT_MEMORY_MAP_LINES mappings.
void memory_map_read(struct str text, struct profile *profile);

// Gives each location the first mapping that holds its address, or NO_MAPPING.
void memory_map_assign_locations(struct profile *profile);
