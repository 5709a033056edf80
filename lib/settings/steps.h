/* What a step is, and which steps are wanted. Step n lasts from the start of the nth visit to a
 * place up to the start of the next. */
#pragma once

#include "base/error.h"
#include "sites/paths.h"

/* A plain name is STEPS_BY_CALLER, though it may turn out to be a region's. */
enum step_mark {
    STEPS_BY_CALL,
    STEPS_BY_LINES,
    STEPS_BY_ADDRESS,
    STEPS_BY_CALLER,
    STEPS_BY_REGION
};

/* The last step of an open range. */
#define NO_LAST_STEP UINT64_MAX

struct steps {
    const char *where; /* the place, or the MPI function's name; NULL if unset */
    enum step_mark mark;
    unsigned function; /* of MPI */
    char *place;       /* unless by call: as the user wrote it */
    char *name;        /* of the source file, the object, the calling function or the region */
    uint64_t line, last_line, address;
    uint64_t first, last; /* counted from 1; first is 0 unless they move the gate */
};

enum { DEFAULT_SLOW_FACTOR = 3 };

/* One of the two is 0. */
struct slow_limit {
    int64_t ns;
    double factor; /* of the usual step */
};

struct slow_steps {
    struct steps steps;
    struct slow_limit limit;
};

/* Fills in all but `first` and `last` of steps that are zeros. A failure ends in the examples. */
bool steps_parse_place(const char *where, struct steps *steps, const char *examples,
                       struct error *error);
bool slow_limit_parse(const char *text, struct slow_limit *limit, struct error *error);

static inline const char *steps_setting(const struct steps *steps)
{
    return steps->first ? "TRACE_STEPS" : "TRACE_SLOW_STEPS";
}

/* For a line or a function. */
bool steps_name_frame(const struct steps *steps, const struct frame *frame);
bool steps_name_region(const struct steps *steps, const char *name);
/* "b::c" is an end of "a::b::c", but not of "ab::c". */
bool ends_in_parts(const char *whole, const char *end, char separator);
