/* What the numbers in a rank's slots mean: its process, code, communicators, names and clock. */
#pragma once

#include "base/array.h"
#include "base/clock.h"
#include "base/map.h"
#include "base/notes.h"
#include "calls/functions.h"
#include "journal/format/members.h"
#include "journal/format/slow_steps.h"
#include "sites/code_file.h"

enum { MAX_RANKS = 1 << 24, MAX_STACK_DEPTH = 33 };
enum { WORLD_NAME = 1 };

/* The numbers of these five enums are stored. */
enum definition_kind {
    DEFINE_PROCESS = 1,
    DEFINE_FUNCTIONS,
    DEFINE_OBJECT,
    DEFINE_COMM,
    DEFINE_REGION,
    DEFINE_SITE,
    DEFINE_ALIGNMENT,
    DEFINE_NOTE,
    DEFINE_ENDING,
    DEFINE_DEPARTURE,
    DEFINE_PATH,
    DEFINE_STEPS,
    DEFINE_FILE,
    DEFINE_JUDGED_STEP
};

enum comm_kind {
    COMM_PLAIN,
    COMM_WINDOW,
    COMM_FILE,
    COMM_GROUP /* only the members of a window's epoch */
};

enum ending_flags {
    ENDED_IN_FINALIZE = 1,
    ENDED_WITHOUT_TRACE = 2,
    ENDED_WITHOUT_TEXT = 4,
    ENDED_WITH_COPIES = 8 /* version 1: the rings' copies were made after the last call */
};

enum path_node_kind {
    PATH_NATIVE,
    PATH_LINE, /* an interpreter's frame */
    PATH_CUT,  /* no frame: it stands for callers that are not known, and has no caller itself */
    PATH_NODE_KINDS
};

enum departure_kind { NO_DEPARTURE, DEPARTS_BY_ABORT, DEPARTS_BY_EXIT, DEPARTURE_KINDS };

/* How a rank left of its own accord, before MPI_Finalize. */
struct departure {
    enum departure_kind kind;
    int32_t code; /* of MPI_Abort */
    uint64_t ticks;
};

/* Texts in these structures point into the bytes that they were decoded from. */
struct process {
    uint32_t rank, world_size, pid;
    const char *host, *program;
    const char *ring_folder; /* empty since version 2 */
    uint64_t clock_identity;
    struct anchor born, joined; /* before and after MPI_Init, on the monotonic clock */
    uint32_t traceback_level;
    bool standalone, send_pattern;
    bool threaded;          /* MPI_THREAD_MULTIPLE */
    const char *text_ranks; /* a rank list: who gets an mpi_profile.N beside the usual ones */
};

struct object_definition {
    struct code_file file;
    uint64_t link_address; /* of the code that a site's offset counts from */
};

/* Id 0 stands for any communicator whose making was not seen. The id is this rank's own, and the
 * name is the same on all members. */
struct comm_definition {
    uint32_t id, depth;
    uint64_t name, parent_name;
    enum comm_kind kind;
    uint32_t access_mode; /* of a file, as OTF2_IoAccessMode */
    struct members local, remote;
    const char *label;
    bool labelled_by_program;
};

enum { NO_PATH = 0 };

/* A frame of a call path. Fields that its kind does not use are zero. */
struct path_node {
    uint32_t caller; /* a lower id, or NO_PATH */
    enum path_node_kind kind;
    uint64_t address; /* a return address, as slot.h lays out a site in an object */
    const char *file, *function;
    uint32_t line;
};

/* A file and line given by the program. In version 1 also a chain of callers, innermost first. */
struct site_definition {
    const char *file;
    uint32_t line, depth;
    uint64_t *stack;
};

/* Ticks beside the job's common time, in nanoseconds since 1970. */
struct alignment {
    struct anchor anchor;
    int64_t error_ns; /* -1 if unknown */
};

struct step_definition {
    const char *where; /* NULL if steps are not counted */
    bool only_slow;
};

struct definitions {
    struct process process;
    ARRAY(struct function_definition) functions;
    struct map objects, comms, sites, regions; /* from a uint32_t; a region is a const char * */
    struct map paths;                          /* from a uint32_t to a struct path_node */
    ARRAY(const char *) files;                 /* their numbers count from 1 */
    ARRAY(struct alignment) alignments;
    struct notes notes;
    unsigned ending;
    struct departure departure;
    struct step_definition steps;
    ARRAY(struct judged_step) judged_steps;
    bool starting; /* decoding failed, since the file ends before all that MPI_Init defines */
    struct buffer bytes;
};

/* Each gives one record, to be freed by the caller. A later record replaces one with its id. */
struct buffer define_process(const struct process *process);
struct buffer define_functions(const struct function_definition *functions, size_t count);
struct buffer define_object(uint32_t id, const struct object_definition *object);
struct buffer define_comm(const struct comm_definition *comm);
struct buffer define_region(uint32_t id, const char *name);
struct buffer define_site(uint32_t id, const struct site_definition *site);
struct buffer define_alignment(struct alignment alignment);
struct buffer define_next_file(const char *name);
struct buffer define_note(const char *text);
struct buffer define_ending(unsigned flags);
struct buffer define_steps(struct step_definition steps);
struct buffer define_judged_step(struct judged_step step);
/* Here the first record counts, since MPI_Abort may go on to call exit. */
struct buffer define_departure(struct departure departure);

/* Appends a record, so that the caller may provide the room. */
void define_path(uint32_t id, const struct path_node *node, struct buffer *record);

/* Reads what follows the kind in a record of define_comm. */
struct comm_definition comm_definition_decode(struct cursor *cursor, uint32_t world_size);
void comm_definition_free(struct comm_definition *comm);

/* In the file, a record has a prefix that tells a cut or damaged one. */
enum { DEFINITION_FRAME_BYTES = 12 };
void definition_frame(const struct buffer *record, struct buffer *framed);
enum frame_state { FRAME_WHOLE, FRAME_END, FRAME_CUT, FRAME_DAMAGED };
enum frame_state definition_unframe(struct cursor *file, struct cursor *record);

/* Takes over the file's bytes, also on failure. The caller always calls definitions_free. */
bool definitions_decode(struct definitions *definitions, struct buffer bytes, const char *path,
                        struct error *error);
void definitions_free(struct definitions *definitions);

/* NULL if undefined. */
static inline struct comm_definition *comm_defined(const struct definitions *definitions,
                                                   uint32_t id)
{
    return map_find(&definitions->comms, &id);
}

/* NULL if undefined, as NO_PATH is. The caller of a defined node is defined too. */
static inline const struct path_node *path_defined(const struct definitions *definitions,
                                                   uint32_t id)
{
    return map_find(&definitions->paths, &id);
}

/* The group that a communicator's peers belong to. */
static inline struct members *comm_peers(struct comm_definition *comm)
{
    return comm->remote.count ? &comm->remote : &comm->local;
}
