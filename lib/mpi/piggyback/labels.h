/* Carries TRACE_PIGGYBACK's labels between ranks, and queues them by channel. Hold the order's
 * lock, except as labeld. */
#pragma once

#include "mpi/binding.h"

#include <mpt.h>

/* `peer` is a rank of MPI_COMM_WORLD. */
struct label_channel {
    uint64_t comm_name;
    int32_t peer, tag;
};

void labels_start(MPI_Comm tracer_comm);
void labels_stop(void);

void labels_send(struct label_channel channel, uint64_t site, int64_t value);
void labels_retract(struct label_channel channel);
/* Tells the peer to trust none of our labels. No more go to it. */
void labels_withdraw(int32_t peer);

/* The channel's oldest label. Call it once a message has matched there, so that the label is on its
 * way. The rank is -1 if there is none. */
MT_sender labels_take(struct label_channel channel);
/* Throws away some of the labels that have arrived. It needs no lock. */
void labels_discard(void);

/* No wait for another rank lasts longer than this. *since_ns is 0 at first. */
enum { PATIENCE_SECONDS = 2 };
bool labels_patience_lasts(int64_t *since_ns);

/* The object and address of a site that labels_take gave; false for any other number. */
bool labels_site(long long site, struct code_file *file, uint64_t *return_address);
