/* Call paths as every report words them. Labels are printable, and the caller frees them. */
#pragma once

#include "groups/groups.h"

#include <jansson.h>

/* Stands where a path lacks its outer frames. */
#define CUT_LABEL "(path cut)"

/* "norm (app.c:17)"; without a line "norm", or else "app+0x1234". */
char *frame_label(const struct frame *frame);
/* The leading frame, as site_label has it. */
char *leading_label(const struct call_groups *groups, uint32_t site);
/* "VecNorm", or "VecNorm < KSPSolve" if the entry leads to several sites. NULL if the call is not
 * inside a library, or none of its frames there has a name. */
char *library_label(const struct call_groups *groups, uint32_t site);
/* "react (app.c:33)": what tells this path from the others of its shared group. */
char *branch_label(const struct call_groups *groups, uint32_t site);
/* Every frame: "reduce (vec.c:80) < VecNorm (vec.c:12) < chemistry (app.c:9) < main (app.c:30)". */
char *path_label(const struct call_groups *groups, uint32_t site);
/* The first few own frames: "VecNorm, from chemistry (app.c:9) < main (app.c:30)". When grouping by
 * path, every frame. */
char *own_path_label(const struct call_groups *groups, uint32_t site);

/* What a row of a table says of its callers: ", 98% from react (app.c:33), 2% from advect
 * (app.c:26)" if its group is shared, and " (path cut)" if so; else "". `shares` are the paths of
 * the row, or NULL for one call. */
char *callers_label(const struct call_groups *groups, uint32_t site, const path_shares *shares);
/* What a row adds to its leading frame: "norm", "VecNorm, from chemistry", either with its callers,
 * or the whole path. The row's chief path comes first. */
char *context_label(const struct call_groups *groups, const path_shares *shares);

enum { CHIEF_LABELS = 3 };
#define LEAST_CHIEF_SHARE 0.03
/* A share that would be printed as 100% is left unsaid. */
#define NEARLY_ALL 0.995

struct chief_labels {
    size_t count;
    struct chief_label {
        char *text;
        double share;
    } list[CHIEF_LABELS];
};

/* Adds up the shares that have one label, and keeps the largest few. */
struct chief_labels chief_labels(const struct call_groups *groups, const path_shares *shares,
                                 char *(*label_of)(const struct call_groups *, uint32_t));
void chief_labels_free(struct chief_labels *labels);

/* An array of frames, from the site outwards. */
json_t *json_path(const struct call_groups *groups, uint32_t site);
