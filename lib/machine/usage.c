#include "machine/usage.h"

#include "base/units.h"

const char *const usage_figure_names[USAGE_FIGURES] = {"mpitrace::measured_ns",
                                                       "mpitrace::cpu_ns",
                                                       "mpitrace::mpi_threads",
                                                       "mpitrace::mpi_cpu_ns",
                                                       "mpitrace::descheduled_ns",
                                                       "mpitrace::preemptions",
                                                       "mpitrace::workers",
                                                       "mpitrace::worker_cpu_ns",
                                                       "mpitrace::worker_descheduled_ns",
                                                       "mpitrace::peak_bytes",
                                                       "mpitrace::rank_lost_samples",
                                                       "mpitrace::unfollowed_ns"};

uint64_t usage_figure(const struct rank_usage *usage, size_t index)
{
    uint64_t value;
    memcpy(&value, (const char *)usage + index * sizeof value, sizeof value);
    return value;
}

void usage_set_figure(struct rank_usage *usage, size_t index, uint64_t value)
{
    memcpy((char *)usage + index * sizeof value, &value, sizeof value);
}

void usage_encode(const struct rank_usage *usage, struct buffer *encoded)
{
    for (size_t i = 0; i < USAGE_FIGURES; i++)
        buffer_put_number(encoded, usage_figure(usage, i));
    SCOPED char *cores = cores_format(&usage->cores, SIZE_MAX);
    buffer_put_text(encoded, cores);
}

struct rank_usage usage_decode(struct cursor *cursor)
{
    struct rank_usage usage = {0};
    for (size_t i = 0; i < USAGE_FIGURES; i++)
        usage_set_figure(&usage, i, cursor_number(cursor));
    usage.cores = cores_parse(cursor_text(cursor));
    return usage;
}

unsigned core_count(const struct core_set *cores)
{
    unsigned count = 0;
    for (size_t i = 0; i < CORE_WORDS; i++)
        count += __builtin_popcountll(cores->words[i]);
    return count;
}

char *cores_format(const struct core_set *cores, size_t max_ranges)
{
    rank_list list = {0};
    for (unsigned core = 0; core < MOST_CORES; core++)
        if (cores->words[core / 64] >> core % 64 & 1)
            rank_list_add(&list, core, core);
    char *text = rank_list_format(&list, max_ranges);
    ARRAY_FREE(&list);
    return text;
}

struct core_set cores_parse(const char *text)
{
    struct core_set cores = {0};
    rank_list list = {0};
    rank_list_parse(&list, text, &(struct error){0});
    ARRAY_EACH (range, &list)
        for (uint64_t core = range->first; core <= range->last && core < MOST_CORES; core++)
            cores.words[core / 64] |= UINT64_C(1) << core % 64;
    ARRAY_FREE(&list);
    return cores;
}

/* The kernel's figures and the clock are not read at one instant. */
static double share_of_threads(const struct rank_usage *usage, uint64_t ns, uint64_t threads)
{
    double whole_ns = (double)threads * (double)usage->measured_ns;
    return ratio((double)ns < whole_ns ? (double)ns : whole_ns, whole_ns);
}

double usage_descheduled_share(const struct rank_usage *usage)
{
    return share_of_threads(usage, usage->descheduled_ns, usage->mpi_threads);
}

double usage_busy_share(const struct rank_usage *usage)
{
    return share_of_threads(usage,
                            usage->mpi_cpu_ns + usage->descheduled_ns + usage->worker_cpu_ns +
                                usage->worker_descheduled_ns,
                            usage->mpi_threads + usage->workers);
}

double usage_worker_busy_share(const struct rank_usage *usage)
{
    return share_of_threads(usage, usage->worker_cpu_ns + usage->worker_descheduled_ns,
                            usage->workers);
}
