/* The wrapped functions of the installed MPI, by id. The list is generated from calls.table. */
#pragma once

/* Journals store these numbers. */
enum function_role {
    ROLE_LOCAL,
    ROLE_OTHER,
    ROLE_POINT_TO_POINT,
    ROLE_ANY_REQUEST, /* returns as soon as one of its requests is complete */
    ROLE_BARRIER,
    ROLE_ONE_TO_ALL,
    ROLE_ALL_TO_ONE,
    ROLE_ALL_TO_ALL,
    ROLE_OTHER_COLLECTIVE,
    ROLE_ONE_SIDED,
    ROLE_FILE,
    ROLE_FILE_METADATA,
    ROLES
};

struct function_definition {
    const char *name;
    enum function_role role;
};

extern const unsigned function_count;
extern const struct function_definition function_table[];
/* Each function's section of the table, such as "p2p". */
extern const char *const function_groups[];
/* The names of the functions that are not wrapped, as patterns for fnmatch. NULL ends them. */
extern const char *const unwrapped_patterns[];
