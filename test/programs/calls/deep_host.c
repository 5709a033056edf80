// Runs a plug-in's main with RTLD_DEEPBIND. Further arguments: "init" to start MPI here, and
// "close".
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <string.h>

int main(int argc, char **argv)
{
    int starts = argc > 2 && !strcmp(argv[2], "init");
    if (starts)
        MPI_Init(NULL, NULL);
    void *plug_in = dlopen(argv[1], RTLD_LAZY | RTLD_DEEPBIND);
    int result = ((int (*)(void))dlsym(plug_in, "main"))();
    if (!strcmp(argv[argc - 1], "close"))
        dlclose(plug_in);
    return starts ? MPI_Finalize() : result;
}
