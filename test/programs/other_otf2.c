/* Stands in for an OTF2 whose format differs from the one that we know: its sizes are in bits. */
#include <dlfcn.h>
#include <stdint.h>

#define IN_BITS(name)                                                                              \
    int name(void *writer, void *attributes, uint64_t time, uint32_t peer, uint32_t comm,          \
             uint32_t tag, uint64_t bytes)                                                         \
    {                                                                                              \
        __typeof__(name) *real = (__typeof__(name) *)dlsym(RTLD_NEXT, #name);                      \
        return real(writer, attributes, time, peer, comm, tag, 8 * bytes);                         \
    }

IN_BITS(OTF2_EvtWriter_MpiSend)
IN_BITS(OTF2_EvtWriter_MpiRecv)
