/* Communicators, and the windows and files that are built on them. */
#pragma once

#include "base/hash.h"
#include "mpi/binding.h"

/* The memory is used again but never freed, so a stale cache entry is safe to look at. */
struct comm {
    uintptr_t handle;       /* 0 once the program has freed it */
    uintptr_t plain_handle; /* the same, but 0 unless it is a communicator's */
    bool defined;           /* in the journal; that waits until a slot needs it */
    int rank;
    struct members peers; /* shares the definition's list */
    uint64_t collectives; /* how many were begun */
    uint64_t children;
    uint64_t meetings;     /* see meetings.h */
    uint64_t first_failed; /* these two are as in struct collective_count */
    uint32_t refusals;
    struct comm_definition definition;
    uint32_t holders;           /* the handle, and requests that outlive it */
    struct map creations;       /* from a key to how many communicators were made with it */
    struct window *window;      /* see one_sided.c */
    uint32_t file;              /* see file_tallies.h */
    struct slot split_transfer; /* of a file: the one that has begun, if recorded */
    struct comm *next_spare;
};

enum { COMM_CACHE_BITS = 6 };

/* Stands for every communicator whose making was not seen, or that reaches outside this job. */
extern INTERNAL struct comm unknown_comm;
extern INTERNAL struct comm *comm_cache[1 << COMM_CACHE_BITS];

/* MPI_TAG_UB, and a power of two below which both a tag and a count need no second look. */
extern INTERNAL int largest_tag;
extern INTERNAL uint64_t usual_argument_limit;

extern INTERNAL MPI_Fint world_in_fortran;

static inline MPI_Comm comm_from_fortran(const MPI_Fint *number)
{
    return HANDLES_ARE_POINTERS && *number == world_in_fortran ? MPI_COMM_WORLD
                                                               : FROM_FORTRAN(Comm, number);
}

void comms_start(void);
/* Tells the journal how many collectives each communicator has had. */
void comms_end(void);
void comm_tell_collectives(const struct comm *comm, bool final);

/* Never NULL, and safe for an invalid handle: MPI is not asked. */
struct comm *comm_registered(enum comm_kind kind, uintptr_t handle);

static inline struct comm **comm_cache_entry(uintptr_t handle)
{
    return &comm_cache[handle * HASH_MULTIPLIER >> (64 - COMM_CACHE_BITS)];
}

static inline struct comm *comm_of(MPI_Comm handle)
{
    struct comm *comm = __atomic_load_n(comm_cache_entry((uintptr_t)handle), __ATOMIC_ACQUIRE);
    if (LIKELY(comm->plain_handle == (uintptr_t)handle))
        return comm;
    return comm_registered(COMM_PLAIN, (uintptr_t)handle);
}

static inline bool is_peer(const struct comm *comm, int rank)
{
    return (unsigned)rank < (unsigned)comm->peers.count;
}

/* 0 if unknown. */
static inline uint32_t known_peer_count(const struct comm *comm)
{
    return comm == &unknown_comm ? 0 : comm->peers.count;
}

static inline int32_t stored_tag(int tag)
{
    return tag == MPI_ANY_TAG ? TAG_ANY : tag;
}

static inline struct envelope envelope_on(const struct comm *comm, int peer, int tag)
{
    struct envelope envelope = {comm->definition.id, PEER_NONE, stored_tag(tag)};
    if (LIKELY(is_peer(comm, peer)))
        envelope.peer = members_at(&comm->peers, peer);
    else if (peer == MPI_ANY_SOURCE)
        envelope.peer = PEER_ANY;
    return envelope;
}

__attribute__((cold)) void comm_define(struct comm *comm);

static inline void comm_mention(struct comm *comm)
{
    if (UNLIKELY(!comm->defined))
        comm_define(comm);
}

/* A new one, held once, that takes over the definition's members. Its id is filled in, and its
 * label copied. A handle other than 0 finds it from now on. */
struct comm *comm_add(struct comm_definition definition, int rank, uintptr_t handle);
/* With the parent's members, and a name that follows from the parent's and the key. */
struct comm *comm_derive(const struct comm *parent, enum comm_kind kind, uint64_t key,
                         const char *label, uintptr_t handle);
/* How often the key has now been used on this communicator. */
uint64_t comm_count_creation(struct comm *comm, uint64_t key);
void comm_relabel(struct comm *comm, const char *label);

void comm_hold(struct comm *comm);
void comm_release(struct comm *comm);
/* The program has freed its handle. */
void comm_retire(struct comm *comm);

/* False if a member is outside MPI_COMM_WORLD. */
bool members_of_group(MPI_Group group, struct members *members);
