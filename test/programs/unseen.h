/* UNSEEN(Send) is MPI's own PMPI_Send, found in a way that the tracer cannot notice. */
#pragma once

#include <dlfcn.h>

#define LIBC_DLSYM ((__typeof__(&dlsym))dlsym(dlopen(NULL, RTLD_LAZY), "dlsym"))
#define UNSEEN(name) ((__typeof__(&MPI_##name))LIBC_DLSYM(dlopen(NULL, RTLD_LAZY), "PMPI_" #name))
