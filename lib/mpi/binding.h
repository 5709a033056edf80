/* Reads the arguments that reach a hook as its language passed them. */
#pragma once

#include "record/recorder.h"

#include <mpi.h>

enum binding { BINDING_C, BINDING_F, BINDING_F08, BINDING_F08_DESCRIPTORS };

/* The standard ABI of MPI 5 covers only C, and converts handles under other names. */
#ifdef MPI_ABI_VERSION
typedef int MPI_Fint;
#define HANDLE_FROM_INT(Kind) MPI_##Kind##_fromint
#define HANDLE_TO_INT(Kind) MPI_##Kind##_toint
#else
#define HANDLE_FROM_INT(Kind) MPI_##Kind##_f2c
#define HANDLE_TO_INT(Kind) MPI_##Kind##_c2f
#endif

static_assert(sizeof(MPI_Fint) == sizeof(int), "Fortran's integers are read as ints");

#if defined HAVE_STATUS_UCOUNT || defined HAVE_STATUS_COUNT_LO
#define KNOWN_STATUS_LAYOUT 1
#endif

/* Some of these are macros, and only some MPIs have a PMPI_ form of them. None is ever wrapped. */
#define FROM_FORTRAN(Kind, address) HANDLE_FROM_INT(Kind)(*(const MPI_Fint *)(address))

enum { HANDLES_ARE_POINTERS = sizeof(MPI_Comm) > sizeof(MPI_Fint) };

/* Filled when the first Fortran entry point is looked up. */
struct fortran_sentinels {
    const void *in_place[2], *status_ignore[2], *statuses_ignore[2]; /* mpif.h's, then mpi_f08's */
    int (*f08_index_base)(void);
};

extern INTERNAL struct fortran_sentinels fortran_sentinels;

static inline bool fortran_is_in_use(void)
{
    return fortran_sentinels.f08_index_base;
}

static inline bool is_in_place(enum binding binding, const void *buffer)
{
    if (binding == BINDING_C)
        return buffer == MPI_IN_PLACE;
    if (binding == BINDING_F08_DESCRIPTORS)
        buffer = *(const void *const *)buffer;
    return buffer && buffer == fortran_sentinels.in_place[binding != BINDING_F];
}

static inline bool is_ignored_status(enum binding binding, const void *status)
{
    if (binding == BINDING_C)
        return status == MPI_STATUS_IGNORE || status == MPI_STATUSES_IGNORE;
    return status == fortran_sentinels.status_ignore[binding != BINDING_F] ||
           status == fortran_sentinels.statuses_ignore[binding != BINDING_F];
}

/* The number that Waitany and its kin give the first request. */
static inline int index_base(enum binding binding)
{
    return binding == BINDING_C ? 0 : binding == BINDING_F ? 1 : fortran_sentinels.f08_index_base();
}

static inline const void *request_variable(enum binding binding, const void *requests, int index)
{
    return (const char *)requests +
           index * (binding == BINDING_C ? sizeof(MPI_Request) : sizeof(MPI_Fint));
}

static inline MPI_Request request_in(enum binding binding, const void *variable)
{
    return binding == BINDING_C ? *(const MPI_Request *)variable : FROM_FORTRAN(Request, variable);
}

static inline MPI_Message message_in(enum binding binding, const void *variable)
{
    return binding == BINDING_C ? *(const MPI_Message *)variable : FROM_FORTRAN(Message, variable);
}

static inline MPI_Datatype type_at(enum binding binding, const void *types, int index)
{
    return binding == BINDING_C ? ((const MPI_Datatype *)types)[index]
                                : FROM_FORTRAN(Type, (const MPI_Fint *)types + index);
}

struct text {
    const char *bytes;
    size_t size;
};

static inline struct text c_text(const char *text)
{
    return (struct text){text, strlen(text)};
}

/* What a status says. */
struct outcome {
    int source, tag, error;
    bool cancelled;
    uint64_t bytes;
};

/* Field by field, since Fortran's is aligned only as an integer is, and since one wide load would
 * wait for MPI's narrow stores. */
#define STATUS_FIELD(name)                                                                         \
    (*(__typeof__(((MPI_Status *)0)->name) *)memcpy(&(__typeof__(((MPI_Status *)0)->name)){0},     \
                                                    status + offsetof(MPI_Status, name),           \
                                                    sizeof((MPI_Status *)0)->name))

/* In Open MPI and MPICH a Fortran status has the bytes of a C one. Reading the size from it is
 * faster than asking, and needs no datatype, which the program may have freed by now. */
static inline struct outcome outcome_at(const void *statuses, int index)
{
    const char *status = (const char *)statuses + index * sizeof(MPI_Status);
    struct outcome outcome = {STATUS_FIELD(MPI_SOURCE), STATUS_FIELD(MPI_TAG),
                              STATUS_FIELD(MPI_ERROR), false, 0};
#if defined HAVE_STATUS_UCOUNT
    outcome.bytes = STATUS_FIELD(_ucount);
    outcome.cancelled = STATUS_FIELD(_cancelled);
#elif defined HAVE_STATUS_COUNT_LO
    unsigned high = STATUS_FIELD(count_hi_and_cancelled);
    outcome.bytes = (uint64_t)(high >> 1) << 32 | (unsigned)STATUS_FIELD(count_lo);
    outcome.cancelled = high & 1;
#else
    MPI_Count bytes;
    int cancelled;
    PMPI_Get_elements_x((const MPI_Status *)status, MPI_BYTE, &bytes);
    PMPI_Test_cancelled((const MPI_Status *)status, &cancelled);
    outcome.bytes = bytes;
    outcome.cancelled = cancelled;
#endif
    return outcome;
}
