#include "mpi/comms.h"

#include "journal/format/collective_count.h"
#include "mpi/one_sided.h"

#include <errno.h>

struct comm unknown_comm = {
    .defined = true,
    .peers = {.count = PEER_FOREIGN_BASE - 1, .first = PEER_FOREIGN_BASE, .stride = 1}};
struct comm *comm_cache[1 << COMM_CACHE_BITS];
MPI_Fint world_in_fortran;
int largest_tag;
uint64_t usual_argument_limit;

struct registry_key {
    uint64_t kind, handle;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct map registry = MAP_OF(struct registry_key, struct comm *);
static struct comm *spares;
static uint32_t last_id;
static MPI_Group world_group;

/* Not the order' own lock, since some callers hold that. */
static void lock_comms(void)
{
    if (order.threaded)
        pthread_mutex_lock(&lock);
}

static void unlock_comms(void)
{
    if (order.threaded)
        pthread_mutex_unlock(&lock);
}

static void learn_limits(void)
{
    /* So many items of any predefined type have a size that fits in 32 bits. */
    enum { MOST_USUAL_ITEMS = 1 << 26, LEAST_TAG_BOUND = 32767 };
    int *bound, found;
    PMPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &bound, &found);
    largest_tag = found ? *bound : LEAST_TAG_BOUND;
    usual_argument_limit = MOST_USUAL_ITEMS;
    while (usual_argument_limit - 1 > (uint32_t)largest_tag)
        usual_argument_limit /= 2;
}

void comms_start(void)
{
    int rank, size;
    learn_limits();
    world_in_fortran = HANDLE_TO_INT(Comm)(MPI_COMM_WORLD);
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    PMPI_Comm_size(MPI_COMM_WORLD, &size);
    PMPI_Comm_group(MPI_COMM_WORLD, &world_group);
    for (size_t i = 0; i < COUNT_OF(comm_cache); i++)
        comm_cache[i] = &unknown_comm;
    struct comm_definition world = {
        .name = WORLD_NAME, .local = {size, 0, 1, NULL, NULL}, .label = "MPI_COMM_WORLD"};
    struct comm_definition alone = {.name = hash_mix(0, rank),
                                    .depth = 1,
                                    .local = {1, rank, 1, NULL, NULL},
                                    .label = "MPI_COMM_SELF"};
    comm_add(world, rank, (uintptr_t)MPI_COMM_WORLD);
    comm_add(alone, 0, (uintptr_t)MPI_COMM_SELF);
}

void comm_tell_collectives(const struct comm *comm, bool final)
{
    if (!recorder.traced || !comm->defined || !(comm->collectives || comm->refusals))
        return;
    struct slot count = collective_count_slot(
        comm->definition.id,
        (struct collective_count){comm->collectives, comm->first_failed, comm->refusals, final});
    thread_put(&count, 1);
}

/* No other thread may be in MPI by now. */
void comms_end(void)
{
    for (size_t i = 0; i < registry.count; i++)
        comm_tell_collectives(*(struct comm **)map_value(&registry, i), true);
}

struct comm *comm_registered(enum comm_kind kind, uintptr_t handle)
{
    lock_comms();
    struct comm **found = map_find(&registry, &(struct registry_key){kind, handle});
    struct comm *comm = found ? *found : &unknown_comm;
    if (found && kind == COMM_PLAIN)
        __atomic_store_n(comm_cache_entry(handle), comm, __ATOMIC_RELEASE);
    unlock_comms();
    return comm;
}

void comm_define(struct comm *comm)
{
    int saved_errno = errno;
    lock_comms();
    if (!comm->defined)
        journal_define(recorder.journal, define_comm(&comm->definition));
    __atomic_store_n(&comm->defined, true, __ATOMIC_RELEASE);
    unlock_comms();
    errno = saved_errno;
}

struct comm *comm_add(struct comm_definition definition, int rank, uintptr_t handle)
{
    lock_comms();
    struct comm *comm = spares ? spares : allocate(1, sizeof *comm);
    spares = comm->next_spare;
    definition.id = ++last_id;
    definition.label = copy_text(definition.label);
    *comm = (struct comm){.rank = rank,
                          .peers = *comm_peers(&definition),
                          .definition = definition,
                          .holders = 1,
                          .creations = MAP_OF(uint64_t, uint64_t)};
    if (handle) {
        /* MPI reuses a handle at once, perhaps before the thread that freed it has told us. */
        struct comm **entry =
            map_at(&registry, &(struct registry_key){definition.kind, handle}, NULL);
        if (*entry)
            (*entry)->handle = (*entry)->plain_handle = 0;
        *entry = comm;
        comm->handle = handle;
        if (definition.kind == COMM_PLAIN)
            __atomic_store_n(&comm->plain_handle, handle, __ATOMIC_RELEASE);
    }
    unlock_comms();
    return comm;
}

struct comm *comm_derive(const struct comm *parent, enum comm_kind kind, uint64_t key,
                         const char *label, uintptr_t handle)
{
    if (parent == &unknown_comm)
        return &unknown_comm;
    const struct comm_definition *from = &parent->definition;
    return comm_add((struct comm_definition){.depth = from->depth + 1,
                                             .name = hash_mix(from->name, key),
                                             .parent_name = from->name,
                                             .kind = kind,
                                             .local = members_copy(&from->local),
                                             .remote = members_copy(&from->remote),
                                             .label = label},
                    parent->rank, handle);
}

uint64_t comm_count_creation(struct comm *comm, uint64_t key)
{
    if (comm == &unknown_comm)
        return 0;
    lock_comms();
    uint64_t count = ++*(uint64_t *)map_at(&comm->creations, &key, NULL);
    unlock_comms();
    return count;
}

void comm_relabel(struct comm *comm, const char *label)
{
    if (comm == &unknown_comm)
        return;
    lock_comms();
    free((char *)comm->definition.label);
    comm->definition.label = copy_text(label);
    comm->definition.labelled_by_program = true;
    if (comm->defined)
        journal_define(recorder.journal, define_comm(&comm->definition));
    unlock_comms();
}

void comm_hold(struct comm *comm)
{
    __atomic_fetch_add(&comm->holders, 1, __ATOMIC_RELAXED);
}

void comm_release(struct comm *comm)
{
    if (comm == &unknown_comm || __atomic_sub_fetch(&comm->holders, 1, __ATOMIC_ACQ_REL))
        return;
    lock_comms();
    if (comm->defined)
        journal_free_comm(recorder.journal, comm->definition.id);
    struct window *window = comm->window;
    free((char *)comm->definition.label);
    comm_definition_free(&comm->definition);
    map_free(&comm->creations);
    *comm = (struct comm){.defined = true, .next_spare = spares};
    spares = comm;
    unlock_comms();
    window_free(window);
}

void comm_retire(struct comm *comm)
{
    if (comm == &unknown_comm)
        return;
    comm_tell_collectives(comm, true);
    lock_comms();
    if (comm->handle) {
        map_remove(&registry, &(struct registry_key){comm->definition.kind, comm->handle});
        __atomic_store_n(comm_cache_entry(comm->handle), &unknown_comm, __ATOMIC_RELEASE);
    }
    comm->handle = comm->plain_handle = 0;
    unlock_comms();
    comm_release(comm);
}

bool members_of_group(MPI_Group group, struct members *members)
{
    int count;
    PMPI_Group_size(group, &count);
    int *ranks = allocate(2 * (size_t)count, sizeof *ranks), *world_ranks = ranks + count;
    for (int i = 0; i < count; i++)
        ranks[i] = i;
    bool inside = !count || PMPI_Group_translate_ranks(group, count, ranks, world_group,
                                                       world_ranks) == MPI_SUCCESS;
    for (int i = 0; i < count; i++)
        inside &= world_ranks[i] != MPI_UNDEFINED;
    *members = members_from(world_ranks, inside ? count : 0);
    free(ranks);
    return inside;
}
