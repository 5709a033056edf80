#include "hang/ledger.h"

const char *job_keep(struct job *job, const char *text)
{
    return names_text(&job->texts, names_add_text(&job->texts, text));
}

static void resolve_call_sites(struct job *job)
{
    size_t count = job->resolver.keys.list.count;
    job->sites = allocate(count, sizeof *job->sites);
    for (size_t i = 0; i < count; i++)
        job->sites[i] = resolver_frame(&job->resolver, i);
    notes_add_all(&job->notes, &job->resolver.notes);
}

bool job_examine(struct job *job, const char *journal_folder, struct status_options options,
                 struct error *error)
{
    *job = (struct job){.options = options,
                        .journal_folder = copy_text(journal_folder),
                        .program = "",
                        .comm_indexes = MAP_OF(uint64_t, uint32_t),
                        .balances = MAP_OF(struct channel, int64_t)};
    if (!take_snapshot(job, error) || !read_ledgers(job, error))
        return false;
    find_waits(job);
    find_deadlocks(job);
    add_caveats(job);
    resolve_call_sites(job);
    return true;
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

void job_free(struct job *job)
{
    for (uint32_t i = 0; i < job->size; i++) {
        ARRAY_EACH (thread, &job->ranks[i].threads) {
            ARRAY_FREE(&thread->intents);
            ARRAY_FREE(&thread->waits);
        }
        ARRAY_FREE(&job->ranks[i].threads);
        ledger_free(job->ranks[i].ledger);
    }
    ARRAY_EACH (comm, &job->comms) {
        members_free(&comm->local);
        members_free(&comm->remote);
    }
    ARRAY_EACH (party, &job->parties) {
        ARRAY_FREE(&party->ranks);
        ARRAY_FREE(&party->living);
        ARRAY_FREE(&party->waiters);
    }
    cycles_free(&job->deadlocks);
    cycles_free(&job->possible_deadlocks);
    ARRAY_FREE(&job->comms);
    ARRAY_FREE(&job->parties);
    map_free(&job->comm_indexes);
    map_free(&job->balances);
    resolver_free(&job->resolver);
    notes_free(&job->notes);
    names_free(&job->texts);
    free(job->sites);
    free(job->ranks);
    free(job->journal_folder);
}
