#include "mpi/one_sided.h"

#include "mpi/posts.h"

/* Accesses beyond this many in one epoch appear in the archive as complete at once. */
enum { MAX_PENDING_ACCESSES = 65536 };

struct access {
    uint64_t id;
    int32_t target;
};

/* Under the order's lock. */
struct window {
    ARRAY(struct access) pending; /* traced ones only */
    struct map lock_ids;          /* by target */
    struct map groups;            /* from the hash of its members to a struct comm * */
    bool has_overflowed;
    struct comm *epochs[2]; /* the group of the open one, by side */
};

static struct comm *window_of(struct mpi_call *call, MPI_Win win)
{
    return use_window_or_file(call, COMM_WINDOW, (uintptr_t)win);
}

void window_made(struct mpi_call *call, MPI_Win made)
{
    struct comm *comm =
        comm_derive(call->comm, COMM_WINDOW, ++call->comm->children, "", (uintptr_t)made);
    if (comm == &unknown_comm)
        return;
    comm->window = allocate(1, sizeof *comm->window);
    comm->window->lock_ids = (struct map)MAP_OF(int32_t, uint64_t);
    comm->window->groups = (struct map)MAP_OF(uint64_t, struct comm *);
    begin_with_root(call, OP_CREATE, comm, PEER_NONE, false);
    collective_ends(call, NULL);
}

void window_free(struct window *window)
{
    if (!window)
        return;
    for (size_t i = 0; i < window->groups.count; i++)
        comm_release(*(struct comm **)map_value(&window->groups, i));
    ARRAY_FREE(&window->pending);
    map_free(&window->lock_ids);
    map_free(&window->groups);
    free(window);
}

void window_named(struct mpi_call *call, MPI_Win win)
{
    char name[MPI_MAX_OBJECT_NAME];
    int length;
    PMPI_Win_get_name(win, name, &length);
    comm_relabel(window_of(call, win), name);
}

static void complete_accesses(struct mpi_call *call, int32_t target)
{
    struct window *window = call->comm->window;
    if (!window)
        return;
    order_lock();
    size_t kept = 0;
    ARRAY_EACH (access, &window->pending) {
        if (target != PEER_ANY && target != access->target)
            window->pending.items[kept++] = *access;
        else if (is_traced(call))
            call_add(&call->recorded, SLOT_RMA_DONE, access->id,
                     (struct envelope){call->comm->definition.id, access->target, 0}, 0);
    }
    window->pending.count = kept;
    order_unlock();
}

void window_collective_begins(struct mpi_call *call, enum operation operation, MPI_Win win)
{
    begin_with_root(call, operation, window_of(call, win), PEER_NONE, false);
}

void window_collective_ends(struct mpi_call *call)
{
    collective_ends(call, NULL);
    complete_accesses(call, PEER_ANY);
}

void accessed(struct mpi_call *call, enum rma_operation operation, struct blocks sent,
              struct blocks received, int target, MPI_Win win, const void *variable)
{
    if (!scope_of(call))
        return;
    struct comm *comm = window_of(call, win);
    struct envelope envelope = envelope_on(comm, target, operation);
    envelope.tag = operation;
    bool to_nobody = envelope.peer == PEER_NONE;
    uint64_t sent_bytes = to_nobody ? 0 : bytes_of(call, sent.count, sent.type);
    uint64_t received_bytes = to_nobody ? 0 : bytes_of(call, received.count, received.type);
    uint64_t bytes = received_bytes ? received_bytes : sent_bytes;
    if (!is_traced(call) || to_nobody || !comm->window) {
        call_add(&call->recorded, SLOT_VOLUME, 0, (struct envelope){0}, bytes);
        return;
    }
    order_lock();
    uint64_t id = ++order.last_id;
    call_add(&call->recorded, SLOT_RMA, id, envelope, bytes);
    ring_put(call->recorded.ring,
             plain_slot(SLOT_TRANSFER, SCOPE_TRACE, id, sent_bytes, received_bytes));
    if (variable) {
        struct request *request = request_new(REQUEST_ONE_SIDED, SCOPE_TRACE, comm, envelope);
        request->id = id;
        open_request(call, request, variable);
    } else if (comm->window->pending.count < MAX_PENDING_ACCESSES) {
        *ARRAY_PUSH(&comm->window->pending) = (struct access){id, envelope.peer};
    } else if (!comm->window->has_overflowed) {
        comm->window->has_overflowed = true;
        recorder_note(NOTE(NOTE_TOO_MANY_ACCESSES, MAX_PENDING_ACCESSES));
    }
    order_unlock();
}

void flushed(struct mpi_call *call, int target, MPI_Win win)
{
    complete_accesses(call, envelope_on(window_of(call, win), target, 0).peer);
}

void locked(struct mpi_call *call, bool exclusive, int target, MPI_Win win)
{
    struct envelope envelope = envelope_on(window_of(call, win), target, 0);
    if (!is_traced(call) || !call->comm->window || envelope.peer == PEER_NONE)
        return;
    envelope.tag = exclusive;
    order_lock();
    uint64_t id = *(uint64_t *)map_at(&call->comm->window->lock_ids, &envelope.peer, NULL) =
        ++order.last_id;
    order_unlock();
    call_add(&call->recorded, SLOT_LOCK, id, envelope, 0);
}

void unlocked(struct mpi_call *call, int target, MPI_Win win)
{
    flushed(call, target, win);
    struct envelope envelope = envelope_on(call->comm, target, 0);
    struct window *window = call->comm->window;
    order_lock();
    const uint64_t *id = window ? map_find(&window->lock_ids, &envelope.peer) : NULL;
    if (id && is_traced(call))
        call_add(&call->recorded, SLOT_UNLOCK, *id, envelope, 0);
    if (id)
        map_remove(&window->lock_ids, &envelope.peer);
    order_unlock();
}

static struct comm *group_for(struct mpi_call *call, MPI_Group group)
{
    struct comm *comm = call->comm;
    struct comm_definition definition = {
        .depth = comm->definition.depth + 1, .kind = COMM_GROUP, .label = ""};
    definition.local = lent_members(call->loan, group);
    definition.name = hash_mix(hash_text(0, "epoch"), members_hash(&definition.local));
    order_lock();
    struct comm **known = map_at(&comm->window->groups, &definition.name, NULL);
    if (*known)
        comm_definition_free(&definition);
    else
        *known = comm_add(definition, 0, 0);
    struct comm *found = *known;
    order_unlock();
    return found;
}

/* Post tells each Start, and Complete tells each Wait. Pairing these as messages shows whether the
 * other side of an epoch is in the archive. */
static void shake_hands(struct mpi_call *call, struct comm *group, enum slot_kind kind, int32_t tag)
{
    const struct members *members = &group->definition.local;
    uint64_t id = number_posts(call, members->count);
    order_lock();
    for (int32_t i = 0; i < members->count; i++) {
        struct envelope envelope = {call->comm->definition.id, members_at(members, i), tag};
        add_message(call, kind, (struct post){envelope, id + (is_traced(call) ? i : 0)}, 0);
    }
    order_unlock();
    if (is_traced(call)) {
        comm_mention(group);
        call_add(&call->recorded, SLOT_EPOCH, 0,
                 (struct envelope){call->comm->definition.id, (int32_t)group->definition.id, tag},
                 0);
    }
}

void epoch_opened(struct mpi_call *call, enum epoch_side side, MPI_Group group, MPI_Win win)
{
    struct comm *comm = window_of(call, win);
    if (!comm->window)
        return;
    comm->window->epochs[side] = group_for(call, group);
    shake_hands(call, comm->window->epochs[side], side == EXPOSURE ? SLOT_SEND : SLOT_RECV,
                TAG_EPOCH_OPEN);
}

void exposure_wait_begins(struct mpi_call *call, MPI_Win win)
{
    struct comm *comm = window_of(call, win);
    const struct comm *group =
        comm->window && scope_of(call) ? comm->window->epochs[EXPOSURE] : NULL;
    for (int32_t i = 0; group && i < group->peers.count; i++)
        call_intend(
            &call->recorded, SLOT_RECV, 0,
            (struct envelope){comm->definition.id, members_at(&group->peers, i), TAG_EPOCH_CLOSE},
            0);
}

void epoch_closed(struct mpi_call *call, enum epoch_side side, MPI_Win win, const int *flag)
{
    struct window *window = window_of(call, win)->window;
    if (!window || !window->epochs[side] || (flag && !*flag))
        return;
    if (side == ACCESS)
        complete_accesses(call, PEER_ANY);
    shake_hands(call, window->epochs[side], side == ACCESS ? SLOT_SEND : SLOT_RECV,
                TAG_EPOCH_CLOSE);
    window->epochs[side] = NULL;
}
