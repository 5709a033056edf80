/* Describes a rank's sites by the keys of sites/site_key.h. */
#pragma once

#include "journal/format/definitions.h"

struct site_describer {
    const struct definitions *definitions;
    uint32_t (*add)(void *context, struct cursor key);
    void *context;
    struct map names; /* of the keys of the callers that were added, by their path's id */
};

#define SITE_DESCRIBER(of, adder, with)                                                            \
    ((struct site_describer){of, adder, with, MAP_OF(uint32_t, uint64_t)})

/* Passes to `add` the keys of the callers that are new, and then that of a slot's site. Returns
 * what `add` gave for the last. */
uint32_t describe_site(struct site_describer *describer, uint64_t site);
/* The same for a sampled site, given the files that it may refer to. */
uint32_t describe_sampled_site(struct site_describer *describer, const struct code_file *files,
                               size_t file_count, uint64_t site);
void site_describer_free(struct site_describer *describer);
