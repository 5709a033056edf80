/* The processes that share a command's work: those that a launcher started, or else this one and
 * those that it forks. All run the same code and talk in rounds. Only the first prints. When one
 * exits, the others do so at the end of their round. */
#pragma once

#include "base/error.h"
#include "exchange/exchange.h"

/* Joins the others over MPI if a launcher has started this very command several times. */
void workers_join(const char *command, char **arguments);
/* Unless it has joined others: makes this one of `count` workers, or of as many as it can. */
void workers_fork(uint32_t count);
/* All call it. The first goes on alone, and the others exit. */
void workers_dismiss(void);

uint32_t worker_count(void);
uint32_t worker_number(void);

static inline bool is_first_worker(void)
{
    return worker_number() == 0;
}

/* It must not send. Messages of different senders come in no fixed order. */
typedef void worker_receiver(void *context, uint32_t from, struct cursor *message);

/* All workers begin and end every round. Its messages have been received when it ends. */
void workers_begin_round(worker_receiver *receive, void *context);
/* Takes over the message. */
void workers_send(uint32_t to, struct buffer message);
/* Returns the union of all workers' flags, of which the highest two are not the caller's. */
uint32_t workers_end_round(uint32_t flags);

/* Each of these is called by all workers, and takes a few rounds. */

/* Gives all workers the reason of the first that has failed. Returns true if none has. */
bool workers_agree(struct error *error);
/* Replaces the others' bytes by the first worker's. */
void workers_share(void *bytes, size_t size);

/* One worker may call it at any time: all end, and the first says the reason. Only within a
 * worker_receiver does it return, and then that worker receives no more. */
void workers_abort(const struct error *error);

/* The first worker's progress stands for all. */
void workers_show_progress(const char *activity, uint64_t done, uint64_t total);

/* An exchange between `size` ranks, of which each worker has a block, perhaps an empty one. The
 * first has rank 0. */
struct exchange exchange_in_blocks(uint32_t size);
