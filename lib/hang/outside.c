/* What the threads that have long been outside MPI are doing, from their latest samples. */
#include "base/safe_text.h"
#include "base/units.h"
#include "hang/words.h"
#include "journal/format/site_keys.h"
#include "report/site_label.h"

#define SHARE_OF_A_SLEEPER 0.9

enum { MOST_LINES = 8 };

void take_latest_samples(struct job_status *job, struct thread_status *thread,
                         const struct journal *journal, const struct timescale *scale)
{
    const struct journal_samples *samples = &journal->samples;
    struct site_describer describer = SITE_DESCRIBER(NULL, job_add_key, &job->resolver);
    struct cursor blocks = cursor_over(&samples->latest_blocks);
    uint64_t covered_ticks = 0, asleep_ticks = 0;
    for (struct sample_block block; sample_block_take(&blocks, &block);) {
        if (block.ring != thread->ring || timescale_ns(scale, block.to_ticks) < thread->since_ns)
            continue;
        covered_ticks += block.to_ticks - block.from_ticks;
        for (struct stored_sample sample; sample_take(&block, &sample);) {
            asleep_ticks += sample.kind == STORED_ASLEEP ? sample.length : 0;
            if (sample.kind == STORED_RUNNING && sample.site &&
                timescale_ns(scale, sample.ticks) > thread->since_ns)
                *ARRAY_PUSH(&thread->sampled_sites) = describe_sampled_site(
                    &describer, samples->files.items, samples->files.count, sample.site);
        }
    }
    thread->sleeps = ratio(asleep_ticks, covered_ticks) >= SHARE_OF_A_SLEEPER;
    site_describer_free(&describer);
}

/* Of the inlined frames, the innermost that is the user's own, or else the outermost. */
static const struct frame *telling_frame(const struct job_status *job, uint32_t site)
{
    const struct path_link *links = job->resolver.tree.links.list.items;
    uint32_t at = job->sites[site];
    while (links[at].is_library && links[at].caller != NO_CALLER)
        at = links[at].caller;
    return &job->resolver.tree.frames.items[at];
}

/* The line with the most samples in the function with the most. NULL if it sleeps or has none. */
static const struct frame *busiest_frame(const struct job_status *job,
                                         const struct thread_status *thread)
{
    const struct frame *best = NULL;
    uint32_t best_in_function = 0, best_on_line = 0;
    ARRAY_EACH (site, &thread->sampled_sites) {
        const struct frame *frame = telling_frame(job, *site);
        uint32_t in_function = 0, on_line = 0;
        ARRAY_EACH (other_site, &thread->sampled_sites) {
            const struct frame *other = telling_frame(job, *other_site);
            in_function += other->function == frame->function;
            on_line += other == frame;
        }
        if ((ORDER(in_function, best_in_function) ?: ORDER(on_line, best_on_line)) > 0) {
            best = frame;
            best_in_function = in_function;
            best_on_line = on_line;
        }
    }
    return thread->sleeps ? NULL : best;
}

json_t *running_site_json(const struct job_status *job, const struct thread_status *thread)
{
    return json_site(busiest_frame(job, thread));
}

static char *doing_text(const struct frame *frame)
{
    if (!frame)
        return copy_text("asleep");
    SCOPED char *place = site_label(frame), *function = printable_text(frame->function);
    return frame->line && *function ? format_text("running in %s (%s)", function, place)
                                    : format_text("running in %s", place);
}

/* Ranks in one function share a line of text, which names the source line of the first. */
struct alike_ranks {
    rank_list ranks;
    const struct frame *frame;
};

json_t *outside_lines(const struct job_status *job, const rank_list *wanted)
{
    struct map by_function = MAP_OF(const char *, struct alike_ranks);
    for (uint32_t rank = 0; rank < job->size; rank++)
        ARRAY_EACH (thread, &job->ranks[rank].threads) {
            const struct frame *frame = busiest_frame(job, thread);
            if ((!frame && !thread->sleeps) || (wanted->count && !rank_list_contains(wanted, rank)))
                continue;
            const char *key = !frame ? NULL : *frame->function ? frame->function : frame->file;
            struct alike_ranks *alike = map_at(&by_function, &key, NULL);
            alike->frame = alike->frame ?: frame;
            rank_list_add(&alike->ranks, rank, rank);
        }
    json_t *lines = json_array();
    for (size_t i = 0; i < by_function.count; i++) {
        struct alike_ranks *alike = map_value(&by_function, i);
        SCOPED char *doing = doing_text(alike->frame),
                    *line = format_text("%s: %s", format_ranks(&alike->ranks, NAMED_RANGES).text,
                                        doing);
        if (i < MOST_LINES)
            json_array_append_new(lines, json_text(line));
        ARRAY_FREE(&alike->ranks);
    }
    if (by_function.count > MOST_LINES)
        json_array_append_new(lines, json_sprintf("and others, in %zu more functions; see --ranks",
                                                  by_function.count - MOST_LINES));
    map_free(&by_function);
    return lines;
}
