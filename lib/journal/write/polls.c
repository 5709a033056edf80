/* A run of unsuccessful polls is summed in the ring's header, where a crash leaves it readable. */
#include "journal/write/ring.h"

static void put_pauses(struct ring *ring)
{
    struct pauses *pauses = &ring->pauses;
    pauses_settle(pauses);
    if (slot_scope(ring->header->polls[ring->header->poll_count - 1]) == SCOPE_TRACE)
        ring_put(ring,
                 plain_slot(SLOT_PAUSES, SCOPE_TRACE, 0, pauses->idle_ticks, pauses->work_ticks));
    *pauses = (struct pauses){0};
}

void ring_flush_polls(struct ring *ring)
{
    struct ring_header *header = ring->header;
    if (!header->poll_count)
        return;
    ring_reserve(ring, 2 * MAX_POLL_SITES + 1);
    /* The call that ends the run is in progress until its own slot is committed. */
    bool in_call = header->call_position == ring_position(ring);
    ring_commit(ring);
    __atomic_store_n(&header->polls_position, ring_position(ring), __ATOMIC_RELEASE);
    for (uint64_t i = 0; i < header->poll_count; i++) {
        ring_put(ring, header->polls[i][0]);
        ring_put(ring, header->polls[i][1]);
    }
    if (UNLIKELY(ring->pauses.any))
        put_pauses(ring);
    ring_commit(ring);
    if (in_call)
        header->call_position = header->head;
    __atomic_store_n(&header->poll_count, 0, __ATOMIC_RELEASE);
    __atomic_store_n(&header->polls_position, NO_POSITION, __ATOMIC_RELEASE);
}

__attribute__((cold, noinline)) static void add_pause(struct ring *ring, uint64_t ticks)
{
    uint64_t polls = 0;
    for (uint64_t i = 0; i < ring->header->poll_count; i++)
        polls += ring->header->polls[i][1].a;
    if (slot_scope(ring->header->polls[0]) == SCOPE_TRACE)
        pauses_add(&ring->pauses, ticks, polls);
}

__attribute__((noinline)) static void add_site(struct ring *ring, uint64_t head, uint64_t a,
                                               uint64_t b, int64_t pause_ticks)
{
    struct ring_header *header = ring->header;
    struct slot poll = {head, a, b};
    if (header->poll_count == MAX_POLL_SITES)
        ring_flush_polls(ring);
    uint64_t index = header->poll_count;
    __atomic_store_n(&header->call_position, NO_POSITION, __ATOMIC_RELEASE);
    header->last_poll = index;
    header->polls[index][0] = poll;
    header->polls[index][1] =
        plain_slot(SLOT_FIGURES, slot_scope(&poll), 0, 1, event_duration(&poll));
    __atomic_store_n(&header->poll_count, index + 1, __ATOMIC_RELEASE);
    if (index && pause_ticks > LONG_PAUSE_TICKS)
        add_pause(ring, pause_ticks);
}

/* All that is rare is a tail call, so the common case saves no registers. */
void ring_add_poll(struct ring *ring, struct slot poll)
{
    struct ring_header *header = ring->header;
    uint64_t index = 0, head = slot_as(poll, SLOT_POLLS, slot_scope(&poll)).head;
    int64_t pause_ticks = (int64_t)(event_begin(&poll) - ring->poll_end_ticks);
    ring->poll_end_ticks = event_end(&poll);
    while (index < header->poll_count &&
           (header->polls[index][0].head != head || !in_same_region(header->polls[index], &poll)))
        index++;
    if (index == header->poll_count) {
        add_site(ring, head, poll.a, poll.b, pause_ticks);
        return;
    }
    struct slot *run = header->polls[index];
    __atomic_store_n(&header->call_position, NO_POSITION, __ATOMIC_RELEASE);
    header->last_poll = index;
    run[0].b = (event_end(&poll) - event_begin(run)) << 8 | (poll.b & 255);
    run[1].a++;
    run[1].b += event_duration(&poll);
    if (UNLIKELY(pause_ticks > LONG_PAUSE_TICKS))
        add_pause(ring, pause_ticks);
}
