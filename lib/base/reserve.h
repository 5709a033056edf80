/* Memory for the time when malloc has no more. It never goes through malloc, so the program cannot
 * take it. The build turns each `free` into reserve_or_heap_free. Thread-safe. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* For a process that must not end. `on_shortage` is called in any thread and under any lock. It
 * must not allocate, and must see to it that little more is asked for. */
void reserve_start(void (*on_shortage)(void));
/* Makes sure that a table of this size can still double, or else reports a shortage. */
void reserve_cover(size_t table_bytes);

void reserve_report_shortage(void);
/* Reports a shortage, and returns zeroed memory. NULL if there is no reserve, or too little. */
void *reserve_take(size_t size);
/* If the heap is full, returns a part of what is left to the system. MPI may end the job if it
 * has no memory for a call that the tracer makes. */
void reserve_share(void);

bool reserve_holds(const void *memory);
/* At least what was asked for. */
size_t reserve_size_of(const void *memory);
void reserve_or_heap_free(void *memory);
