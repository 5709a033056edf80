#include "finish/reports.h"

#include "finish/otf2/archive.h"
#include "finish/publishing/publication.h"
#include "finish/survey/kept_steps.h"

enum { LARGE_BUNDLE_BYTES = 1 << 20 };

static void (*const receivers[])(struct finishing_rank *rank_zero, uint32_t from,
                                 struct cursor *report) = {
    [REPORT_VERDICTS] = receive_verdicts,
    [REPORT_LOCATIONS] = receive_locations,
    [REPORT_SYNC_FAILURE] = receive_sync_failure,
    [REPORT_PROFILE] = receive_profile};

static void take_report(struct finishing_job *job, enum report_kind kind, uint32_t from,
                        struct cursor report)
{
    if (has_rank_zero(job)) {
        receivers[kind](&job->ranks[0], from, &report);
        return;
    }
    buffer_put_number(&job->reports, kind);
    buffer_put_number(&job->reports, from);
    buffer_put_bytes(&job->reports, report.next, report.left);
}

/* More reports may arrive during the send. */
static void send_bundle(struct finishing_rank *rank, uint32_t parent)
{
    struct buffer bundle = rank->job->reports;
    rank->job->reports = (struct buffer){0};
    rank_send(rank, bundle.size >= LARGE_BUNDLE_BYTES ? 0 : parent, bundle);
}

void report_to_rank_zero(struct finishing_rank *rank, enum report_kind kind, struct buffer report)
{
    take_report(rank->job, kind, rank->rank, cursor_over(&report));
    buffer_free(&report);
    if (rank->job->reports.size >= LARGE_BUNDLE_BYTES)
        send_bundle(rank, 0);
}

void pass_reports_up(struct finishing_rank *rank)
{
    const struct rounds *rounds = &rank->job->rounds;
    uint32_t parent = rounds_parent(rounds, rank->rank);
    if (parent < rounds->exchange->first_rank && rank->job->reports.size)
        send_bundle(rank, parent);
}

void receive_reports(struct finishing_rank *rank, uint32_t from, struct cursor *bundle)
{
    (void)from;
    while (bundle->left) {
        enum report_kind kind = cursor_number(bundle);
        uint32_t reporter = cursor_number(bundle);
        take_report(rank->job, kind, reporter, cursor_bytes(bundle));
    }
}
