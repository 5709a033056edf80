/* Three phases that reach MPI only through PETSc. The last rank is slow in chemistry().
 *
 *     mpicc -g -O2 petsc_phases.c -o petsc_phases $(pkg-config --cflags --libs PETSc)
 *     mpirun -np 2 mpitrace run ./petsc_phases
 */
#include <petscksp.h>

enum { CELLS = 200, STEPS = 20 };

static PetscErrorCode transport(Mat matrix, Vec state, Vec flux)
{
    PetscCall(MatMult(matrix, state, flux));
    return VecAXPY(state, -0.1, flux);
}

static PetscErrorCode chemistry(Vec state, PetscBool is_slow)
{
    PetscReal norm;
    PetscCall(PetscSleep(is_slow ? 0.045 : 0.005));
    PetscCall(VecNorm(state, NORM_2, &norm));
    return VecScale(state, 1 / norm);
}

static PetscErrorCode pressure(KSP solver, Vec state, Vec field)
{
    PetscCall(KSPSolve(solver, state, field));
    return VecAXPY(state, 0.01, field);
}

static PetscErrorCode make_matrix(Mat *matrix)
{
    PetscInt first, end;
    PetscCall(MatCreateAIJ(PETSC_COMM_WORLD, PETSC_DECIDE, PETSC_DECIDE, CELLS, CELLS, 3, NULL, 2,
                           NULL, matrix));
    PetscCall(MatGetOwnershipRange(*matrix, &first, &end));
    for (PetscInt row = first; row < end; row++) {
        PetscInt columns[] = {row - 1, row, row + 1 < CELLS ? row + 1 : -1};
        PetscScalar values[] = {-1, 3, -1};
        PetscCall(MatSetValues(*matrix, 1, &row, 3, columns, values, INSERT_VALUES));
    }
    PetscCall(MatAssemblyBegin(*matrix, MAT_FINAL_ASSEMBLY));
    return MatAssemblyEnd(*matrix, MAT_FINAL_ASSEMBLY);
}

int main(int argc, char **argv)
{
    Mat matrix;
    Vec state, scratch;
    KSP solver;
    int rank, ranks;
    PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
    MPI_Comm_rank(PETSC_COMM_WORLD, &rank);
    MPI_Comm_size(PETSC_COMM_WORLD, &ranks);
    PetscCall(make_matrix(&matrix));
    PetscCall(MatCreateVecs(matrix, &state, &scratch));
    PetscCall(VecSet(state, 1));
    PetscCall(KSPCreate(PETSC_COMM_WORLD, &solver));
    PetscCall(KSPSetOperators(solver, matrix, matrix));
    for (int step = 0; step < STEPS; step++) {
        PetscCall(transport(matrix, state, scratch));
        PetscCall(chemistry(state, rank == ranks - 1 ? PETSC_TRUE : PETSC_FALSE));
        PetscCall(pressure(solver, state, scratch));
    }
    PetscCall(KSPDestroy(&solver));
    PetscCall(VecDestroy(&state));
    PetscCall(VecDestroy(&scratch));
    PetscCall(MatDestroy(&matrix));
    return PetscFinalize();
}
