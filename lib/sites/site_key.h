/* Describes a frame of a call path in bytes that mean the same in every process of a job.
 *
 * A key names its caller's key by a hash, so its size does not grow with the path's depth. */
#pragma once

#include "sites/code_file.h"
#include "sites/frame.h"

enum site_key_kind {
    KEY_ADDRESS,
    KEY_LINE, /* given by the program or its interpreter */
    KEY_CUT   /* stands for callers that are not known */
};

struct site_key {
    enum site_key_kind kind;
    struct code_file file;   /* with a NULL path if it is unknown */
    uint64_t return_address; /* a link-time one */
    struct frame line;
    uint64_t caller; /* the site_key_name of its key, or 0 */
    bool is_of_path; /* else callers are there only for `level`, and are not kept */
    bool is_call;    /* the innermost frame, which entered the tracer */
    bool is_sample;  /* it has no caller, and its return address is the sampled one plus 1 */
    /* A call's site lies so many callers out. Inlined ones count, and a short path gives its
     * outermost frame. */
    uint32_t level;
};

void site_key_encode(const struct site_key *key, struct buffer *encoded);
/* The texts point into the bytes. */
struct site_key site_key_decode(struct cursor encoded);
/* Never 0. */
uint64_t site_key_name(struct cursor encoded);
