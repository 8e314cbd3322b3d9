// placement/reason.h: why a frame stays blank. report/advice.c has the words for each.
#pragma once

enum blank_reason {
    REASON_NONE,
    REASON_NOT_CODE,  // Shown to be no code, so it does not count against coverage.
    REASON_NO_ADDRESS,
    REASON_NO_MAPPING,
    REASON_GENERATED_CODE,
    REASON_PSEUDO_FILE,
    REASON_SHARED_CACHE,
    REASON_NOT_FOUND,
    REASON_DAMAGED,
    REASON_OTHER_BUILD_ID,
    REASON_OTHER_LAYOUT,
    REASON_OTHER_CODE,
    REASON_UNPROVEN,
    REASON_DEBUG_FILE_ONLY,
    REASON_NO_BUILD_ID,
    REASON_AMBIGUOUS,
    REASON_UNPLACEABLE,
    REASON_OUTSIDE_CODE,
    REASON_NO_SYMBOL,
    REASON_NOT_ASKED,
    REASON_COUNT,
};
