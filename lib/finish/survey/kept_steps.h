/* With TRACE_SLOW_STEPS, the ranks agree on the steps that the archive keeps before they survey
 * their journals. journal/format/slow_steps.h has the scheme. */
#pragma once

#include "finish/survey/survey.h"

/* In their order. The last four set rank->kept_steps. */
void send_verdicts(struct finishing_rank *rank, const struct journal *journal);
void receive_verdicts(struct finishing_rank *rank, uint32_t from, struct cursor *message);
void choose_steps(struct finishing_rank *rank);
void pass_kept_steps_down(struct finishing_rank *rank);
void receive_kept_steps(struct finishing_rank *rank, uint32_t from, struct cursor *message);
void keep_set_up_if_alone(struct finishing_rank *rank);

/* Of a journal that has kept_steps: tells which of them it lacks. */
void note_missing_steps(const struct journal *journal, struct notes *notes);

void step_ballot_free(struct step_ballot *ballot);
