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

#define REGION_PREFIX "region="
#define ENTRY_PREFIX "enter="

/* The last step of an open range. */
#define NO_LAST_STEP UINT64_MAX

struct steps {
    char *where; /* the place, or the MPI function's name; NULL if unset */
    enum step_mark mark;
    bool counts_entries; /* enter=WHERE: calls in a row that are at or below it are one visit */
    unsigned function;   /* of MPI */
    char *place;         /* unless by call: as the user wrote it */
    char *name;          /* of the source file, the object, the calling function or the region */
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
bool steps_parse_place(const char *text, struct steps *steps, const char *examples,
                       struct error *error);
bool slow_limit_parse(const char *text, struct slow_limit *limit, struct error *error);

static inline const char *steps_setting(const struct steps *steps)
{
    return steps->first ? "TRACE_STEPS" : "TRACE_SLOW_STEPS";
}

/* A call that the place makes itself takes precedence over those that are made below it. */
enum visit_kind { NO_VISIT_YET, VISITS_BELOW, VISITS_DIRECT, VISITS_TO_REGION };

/* What a call has to do with the place. Of one whose path is cut that may be unknown. */
enum place_relation { ELSEWHERE, BELOW_PLACE, MAYBE_BELOW };

/* Whether a call below the place begins a visit: after a call from elsewhere, or as the visit's
 * first call made again. `call` is a hash of how it was made, and *first_call starts as 0. */
static inline bool begins_visit(uint64_t *first_call, enum place_relation relation, uint64_t call)
{
    if (relation == ELSEWHERE)
        *first_call = 0;
    if (relation == BELOW_PLACE && !*first_call)
        *first_call = call | 1;
    return relation == BELOW_PLACE && *first_call == (call | 1);
}

/* The same for enter=, where only a call from elsewhere parts two visits. */
static inline bool enters_place(uint64_t *first_call, enum place_relation relation)
{
    bool was_outside = !*first_call;
    return begins_visit(first_call, relation, 0) && was_outside;
}

/* enter= passes over polls and local calls, since an archive does not hold each of them.
 * This searches a table, so ask once for each function. */
bool is_heeded(unsigned function);
/* function_count if there is none. */
unsigned function_named(const char *word);

/* For a line or a function. */
bool steps_name_frame(const struct steps *steps, const struct frame *frame);
bool steps_name_region(const struct steps *steps, const char *name);
/* "b::c" is an end of "a::b::c", but not of "ab::c". */
bool ends_in_parts(const char *whole, const char *end, char separator);
