/* A call waits only for the last of its partners. If half of the ranks are slow, mending the few
 * that came last would gain nothing, so a cause also lists the ranks that took about as long. */
#include "analysis/evidence.h"
#include "analysis/findings.h"
#include "workers/sums.h"
#include "workers/workers.h"

enum { CAUSES_WITH_PEERS = 8 };
/* The blamed ranks must be this much slower than the quickest, and a peer this close to them. */
#define LEAST_LEAD 0.1
#define PEER_SHARE_OF_LEAD 0.75

struct rank_effort {
    int64_t ns;         /* in the cause's stretch, which is exact */
    bool runs_function; /* if the cause is one */
};

static bool is_same_call(struct call_site a, struct call_site b)
{
    return a.region == b.region && a.site == b.site;
}

static void add_effort(const struct activities *activities, const struct activity *what,
                       struct rank_effort *effort)
{
    const struct analysis *analysis = activities->analysis;
    const struct map *places = &activities->places.map;
    bool is_function = what->kind == ACTIVITY_FUNCTION;
    for (size_t i = 0; i < places->count; i++) {
        const struct place *place = map_key(places, i);
        const struct place_time *time = map_value(places, i);
        struct stretch stretch = stretch_of(analysis, place->stretch);
        if (place->kind != (is_function ? ACTIVITY_CODE : what->kind) ||
            place->region != what->region || !is_same_call(stretch.from, what->stretch.from) ||
            !is_same_call(stretch.to, what->stretch.to))
            continue;
        effort->ns += time->ns;
        effort->runs_function |= !is_function;
        for (uint32_t next = time->last_sample; next && !effort->runs_function;) {
            const struct place_sample *sample = &activities->samples.items[next - 1];
            effort->runs_function =
                analysis->functions[sample->site] == analysis->functions[what->site];
            next = sample->previous;
        }
    }
}

static void choose_peers(struct cause *cause, struct rank_effort *efforts, size_t ranks)
{
    double blamed_ns = 0, least_ns = INFINITY;
    for (size_t rank = 0; rank < ranks; rank++)
        LOWER(least_ns, (double)efforts[rank].ns);
    ARRAY_EACH (blamed, &cause->ranks.list) {
        blamed_ns += (double)efforts[blamed->rank].ns * (double)blamed->ns / (double)cause->cost.ns;
        efforts[blamed->rank].runs_function = false;
    }
    double lead_ns = blamed_ns - least_ns;
    for (size_t rank = 0; lead_ns > LEAST_LEAD * blamed_ns && rank < ranks; rank++)
        if (efforts[rank].runs_function &&
            fabs((double)efforts[rank].ns - blamed_ns) <= (1 - PEER_SHARE_OF_LEAD) * lead_ns)
            rank_list_add(&cause->peers, rank, rank);
}

static void find_efforts(const struct analysis *analysis, const struct activity *chosen,
                         size_t count, struct rank_effort *efforts)
{
    size_t ranks = analysis->trace->ranks.count;
    struct activities *activities = activities_new(analysis);
    EACH_OWN_THREAD (index, analysis) {
        const struct trace_thread *thread = &analysis->trace->threads.items[index];
        activities_clear(activities);
        activities_add_selected(activities, index);
        for (size_t i = 0; i < count; i++)
            add_effort(activities, &chosen[i], &efforts[i * ranks + thread->rank]);
    }
    activities_free(activities);
    for (size_t i = 0; i < count; i++)
        share_parts(&efforts[i * ranks], ranks, sizeof *efforts, analysis->own_ranks.first,
                    analysis->own_ranks.end);
}

void find_peers(const struct analysis *analysis, cause_list *causes)
{
    size_t ranks = analysis->trace->ranks.count;
    struct cause *rows[CAUSES_WITH_PEERS];
    struct {
        size_t count;
        struct activity what[CAUSES_WITH_PEERS];
    } chosen = {0};
    ARRAY_EACH (cause, causes)
        if (cause < causes->items + CAUSES_WITH_PEERS && cause->ranks.list.count + 1 < ranks &&
            cause->cost.what.kind != ACTIVITY_DESCHEDULED) {
            rows[chosen.count] = cause;
            chosen.what[chosen.count++] = cause->cost.what;
        }
    size_t row_count = chosen.count;
    workers_share(&chosen, sizeof chosen);
    if (!chosen.count)
        return;
    struct rank_effort *efforts = allocate(chosen.count * ranks, sizeof *efforts);
    find_efforts(analysis, chosen.what, chosen.count, efforts);
    for (size_t i = 0; i < row_count; i++)
        choose_peers(rows[i], &efforts[i * ranks], ranks);
    free(efforts);
}
