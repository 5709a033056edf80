#include "mpi/constructors.h"

#include "mpi/lifecycle.h"

#include <errno.h>

void construction_begins(struct mpi_call *call, MPI_Comm parent)
{
    struct comm *comm = use_comm(call, comm_of(parent));
    if (scope_of(call))
        call_intend(&call->recorded, SLOT_COLLECTIVE, comm->children + 1,
                    (struct envelope){comm->definition.id, PEER_NONE, OP_UNRECORDED}, 0);
}

void comm_duplicated(struct mpi_call *call, MPI_Comm made)
{
    comm_derive(call->comm, COMM_PLAIN, ++call->comm->children, "", (uintptr_t)made);
}

static bool members_from_mpi(int (*get_group)(MPI_Comm, MPI_Group *), MPI_Comm comm,
                             struct members *members)
{
    MPI_Group group;
    get_group(comm, &group);
    bool inside = members_of_group(group, members);
    PMPI_Group_free(&group);
    return inside;
}

/* `counter` is NULL if the key is unique already. `parent` is NULL if the members do not share one.
 */
static void add_made(const struct comm *parent, struct comm *counter, uint64_t key, MPI_Comm made)
{
    if (made == MPI_COMM_NULL || parent == &unknown_comm)
        return;
    int saved_errno = errno, inter, rank;
    struct comm_definition definition = {.depth = parent ? parent->definition.depth + 1 : 1,
                                         .parent_name = parent ? parent->definition.name : 0,
                                         .label = ""};
    PMPI_Comm_test_inter(made, &inter);
    PMPI_Comm_rank(made, &rank);
    if (members_from_mpi(PMPI_Comm_group, made, &definition.local) &&
        (!inter || members_from_mpi(PMPI_Comm_remote_group, made, &definition.remote))) {
        /* A sum, because the two sides of an inter-communicator see the groups in opposite order.
         */
        key = hash_mix(key, members_hash(&definition.local) + members_hash(&definition.remote));
        definition.name = hash_mix(hash_mix(definition.parent_name, key),
                                   counter ? comm_count_creation(counter, key) : 0);
        comm_add(definition, rank, (uintptr_t)made);
    } else {
        comm_definition_free(&definition);
    }
    errno = saved_errno;
}

void comm_made(struct mpi_call *call, MPI_Comm made)
{
    add_made(call->comm, NULL, ++call->comm->children, made);
}

void group_construction_begins(struct mpi_call *call, MPI_Comm parent)
{
    hold_comm(call, call->comm = comm_of(parent));
}

void comm_made_by_group(struct mpi_call *call, int tag, MPI_Comm made)
{
    add_made(call->comm, call->comm, hash_mix(hash_text(0, "group"), tag), made);
}

/* Threads may make inter-communicators at once, so the nth on one rank need not be the nth on
 * another. They differ in their tags, or in the leaders' communicator, which only a leader knows.
 */
struct bridge_builders {
    uint64_t at_work, begun;
};

static struct map bridge_builders = MAP_OF(uint64_t, struct bridge_builders);

void bridge_begins(struct mpi_call *call, MPI_Comm local, MPI_Comm leaders, int tag)
{
    struct bridge *bridge = &call->bridge;
    struct comm *comm = comm_of(local);
    *bridge = (struct bridge){.local_is_known = comm != &unknown_comm,
                              .leaders_name = comm_of(leaders)->definition.name,
                              .key = hash_mix(members_hash(&comm->definition.local), tag)};
    order_lock();
    struct bridge_builders *builders = map_at(&bridge_builders, &bridge->key, NULL);
    bridge->met_another = builders->at_work++;
    bridge->turn = ++builders->begun;
    order_unlock();
}

static bool has_only_leaders(MPI_Comm made)
{
    struct shape shape = asked_shape(made, false);
    return shape.size == 1 && shape.peers == 1;
}

void bridge_ends(struct mpi_call *call, int tag, MPI_Comm made)
{
    struct bridge *bridge = &call->bridge;
    order_lock();
    struct bridge_builders *builders = map_at(&bridge_builders, &bridge->key, NULL);
    bridge->met_another |= builders->begun != bridge->turn;
    if (!--builders->at_work)
        map_remove(&bridge_builders, &bridge->key);
    order_unlock();
    /* The groups of a session may not be compared with those of MPI_COMM_WORLD. */
    if (!succeeded(call) || made == MPI_COMM_NULL ||
        (sessions_are_in_use() && !bridge->local_is_known))
        return;
    uint64_t leaders_name = has_only_leaders(made) ? bridge->leaders_name : 0;
    add_made(NULL, comm_of(MPI_COMM_WORLD),
             hash_mix(hash_mix(hash_text(0, "inter"), tag), leaders_name), made);
    /* It has used up its turn, so that later ones still get their names. */
    if (bridge->met_another && !leaders_name) {
        comm_retire(comm_of(made));
        order_lock();
        order.confused_bridges = true;
        order_unlock();
        recorder_note(NOTE(NOTE_BRIDGES_CONFUSED));
    }
}

void comm_made_from_groups(struct mpi_call *call, struct text tag, MPI_Comm made)
{
    (void)call;
    if (!sessions_are_in_use())
        add_made(NULL, comm_of(MPI_COMM_WORLD), hash_bytes(0, tag.bytes, tag.size), made);
}

void comm_named(struct mpi_call *call, MPI_Comm comm)
{
    (void)call;
    char name[MPI_MAX_OBJECT_NAME];
    int length;
    PMPI_Comm_get_name(comm, name, &length);
    comm_relabel(comm_of(comm), name);
}

/* It stays known during the call, since attribute callbacks may still use it. */
void comm_free_begins(struct mpi_call *call, MPI_Comm comm)
{
    call->comm = comm_of(comm);
    recall_comm(comm);
}

void comm_freed(struct mpi_call *call)
{
    comm_retire(call->comm);
}
