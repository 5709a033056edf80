/* Tells from samples in which functions of a place the slow side spent more than the usual one. */
#pragma once

#include "analysis/places.h"

enum compared_side { SIDE_SLOW, SIDE_USUAL, SIDE_COUNT };

/* A sum over repetitions, since one interval often holds no sample at all. */
struct evidence {
    double ns[SIDE_COUNT];
    uint64_t samples[SIDE_COUNT];
    struct map sites; /* to the samples of each side */
};

#define NO_EVIDENCE ((struct evidence){.sites = MAP_OF(uint32_t, uint64_t[SIDE_COUNT])})

/* `time` is one of the activities' places, or NULL. Its length is for the caller to add. */
void evidence_add_samples(struct evidence *evidence, enum compared_side side,
                          const struct activities *activities, const struct place_time *time);
void evidence_merge(struct evidence *sum, const struct evidence *part);

struct function_weight {
    uint32_t site; /* the function's chief line, or 0 for what the samples do not tell */
    int64_t weight;
    uint64_t samples;
};

/* How a place's time is divided, the chief function first. The caller frees the list, which is
 * never empty. */
struct division {
    ARRAY(struct function_weight) list;
    int64_t weight;
};

/* By how many standard deviations a function's difference must exceed 0 to be named. */
struct standard_of_proof {
    double deviations;
    uint32_t function; /* unless 0, the only one that may be named */
};

#define AS_SAMPLED ((struct standard_of_proof){0, 0})
/* High, since thousands of functions and ranks may be tested. */
#define BEYOND_NOISE ((struct standard_of_proof){4, 0})

struct division weigh_evidence(const struct analysis *analysis, const struct evidence *evidence,
                               struct standard_of_proof standard);
