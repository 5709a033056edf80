/* Finds the places in a communicator's order of collectives where its members made different calls.
 * That is an error whatever MPI makes of it, so it needs no proof of a deadlock. */
#include "hang/traffic.h"

/* Persistent collectives may be started in any order. */
static bool has_fixed_place(const struct last_collective *last)
{
    return last->function && !(traits_of_function(last->function).traits & TRAIT_ANY_MODE);
}

static void add_member(struct mismatch *mismatch, uint32_t rank, const struct last_collective *last,
                       int32_t root)
{
    struct mismatch_side *side = NULL;
    ARRAY_EACH (other, &mismatch->sides)
        if (other->operation == last->operation && other->root == root)
            side = other;
    if (!side && has_fixed_place(last)) {
        side = ARRAY_PUSH(&mismatch->sides);
        *side = (struct mismatch_side){
            .operation = last->operation, .root = root, .function = last->function};
    }
    if (!side)
        return;
    rank_list_append(&side->ranks, rank);
    side->has_left |= last->time_ns != INT64_MAX;
    *ARRAY_PUSH(&side->sites) = last->site;
}

static void add_members(const struct job_status *job, struct mismatch *mismatch,
                        const struct members *members)
{
    bool inter = job->comms.items[mismatch->comm].remote.count;
    for (int32_t i = 0; i < members->count; i++) {
        uint32_t rank = members_at(members, i);
        if (rank >= job->size)
            continue;
        struct last_collective last = last_collective_of(&job->ranks[rank], mismatch->comm);
        if (last.number == mismatch->number)
            add_member(mismatch, rank, &last, inter ? PEER_NONE : last.root);
    }
}

static int by_size(const void *a, const void *b)
{
    const rank_list *first = &((const struct mismatch_side *)a)->ranks,
                    *second = &((const struct mismatch_side *)b)->ranks;
    int order = ORDER(rank_list_size(first), rank_list_size(second));
    return order ? order : ORDER(first->items[0].first, second->items[0].first);
}

void mismatch_free(struct mismatch *mismatch)
{
    ARRAY_EACH (side, &mismatch->sides) {
        ARRAY_FREE(&side->ranks);
        ARRAY_FREE(&side->sites);
    }
    ARRAY_FREE(&mismatch->sides);
}

static void add_mismatch(struct job_status *job, const struct intent *intent)
{
    struct mismatch mismatch = {.comm = intent->comm, .number = intent->id};
    add_members(job, &mismatch, &job->comms.items[intent->comm].local);
    add_members(job, &mismatch, &job->comms.items[intent->comm].remote);
    ARRAY_EACH (side, &mismatch.sides)
        rank_list_tidy(&side->ranks);
    ARRAY_SORT(&mismatch.sides, by_size);
    if (mismatch.sides.count > 1)
        *ARRAY_PUSH(&job->mismatches) = mismatch;
    else
        mismatch_free(&mismatch);
}

void find_mismatches(struct job_status *job)
{
    struct collective_place {
        uint64_t comm, number;
    };
    struct map places = MAP_OF(struct collective_place, bool);
    for (uint32_t rank = 0; rank < job->size; rank++)
        ARRAY_EACH (thread, &job->ranks[rank].threads)
            ARRAY_EACH (intent, &thread->intents) {
                bool added = false;
                if (intent->mismatched != NO_INDEX && is_examined(job, thread))
                    map_at(&places, &(struct collective_place){intent->comm, intent->id}, &added);
                if (added)
                    add_mismatch(job, intent);
            }
    map_free(&places);
}
