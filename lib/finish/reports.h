/* What every rank has to tell rank 0. A process bundles its ranks' reports with those from below it
 * in the tree, and passes the bundle up. A bundle that grows large goes straight to rank 0. So rank
 * 0 takes a message for each child and for each MiB, and no other rank holds more than about a MiB
 * from each child. */
#pragma once

#include "finish/state.h"

enum report_kind { REPORT_VERDICTS, REPORT_LOCATIONS, REPORT_SYNC_FAILURE, REPORT_PROFILE };

/* Takes over the report. The phase must receive with receive_reports, and the report is sure to
 * have arrived only after a phase of pass_reports_up. */
void report_to_rank_zero(struct finishing_rank *rank, enum report_kind kind, struct buffer report);
void pass_reports_up(struct finishing_rank *rank);
void receive_reports(struct finishing_rank *rank, uint32_t from, struct cursor *bundle);
