// Nine steps of two calls, in a member function.
#define OMPI_SKIP_MPICXX
#include <mpi.h>

namespace model
{
struct Grid {
    int sum = 0;
    void advance();
};

void Grid::advance()
{
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}
} // namespace model

int main()
{
    model::Grid grid;
    MPI_Init(nullptr, nullptr);
    for (int step = 0; step < 9; step++)
        grid.advance();
    MPI_Finalize();
}
