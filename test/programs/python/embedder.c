/* A program with Python in it. Link it with Python's static library and -rdynamic. */
#include <mpi.h>
#include <stddef.h>

void Py_Initialize(void);
int PyRun_SimpleStringFlags(const char *script, void *flags);

static void meet(void)
{
    MPI_Barrier(MPI_COMM_SELF);
}

void exchange(void)
{
    meet();
}

static int run_script(void)
{
    return PyRun_SimpleStringFlags("import ctypes\n"
                                   "def step(): ctypes.CDLL(None).exchange()\n"
                                   "step()",
                                   NULL);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    Py_Initialize();
    int result = run_script();
    MPI_Finalize();
    return result;
}
