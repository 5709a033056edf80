/* Memory that a rank shares with its keeper.
 *
 * It is System V memory that is marked for removal at once. So it needs no descriptor and no room
 * in any folder, and it goes with the last process that has it attached. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

enum { NO_AREA = -1 };

struct shared_area {
    void *memory; /* NULL if there is none, with the cause in errno */
    size_t size;
    int id; /* NO_AREA if the memory is private */
};

/* Zeroed. Pages cost nothing until they are touched. */
struct shared_area area_create(size_t size);
struct shared_area area_create_private(size_t size);
/* Whether even untouched pages count against a limit: ulimit -v, a low kernel.shmall, or a kernel
 * that does not overcommit. */
bool area_size_counts(void);
/* Only if that process made it. */
struct shared_area area_attach(int id, pid_t creator);
bool area_exists(int id, pid_t creator);
void area_detach(struct shared_area *area);

/* These two change a shared counter, and wake all who wait for that. */
void counter_raise(uint32_t *counter);
void counter_set(uint32_t *counter, uint32_t value);
/* Returns when the counter is no longer `seen`, after the time, or earlier. */
void counter_wait(uint32_t *counter, uint32_t seen, int64_t limit_ns);
