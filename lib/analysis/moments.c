#include "analysis/moments.h"

struct moment state_after(const struct moment_list *moments, size_t count)
{
    return count ? moment_at(moments, count - 1) : (struct moment){INT64_MIN, .region = TRACE_NONE};
}

/* Samples come from another clock than calls, so they may overlap what came before. */
static void add_moment(struct moment_list *moments, struct moment moment)
{
    struct moment last = state_after(moments, moments->count);
    RAISE(moment.ns, last.ns);
    if (moments->count && last.ns == moment.ns && last.state != MOMENT_SAMPLED &&
        moment.state != MOMENT_SAMPLED)
        moments->count--;
    moments->all->count = moments->first + moments->count++;
    *(struct moment *)list_push(moments->all) = moment;
}

void moments_set_region(struct moment_list *moments, int64_t ns, uint32_t region)
{
    if (region != state_after(moments, moments->count).region)
        add_moment(moments, (struct moment){ns, .region = region});
}

void moments_add_sample(struct moment_list *moments, const struct sample *sample)
{
    uint32_t region = state_after(moments, moments->count).region;
    if (sample->kind == SAMPLE_RUNNING) {
        add_moment(moments, (struct moment){sample->end_ns, region, sample->site, MOMENT_SAMPLED});
        return;
    }
    enum moment_state state = sample->kind == SAMPLE_ASLEEP ? MOMENT_ASLEEP : MOMENT_PREEMPTED;
    add_moment(moments, (struct moment){sample->end_ns - sample->ns, region, .state = state});
    add_moment(moments, (struct moment){sample->end_ns, .region = region});
}

size_t moments_until(const struct moment_list *moments, int64_t ns)
{
    return list_search(moments->all, moments->first, moments->first + moments->count, ns) -
           moments->first;
}
