#include "machine/findings.h"

#include "base/clock.h"
#include "base/units.h"

#define NOTABLE_DESCHEDULED_SHARE 0.1
#define IDLE_BELOW_SHARE 0.5
/* A shorter time says more about the start of the job than about its machine. */
#define LEAST_MEASURED_NS (NS_PER_SECOND / 10)

enum { RANGES_SHOWN = 6, FEW_LOST_SAMPLES = 10 };

bool was_descheduled(const struct rank_usage *usage)
{
    return usage->measured_ns >= LEAST_MEASURED_NS &&
           usage_descheduled_share(usage) >= NOTABLE_DESCHEDULED_SHARE;
}

bool has_idle_workers(const struct rank_usage *usage)
{
    return usage->measured_ns >= LEAST_MEASURED_NS &&
           usage_worker_busy_share(usage) < IDLE_BELOW_SHARE;
}

static int by_host_and_cores(const void *left, const void *right)
{
    const struct rank_on_host *a = left, *b = right;
    return strcmp(a->host, b->host)
               ?: memcmp(&a->usage->cores, &b->usage->cores, sizeof a->usage->cores)
                      ?: ORDER(a->rank, b->rank);
}

static bool is_confined_to(const struct core_set *own, const struct core_set *cores)
{
    uint64_t any = 0, outside = 0;
    for (size_t i = 0; i < CORE_WORDS; i++) {
        any |= own->words[i];
        outside |= own->words[i] & ~cores->words[i];
    }
    return any && !outside;
}

/* The ranks that have only some cores between them, and outnumber those. */
struct crowd {
    rank_list ranks;
    const struct rank_on_host *member; /* that may use all of the cores */
    double ranks_per_core;
};

static struct crowd crowd_around(const struct rank_on_host *member,
                                 const struct rank_on_host *first, const struct rank_on_host *end)
{
    struct crowd crowd = {.member = member};
    for (const struct rank_on_host *other = first; other < end; other++)
        if (is_confined_to(&other->usage->cores, &member->usage->cores))
            rank_list_append(&crowd.ranks, other->rank);
    rank_list_tidy(&crowd.ranks);
    crowd.ranks_per_core = ratio(rank_list_size(&crowd.ranks), core_count(&member->usage->cores));
    return crowd;
}

static void note_shared_cores(struct notes *notes, const hosted_ranks *ranks)
{
    struct crowd worst = {0};
    rank_list all = {0};
    const struct rank_on_host *first = NULL, *end = NULL;
    ARRAY_EACH (rank, ranks) {
        if (!end || rank == end) {
            for (first = end = rank; end < ranks->items + ranks->count; end++)
                if (strcmp(end->host, first->host) != 0)
                    break;
        } else if (!memcmp(&rank->usage->cores, &rank[-1].usage->cores, sizeof(struct core_set))) {
            continue;
        }
        struct crowd crowd = crowd_around(rank, first, end);
        ARRAY_EACH (range, &crowd.ranks)
            for (uint64_t i = range->first; crowd.ranks_per_core > 1 && i <= range->last; i++)
                rank_list_append(&all, i);
        bool is_worst = crowd.ranks_per_core > 1 && crowd.ranks_per_core > worst.ranks_per_core;
        ARRAY_FREE(is_worst ? &worst.ranks : &crowd.ranks);
        if (is_worst)
            worst = crowd;
    }
    rank_list_tidy(&all);
    if (worst.member) {
        const struct core_set *cores = &worst.member->usage->cores;
        uint64_t others = rank_list_size(&all) - rank_list_size(&worst.ranks);
        SCOPED char *list = cores_format(cores, RANGES_SHOWN),
                    *more =
                        format_text(", and %s more ranks share others", format_count(others).text);
        notes_add(notes, NOTE(NOTE_CORES_SHARED, format_ranks(&worst.ranks, RANGES_SHOWN).text,
                              core_count(cores), plural(core_count(cores)), list,
                              worst.member->host, others ? more : ""));
    }
    ARRAY_FREE(&worst.ranks);
    ARRAY_FREE(&all);
}

/* How much of some trouble a rank has: above 0 if that is worth a note. */
typedef double trouble(const struct rank_usage *usage);
/* Words it for all ranks that have it, with the figures of the one that has most. */
typedef struct note trouble_words(const char *ranks, uint32_t worst,
                                  const struct rank_usage *usage);

static double descheduling(const struct rank_usage *usage)
{
    return was_descheduled(usage) ? usage_descheduled_share(usage) : 0;
}

static struct note descheduling_words(const char *ranks, uint32_t worst,
                                      const struct rank_usage *usage)
{
    return NOTE(NOTE_DESCHEDULED, ranks, worst, format_percent(usage_descheduled_share(usage)).text,
                format_count(usage->preemptions).text, plural(usage->preemptions));
}

static double lack_of_cores(const struct rank_usage *usage)
{
    bool workers_waited = (double)usage->worker_descheduled_ns >
                          NOTABLE_DESCHEDULED_SHARE * (double)usage->worker_cpu_ns;
    unsigned cores = core_count(&usage->cores);
    uint64_t threads = usage->mpi_threads + usage->workers;
    return workers_waited && cores && threads > cores ? ratio(threads, cores) : 0;
}

static struct note lack_of_cores_words(const char *ranks, uint32_t worst,
                                       const struct rank_usage *usage)
{
    unsigned cores = core_count(&usage->cores);
    return NOTE(NOTE_THREADS_LACK_CORES, ranks, worst,
                format_count(usage->mpi_threads + usage->workers).text, cores, plural(cores));
}

static double idleness(const struct rank_usage *usage)
{
    return has_idle_workers(usage) ? 1 - usage_worker_busy_share(usage) : 0;
}

static struct note idleness_words(const char *ranks, uint32_t worst, const struct rank_usage *usage)
{
    return NOTE(NOTE_THREADS_IDLE, ranks, format_count(usage->mpi_threads + usage->workers).text,
                worst, format_percent(usage_busy_share(usage)).text,
                format_percent(usage_worker_busy_share(usage)).text);
}

static double sample_loss(const struct rank_usage *usage)
{
    return usage->lost_samples >= FEW_LOST_SAMPLES ? (double)usage->lost_samples : 0;
}

static struct note sample_loss_words(const char *ranks, uint32_t worst,
                                     const struct rank_usage *usage)
{
    return NOTE(NOTE_SAMPLES_LOST, ranks, worst, format_count(usage->lost_samples).text);
}

static double switch_loss(const struct rank_usage *usage)
{
    return usage->unfollowed_ns >= LEAST_MEASURED_NS ? (double)usage->unfollowed_ns : 0;
}

static struct note switch_loss_words(const char *ranks, uint32_t worst,
                                     const struct rank_usage *usage)
{
    return NOTE(NOTE_SWITCHES_UNFOLLOWED, ranks, format_ns(usage->unfollowed_ns).text, worst);
}

static void note_trouble(struct notes *notes, const hosted_ranks *ranks, trouble *measure,
                         trouble_words *word)
{
    rank_list troubled = {0};
    const struct rank_on_host *worst = NULL;
    ARRAY_EACH (rank, ranks) {
        if (measure(rank->usage) <= 0)
            continue;
        rank_list_append(&troubled, rank->rank);
        if (!worst || measure(rank->usage) > measure(worst->usage))
            worst = rank;
    }
    rank_list_tidy(&troubled);
    if (worst)
        notes_add(notes,
                  word(format_ranks(&troubled, RANGES_SHOWN).text, worst->rank, worst->usage));
    ARRAY_FREE(&troubled);
}

void note_machine(struct notes *notes, hosted_ranks *ranks)
{
    ARRAY_SORT(ranks, by_host_and_cores);
    note_shared_cores(notes, ranks);
    note_trouble(notes, ranks, descheduling, descheduling_words);
    note_trouble(notes, ranks, lack_of_cores, lack_of_cores_words);
    note_trouble(notes, ranks, idleness, idleness_words);
    note_trouble(notes, ranks, sample_loss, sample_loss_words);
    note_trouble(notes, ranks, switch_loss, switch_loss_words);
}
