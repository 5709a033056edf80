/* Turns call sites into frames, with one question to mpitrace-symbols for each code file.
 *
 * A site is described by a key, which means the same in every process of a job. The key holds
 * either a file and line that the program gave, or return addresses from the innermost outwards. */
#pragma once

#include "base/notes.h"
#include "sites/code_file.h"
#include "sites/frame.h"

void site_key_of_line(struct buffer *key, const char *file, uint32_t line);
/* Starts a key, to which `depth` addresses, one or more, must be added. The site is the frame that
 * lies `level` callers out. Inlined callers count, and a short stack gives its outermost frame. */
void site_key_of_stack(struct buffer *key, uint32_t depth, uint32_t level);
/* `file` is NULL if it is unknown. The address is a link-time one. */
void site_key_add_address(struct buffer *key, const struct code_file *file,
                          uint64_t return_address);

/* All zeros is an empty one. */
struct resolver {
    struct notes notes; /* why frames that were asked for have no line */
    bool lacks_files;   /* a code file was changed or unreadable, so a later try may find more */

    struct names keys, file_keys, texts;
    ARRAY(struct file_lookup) files;
};

/* Gives equal keys the same number, from 0. Add all sites before asking for the first frame: each
 * question costs a process. */
uint32_t resolver_add(struct resolver *resolver, struct cursor key);
/* The texts last until resolver_free, and equal texts have one address. */
struct frame resolver_frame(struct resolver *resolver, uint32_t site);
void resolver_free(struct resolver *resolver);
