/* What an MPI function does, by its name, since archives and journals may come from another tracer
 * or another MPI. The answers are those of calls.table, whatever MPI we were built for. */
#pragma once

enum function_class {
    CLASS_NOT_MPI,        /* a named region, or a function that another tracer instrumented */
    CLASS_MARKER,         /* only in a trace */
    CLASS_POINT_TO_POINT, /* this class and the later ones are MPI functions */
    CLASS_COMPLETION,     /* Wait, Test and the like */
    CLASS_COLLECTIVE,
    CLASS_ONE_SIDED,
    CLASS_FILE,
    CLASS_OTHER,
};

enum trait {
    TRAIT_IMMEDIATE = 1 << 0,   /* returns without waiting for anyone */
    TRAIT_TRIVIAL = 1 << 1,     /* a query, which does not end a polling loop */
    TRAIT_POLLS = 1 << 2,       /* may return without success */
    TRAIT_PROBES = 1 << 3,      /* looks for a message */
    TRAIT_RECEIVES = 1 << 4,    /* may take the message that a probe found */
    TRAIT_SYNCHRONOUS = 1 << 5, /* a send that ends only after its receive is posted */
    TRAIT_BUFFERED = 1 << 6,    /* a send that never waits for its receive */
    TRAIT_ANY_MODE = 1 << 7,    /* starts a send of unknown mode */
    TRAIT_NEIGHBOURS = 1 << 8,  /* a collective whose partners the archive does not give */
    TRAIT_WIN_POST = 1 << 9,
    TRAIT_WIN_START = 1 << 10,
    TRAIT_WIN_COMPLETE = 1 << 11,
    TRAIT_WIN_WAIT = 1 << 12,
    TRAIT_WIN_SYNC = 1 << 13,   /* any other one-sided call that has partners */
    TRAIT_POSTS = 1 << 14,      /* begins a new message or collective, and leaves it under way */
    TRAIT_CONSTRUCTS = 1 << 15, /* blocks, and makes a communicator, a window or a file */
    TRAIT_CANCELS = 1 << 16,
    TRAIT_INITIALIZES = 1 << 17,
    TRAIT_FINALIZES = 1 << 18,
    TRAIT_MEETS = 1 << 19, /* a collective call on a file */
};

struct function_traits {
    enum function_class class;
    unsigned traits;
};

/* The name may be in any case, and may end in a large count's "_c" and in Fortran's underscores.
 * An MPI function that the table does not list is CLASS_OTHER, without traits. This searches the
 * table, so ask once for each function and not for each call. */
struct function_traits traits_of_function(const char *name);

/* Generated. The names lack "MPI_", and the last is NULL. */
extern const struct listed_function {
    const char *name;
    struct function_traits traits;
} listed_functions[];
