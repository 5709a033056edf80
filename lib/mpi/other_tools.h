/* Shares MPI's profiling interface with other tools, and with wrappers of the program's own.
 *
 * The loader gives a call to the first object that defines its name:
 *
 *     a tool after us:   program -> our MPI_Send -> its MPI_Send -> PMPI_Send
 *     a tool before us:  program -> its MPI_Send -> our MPI_Send -> PMPI_Send
 *
 * In the first case our wrapper forwards to the tool's. In the second, the tool's references to
 * PMPI_Send are redirected when the library is loaded. */
#pragma once

#include "record/elf_image.h"
#include "record/recorder.h"

/* What each C wrapper forwards to, by the function's number. */
extern INTERNAL void (*c_entries[])(void);

/* Before MPI_Init. */
void forward_to_later_tools(void);
/* The wrapper of a later tool that stands in front of this profiling entry, or else the entry. */
void *later_wrapper_or(void *entry, const char *entry_name);

/* True of MPI itself, and of tools such as Darshan that define both names. */
bool has_profiling_entry(const struct dl_phdr_info *image, const char *name);

bool is_part_of_mpi(const struct dl_phdr_info *image);
/* Whether a reference to PMPI is taken care of: it has been led to the shared library, or after a
 * static link is one of c_entries. */
bool is_forwarding_slot(const struct dl_phdr_info *tracer, void **slot);

/* The object that holds the tracer. NULL if the process has several. */
const struct dl_phdr_info *sole_tracer(const struct images *images);
/* The same, but NULL after a static link. */
const struct dl_phdr_info *sole_shared_tracer(const struct images *images);
/* Our wrapper, if the function at that address is what PMPI calls the name; otherwise NULL. */
void *wrapper_bypassed_by(const struct images *images, const char *name, const void *function);
