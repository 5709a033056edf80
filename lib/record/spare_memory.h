/* Memory for the length of one call. Each thread keeps it for its next call, because malloc hands
 * large blocks back to the kernel, and a poll would pay for fresh pages every time. */
#pragma once

#include <stddef.h>

enum spare_use { SPARE_REQUESTS, SPARE_STATUSES, SPARE_USES };

/* Not zeroed. NULL if there is no memory. */
void *spare_take(enum spare_use use, size_t size);
void spare_give_back(enum spare_use use, void *memory);
