/* Every place of a trace that could mark its steps, and a walk over a rank's visits to all of them.
 */
#pragma once

#include "base/map.h"
#include "steps/steps.h"

/* In the order of preference. */
enum place_form { PLACE_REGION, PLACE_CALL, PLACE_FRAME, PLACE_ENTERED_FRAME, PLACE_ENTERED_CALL };

struct place_key {
    uint32_t form;
    uint32_t index; /* of a region, or of the first of the sites that have one frame */
};

/* Places are numbered in the order in which they were first met. */
struct places {
    struct trace *trace;
    bool *heeded;            /* by region */
    struct map numbers;      /* from a place_key to the last call that was there */
    struct map of_call_site; /* from a call_site to the places that its calls are at */
    uint64_t call_count;     /* of the heeded ones */
};

struct visited_place {
    uint32_t number;
    /* How it was reached. An entered frame has no region, and only the path from itself outwards.
     */
    struct call_site path;
};

/* One call, or the start of a region. */
struct place_visit {
    const struct span *span;
    bool is_heeded;     /* a call that communicates, and is no poll */
    int64_t outside_ns; /* a clock that stands still inside MPI */
    const struct visited_place *places;
    size_t count;
};

struct place_visitor {
    void (*visit)(void *context, const struct place_visit *visit);
    void (*leave_region)(void *context, uint32_t place);
    void *context;
};

struct places places_start(struct trace *trace);
void places_free(struct places *places);
bool places_walk(struct places *places, uint32_t rank, const struct place_visitor *visitor,
                 struct error *error);

static inline struct place_key place_numbered(const struct places *places, uint32_t number)
{
    return *(const struct place_key *)map_key(&places->numbers, number);
}

/* Lower for a place that users will know better. */
unsigned obscurity_of(const struct places *places, uint32_t number);
/* The caller frees its WHERE. */
struct repetition repetition_of(const struct places *places, uint32_t number, uint64_t visits);
