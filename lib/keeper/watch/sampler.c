#include "keeper/watch/sampler.h"

#include "keeper/watch/threads.h"

struct block_draft {
    struct ring_sampler *sampler;
    struct anchor now;
    ARRAY(struct stored_sample) samples;
    uint64_t switches, last_switch_ticks;
    bool lost_switches;
    bool is_in_one_call; /* of which the archive would take only the preemptions */
};

static uint64_t ticks_at(const struct block_draft *draft, int64_t ns)
{
    struct anchor since = draft->sampler->since;
    if (ns <= since.ns)
        return since.ticks;
    double share = (double)(ns - since.ns) / (double)(draft->now.ns - since.ns);
    return since.ticks + (uint64_t)(share * (double)(draft->now.ticks - since.ticks));
}

static enum stored_kind present_state(const struct ring_sampler *sampler)
{
    return thread_facts(sampler->pid, sampler->thread_id).is_asleep ? STORED_ASLEEP
                                                                    : STORED_RUNNING;
}

void sampler_collect(struct ring_sampler *sampler, struct code_map *code, struct anchor now)
{
    sampler->addresses.count = 0;
    if (!sampler->events.samples.control)
        return;
    sampler->lost_addresses = events_overflowed(&sampler->events.samples);
    for (struct kernel_record record; events_take(&sampler->events.samples, now.ns, &record);)
        if (record.type == KERNEL_MAPPING)
            code_map_add(code, record.mapping, record.ns);
        else if (record.type == KERNEL_SAMPLE)
            *ARRAY_PUSH(&sampler->addresses) = record;
}

/* Ends the state that began at the last switch. */
static void add_absence(struct block_draft *draft, uint64_t until_ticks)
{
    enum stored_kind state = draft->sampler->state;
    if ((state == STORED_PREEMPTED || (state == STORED_ASLEEP && !draft->is_in_one_call)) &&
        until_ticks > draft->last_switch_ticks)
        *ARRAY_PUSH(&draft->samples) = (struct stored_sample){
            state, draft->last_switch_ticks, until_ticks - draft->last_switch_ticks, 0};
}

static void add_switches(struct block_draft *draft)
{
    struct ring_sampler *sampler = draft->sampler;
    draft->lost_switches = events_overflowed(&sampler->events.switches);
    draft->last_switch_ticks = sampler->since.ticks;
    for (struct kernel_record record;
         events_take(&sampler->events.switches, draft->now.ns, &record);) {
        if (record.type == KERNEL_OTHER)
            continue;
        if (record.type == KERNEL_RETURN)
            add_absence(draft, ticks_at(draft, record.ns));
        draft->switches += record.type == KERNEL_RETURN;
        draft->last_switch_ticks = ticks_at(draft, record.ns);
        sampler->state = record.type == KERNEL_RETURN  ? STORED_RUNNING
                         : record.type == KERNEL_SLEEP ? STORED_ASLEEP
                                                       : STORED_PREEMPTED;
    }
    if (!draft->lost_switches) {
        add_absence(draft, draft->now.ticks);
        return;
    }
    *ARRAY_PUSH(&draft->samples) = (struct stored_sample){
        STORED_UNFOLLOWED, draft->now.ticks, draft->now.ticks - draft->last_switch_ticks, 0};
    sampler->state = present_state(sampler);
}

static int by_time(const void *left, const void *right)
{
    const struct stored_sample *a = left, *b = right;
    return ORDER(a->ticks, b->ticks) ?: ORDER(a->kind, b->kind);
}

/* Where records were lost, or the ring changed hands, the block ends with its last sample. */
static void make_block(struct block_draft *draft, struct code_map *code, bool keeps_ring)
{
    struct ring_sampler *sampler = draft->sampler;
    struct sample_block block = {sampler->ring, sampler->since.ticks,
                                 .to_ticks = sampler->since.ticks};
    if (sampler->lost_addresses)
        code_map_read(code);
    if (draft->is_in_one_call)
        sampler->addresses.count = 0;
    ARRAY_EACH (record, &sampler->addresses) {
        block.to_ticks = ticks_at(draft, record->ns);
        *ARRAY_PUSH(&draft->samples) = (struct stored_sample){
            STORED_RUNNING, block.to_ticks, 0, code_map_site(code, record->address, record->ns)};
    }
    add_switches(draft);
    if (!sampler->lost_addresses)
        RAISE(block.to_ticks, keeps_ring ? draft->now.ticks : draft->last_switch_ticks);
    ARRAY_SORT(&draft->samples, by_time);
    if (draft->samples.count || !draft->is_in_one_call)
        sample_block_put(&sampler->latest_block, block, draft->samples.items, draft->samples.count);
    ARRAY_FREE(&draft->samples);
}

static struct sampling_refusal start(struct ring_sampler *sampler)
{
    struct sampling_refusal refusal =
        events_open(&sampler->events, sampler->thread_id, sampler->period_ns);
    sampler->is_refused = !sampler->events.samples.control;
    sampler->since = clock_anchor();
    sampler->state = present_state(sampler);
    return refusal;
}

struct sampling_refusal sampler_conclude(struct ring_sampler *sampler, struct code_map *code,
                                         struct anchor now, int thread_id,
                                         const struct ring_header *ring)
{
    struct block_draft draft = {sampler, now, .last_switch_ticks = now.ticks,
                                .is_in_one_call = ring &&
                                                  is_in_call_since(ring, sampler->since.ticks) &&
                                                  slot_kind(&ring->call) == SLOT_CALL};
    bool was_open = sampler->events.samples.control, is_new = thread_id != sampler->thread_id;
    struct buffer oldest = sampler->previous_block;
    sampler->previous_block = sampler->latest_block;
    sampler->latest_block = (struct buffer){oldest.bytes, 0, oldest.capacity};
    if (was_open)
        make_block(&draft, code, !is_new);
    sampler->since = now;
    if (is_new) {
        events_close(&sampler->events);
        sampler->thread_id = thread_id;
        sampler->is_refused = !thread_id;
        if (thread_id)
            switch_budget_start(&sampler->budget, sampler->pid, thread_id, sampler->period_ns,
                                now.ns);
        return thread_id ? start(sampler) : (struct sampling_refusal){0};
    }
    if (sampler->is_refused || !thread_id)
        return (struct sampling_refusal){0};
    struct switch_round round = {
        now.ns, was_open, was_open && !draft.lost_switches, draft.switches, draft.last_switch_ticks,
        ring};
    if (!switch_budget_allows(&sampler->budget, &round))
        events_close(&sampler->events);
    else if (!was_open)
        return start(sampler);
    return (struct sampling_refusal){0};
}

void sampler_free(struct ring_sampler *sampler)
{
    events_close(&sampler->events);
    ARRAY_FREE(&sampler->addresses);
    buffer_free(&sampler->latest_block);
    buffer_free(&sampler->previous_block);
}
