/* TRACE_PIGGYBACK: ahead of each send goes a label on the tracer's own communicator, so the
 * program's messages stay as they are. Notes and messages keep the same order on their channel, and
 * every receive takes its label whether or not the program asks, so only labels in flight are held.
 *
 * The hooks are called only while order.piggyback is set. */
#pragma once

#include "mpi/requests.h"

/* Both are collective over the tracer's communicator. */
void piggyback_start(MPI_Comm tracer_comm);
void piggyback_stop(void);
/* Ahead of each post, with the order's lock, if threads may call MPI. Once a second thread has come
 * by, this rank knows no senders and is unknown to its receivers. */
void piggyback_check_thread(void);

void piggyback_send(const struct comm *comm, struct envelope envelope, uintptr_t return_address);
/* The send that was just announced has failed. */
void piggyback_retract(const struct comm *comm, struct envelope envelope);
/* An earlier send to that rank was cancelled, so its labels no longer line up. */
void piggyback_withdraw(int32_t peer);

/* `handle` is MPI_REQUEST_NULL if MPI cannot be asked what the receive has matched. */
void piggyback_expect(struct request *receive, MPI_Request handle);
/* `envelope` is NULL if the channel is unknown. `index` is -1 if the program cannot ask. */
void piggyback_completed(struct request *receive, int index, bool cancelled,
                         const struct envelope *envelope);
/* At the end of a call that may have completed receives. */
void piggyback_answer(void);
/* All three, for a blocking receive. */
void piggyback_received(struct comm *comm, struct envelope envelope);
