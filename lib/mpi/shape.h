/* How many blocks a collective on a communicator has, as MPI tells it. */
#pragma once

#include "mpi/binding.h"

struct shape {
    int rank, size;
    int peers; /* the size of the group that its data goes to */
    bool inter;

    /* Of its topology, if that was asked for. */
    int sources, destinations;
    ARRAY(int) absent; /* at the edge of a grid, the neighbours that are MPI_PROC_NULL */
};

/* Only for a communicator that MPI has accepted. Without neighbours there is nothing to free. */
struct shape asked_shape(MPI_Comm comm, bool with_neighbours);
struct shape shape_copy(const struct shape *shape, bool with_neighbours);
void shape_free(struct shape *shape);
