#include "mpi/shape.h"

static void ask_grid(MPI_Comm comm, struct shape *shape)
{
    int dimensions, neighbours[2];
    PMPI_Cartdim_get(comm, &dimensions);
    shape->sources = shape->destinations = 2 * dimensions;
    for (int dimension = 0; dimension < dimensions; dimension++) {
        PMPI_Cart_shift(comm, dimension, 1, &neighbours[0], &neighbours[1]);
        for (int side = 0; side < 2; side++)
            if (neighbours[side] == MPI_PROC_NULL)
                *ARRAY_PUSH(&shape->absent) = 2 * dimension + side;
    }
}

static void ask_neighbours(MPI_Comm comm, struct shape *shape)
{
    int topology, weighted;
    PMPI_Topo_test(comm, &topology);
    if (topology == MPI_CART) {
        ask_grid(comm, shape);
    } else if (topology == MPI_GRAPH) {
        PMPI_Graph_neighbors_count(comm, shape->rank, &shape->sources);
        shape->destinations = shape->sources;
    } else if (topology == MPI_DIST_GRAPH) {
        PMPI_Dist_graph_neighbors_count(comm, &shape->sources, &shape->destinations, &weighted);
    }
}

struct shape asked_shape(MPI_Comm comm, bool with_neighbours)
{
    struct shape shape = {0};
    int inter;
    PMPI_Comm_test_inter(comm, &inter);
    PMPI_Comm_rank(comm, &shape.rank);
    PMPI_Comm_size(comm, &shape.size);
    shape.inter = inter;
    shape.peers = shape.size;
    if (inter)
        PMPI_Comm_remote_size(comm, &shape.peers);
    else if (with_neighbours)
        ask_neighbours(comm, &shape);
    return shape;
}

struct shape shape_copy(const struct shape *shape, bool with_neighbours)
{
    struct shape copy = *shape;
    memset(&copy.absent, 0, sizeof copy.absent);
    for (size_t i = 0; with_neighbours && i < shape->absent.count; i++)
        *ARRAY_PUSH(&copy.absent) = shape->absent.items[i];
    return copy;
}

void shape_free(struct shape *shape)
{
    ARRAY_FREE(&shape->absent);
}
