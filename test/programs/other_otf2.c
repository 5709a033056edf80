/* Stands in for an OTF2 whose format differs from the one that we know: its sizes are in bits, for
 * tags from LEAST_TAG on. It says how many ends of messages it wrote. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>

#ifndef LEAST_TAG
#define LEAST_TAG 0
#endif

static long ends;

#define IN_BITS(name)                                                                              \
    int name(void *writer, void *attributes, uint64_t time, uint32_t peer, uint32_t comm,          \
             uint32_t tag, uint64_t bytes)                                                         \
    {                                                                                              \
        __typeof__(name) *real = (__typeof__(name) *)dlsym(RTLD_NEXT, #name);                      \
        ends++;                                                                                    \
        return real(writer, attributes, time, peer, comm, tag,                                     \
                    tag >= LEAST_TAG ? 8 * bytes : bytes);                                         \
    }

IN_BITS(OTF2_EvtWriter_MpiSend)
IN_BITS(OTF2_EvtWriter_MpiRecv)

__attribute__((destructor)) static void tell(void)
{
    if (ends)
        printf("OTF2 wrote %ld ends\n", ends);
}
