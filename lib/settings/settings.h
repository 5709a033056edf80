/* The settings, each an environment variable and a flag of `mpitrace run`. */
#pragma once

#include "base/buffer.h"
#include "base/rank_list.h"
#include "settings/steps.h"

enum choice_of_three { UNSET, NO, YES };

enum { MAX_TRACEBACK_LEVEL = 32 };

/* A number that is not set. */
#define NO_NUMBER UINT64_MAX

/* What it points to lives as long as the process. */
struct settings {
    enum choice_of_three all_events, all_tasks, output_all_ranks, save_all_tasks, send_pattern;
    enum choice_of_three keep_last, standalone, piggyback, cycle_counter, call_paths;
    uint64_t rank_limit, min_rank, max_rank;
    rank_list ranks, save_list;
    uint64_t traceback_level, throttle, sample_rate;
    char *dir, *ring_dir;
    uint64_t buffer_bytes, max_events, max_bytes;
    uint64_t begin_ns, end_ns;
    struct steps steps; /* those of slow_steps, if that is set */
    struct slow_steps slow_steps;
    bool *disabled; /* by function id; NULL if none is */
};

struct setting {
    const char *name, *flag;
    const struct setting_type *type;
    size_t offset;
    const char *help;
};

struct setting_type {
    const char *placeholder; /* NULL for a switch */
    /* Leaves the target alone on failure, and says in *error what it accepts. */
    bool (*parse)(const char *text, void *target, struct error *error);
};

/* Ends with a NULL name. */
extern const struct setting setting_table[];

/* Appends this process's values, for settings_decode on any rank. */
void settings_encode_environment(struct buffer *encoded);

/* A bad value leaves the default. `complain` is told of each, and of values that contradict each
 * other; it may be NULL. Returns false if there were any. */
bool settings_decode(struct settings *settings, struct cursor *encoded,
                     void (*complain)(const char *problem));
/* Both in one, for this process alone. */
bool settings_read_environment(struct settings *settings, void (*complain)(const char *problem));

bool settings_trace_rank(const struct settings *settings, uint32_t rank);
uint64_t settings_ring_bytes(const struct settings *settings);
bool settings_have_trigger(const struct settings *settings);

static inline bool settings_keep_only_slow_steps(const struct settings *settings)
{
    return settings->slow_steps.steps.where;
}
