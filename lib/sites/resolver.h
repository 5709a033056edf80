/* Turns the keys of call sites into a tree of frames, with one question to mpitrace-symbols for
 * each code file. */
#pragma once

#include "base/notes.h"
#include "sites/path_tree.h"
#include "sites/site_key.h"

/* All zeros is an empty one. */
struct resolver {
    /* Its texts last until resolver_free, and equal ones have one address. It may also hold frames
     * that are on no site's path. */
    struct path_tree tree;
    bool has_paths; /* else the tree's links say nothing */

    /* Set by resolver_conclude. */
    struct notes notes; /* why frames on the paths that were asked for have no line */
    bool lacks_files;   /* a code file was changed or unreadable, so a later try may find more */

    struct names keys, file_keys, texts;
    struct map keys_by_name;
    ARRAY(struct key_state) states;
    ARRAY(struct file_lookup) files;
    ARRAY(uint32_t) file_of_frame;
};

/* Gives equal keys the same number, from 0. Callers may come after their callees. Add all keys
 * before asking for the first site: each question costs a process. */
uint32_t resolver_add(struct resolver *resolver, struct cursor key);
/* The index in the tree of the site of the call or sample with this number; NO_CALLER for a mere
 * caller. */
uint32_t resolver_site(struct resolver *resolver, uint32_t number);
/* Once every site has been asked for: marks the frames of libraries, and adds the notes. */
void resolver_conclude(struct resolver *resolver);
void resolver_free(struct resolver *resolver);
