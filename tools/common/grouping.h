/* The options --by and --library. */
#pragma once

#include "groups/groups.h"
#include "tools/common/options.h"

#define DEFAULT_GROUPING                                                                           \
    {                                                                                              \
        .by = GROUP_BY_CALLER                                                                      \
    }

option_parser option_group_by; /* enum group_by */
option_parser option_library;  /* library_patterns */

/* Rows of an option table that fill in a struct grouping. */
// clang-format off
#define LIBRARY_OPTION(grouping)                                                                   \
    {"library", "PATTERN", option_library, &(grouping)->libraries,                                 \
     "objects, files or functions that are not your own code; may be repeated", 0}
#define GROUPING_HELP "group calls by site, by caller in your own code (default) or by whole path"
#define GROUPING_OPTIONS(grouping)                                                                 \
    {"by", "site|caller|path", option_group_by, &(grouping)->by, GROUPING_HELP, 0},                \
    LIBRARY_OPTION(grouping)
// clang-format on

/* Says which patterns matched nothing, and frees them. */
void finish_grouping(struct grouping *grouping);
