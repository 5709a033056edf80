/* Divides a rank's share of the disk between its rings, spool and residue, and keeps back what the
 * archive will need. The caller holds the writer's lock. */
#pragma once

#include "journal/write/state.h"

/* For the next ring. */
uint64_t budget_segment_bytes(const struct journal_writer *writer);
/* For how many channels the residue may keep a count. */
size_t budget_channels(const struct journal_options *options);
/* How much memory the spool may take while the disk is behind. */
uint64_t budget_outbox_bytes(const struct journal_options *options);
/* How many bytes of samples the box may hold, and the log. */
uint64_t budget_box_bytes(const struct journal_options *options);
uint64_t budget_logged_sample_bytes(const struct journal_options *options);
/* How much of the disk to reserve ahead, for the rank's part of the node's state. */
uint64_t budget_reserve_bytes(const struct journal_writer *writer);
/* Why the spool must not grow by that much, or a note without text if it may. */
struct note budget_refusal(const struct journal_writer *writer, uint64_t more_bytes);
