#include "hang/traffic.h"

#include "journal/format/site_keys.h"

uint32_t job_add_key(void *resolver, struct cursor key)
{
    return resolver_add(resolver, key);
}

uint32_t job_add_site(struct job_status *job, const struct definitions *definitions,
                      const struct slot *call)
{
    struct site_describer describer = SITE_DESCRIBER(definitions, job_add_key, &job->resolver);
    uint32_t site = describe_site(&describer, event_site(call));
    site_describer_free(&describer);
    return site;
}

static void resolve_call_sites(struct job_status *job)
{
    size_t count = job->resolver.keys.list.count;
    job->sites = allocate(count, sizeof *job->sites);
    for (size_t i = 0; i < count; i++)
        job->sites[i] = resolver_site(&job->resolver, i);
    resolver_conclude(&job->resolver);
    const struct path_tree *tree = &job->resolver.tree;
    job->groups = groups_make(tree->frames.items, tree->frames.count,
                              job->resolver.has_paths ? &tree->links : &(struct path_links){0},
                              &(struct grouping){.by = GROUP_BY_CALLER});
    notes_add_all(&job->notes, &job->resolver.notes);
}

static void cycles_free(struct cycles *cycles)
{
    ARRAY_EACH (cycle, &cycles->list) {
        ARRAY_FREE(&cycle->ranks);
        ARRAY_FREE(&cycle->circle);
    }
    ARRAY_FREE(&cycles->list);
    ARRAY_FREE(&cycles->ranks);
}

/* A rank that died in a call which had only just begun was not waiting in it. */
static void drop_doubtful_cycles(struct job_status *job)
{
    const struct ending *ending = &job->ending;
    if (ending->thread && job->ranks[ending->rank].died && !ending->thread->stalled &&
        rank_list_contains(&job->possible_deadlocks.ranks, ending->rank))
        cycles_free(&job->possible_deadlocks);
}

bool job_examine(struct job_status *job, const char *journal_folder, struct status_options options,
                 struct error *error)
{
    *job = (struct job_status){.options = options,
                               .journal_folder = copy_text(journal_folder),
                               .program = "",
                               .comm_indexes = MAP_OF(uint64_t, uint32_t),
                               .balances = MAP_OF(struct world_channel, int64_t)};
    if (!take_snapshot(job, error) || !read_traffic(job, error))
        return false;
    find_waits(job);
    find_deadlocks(job);
    find_mismatches(job);
    find_unreceived(job);
    find_ending(job);
    drop_doubtful_cycles(job);
    find_verdict(job);
    note_blind_spots(job);
    resolve_call_sites(job);
    return true;
}

void job_free(struct job_status *job)
{
    for (uint32_t i = 0; i < job->size; i++) {
        ARRAY_EACH (thread, &job->ranks[i].threads) {
            ARRAY_FREE(&thread->intents);
            ARRAY_FREE(&thread->waits);
            ARRAY_FREE(&thread->sampled_sites);
        }
        ARRAY_FREE(&job->ranks[i].threads);
        traffic_free(job->ranks[i].traffic);
    }
    ARRAY_EACH (comm, &job->comms) {
        members_free(&comm->local);
        members_free(&comm->remote);
    }
    ARRAY_EACH (set, &job->awaited_sets) {
        ARRAY_FREE(&set->ranks);
        ARRAY_FREE(&set->living);
        ARRAY_FREE(&set->waiters);
    }
    ARRAY_EACH (mismatch, &job->mismatches)
        mismatch_free(mismatch);
    ARRAY_FREE(&job->mismatches);
    ARRAY_FREE(&job->strays);
    ARRAY_FREE(&job->ending.rivals);
    cycles_free(&job->deadlocks);
    cycles_free(&job->possible_deadlocks);
    ARRAY_FREE(&job->verdict.died);
    ARRAY_FREE(&job->verdict.stuck);
    ARRAY_FREE(&job->verdict.stuck_outside_cycles);
    ARRAY_FREE(&job->verdict.hidden);
    ARRAY_FREE(&job->verdict.uncounted);
    ARRAY_FREE(&job->verdict.laggards);
    ARRAY_FREE(&job->comms);
    ARRAY_FREE(&job->awaited_sets);
    map_free(&job->comm_indexes);
    map_free(&job->balances);
    groups_free(&job->groups);
    resolver_free(&job->resolver);
    notes_free(&job->notes);
    names_free(&job->texts);
    free(job->sites);
    free(job->ranks);
    free(job->journal_folder);
}
