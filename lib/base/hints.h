/* What the compiler is told about code that runs for every call. */
#pragma once

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* For a function that is quick only where some of its arguments are constants. */
#define ALWAYS_INLINE static inline __attribute__((always_inline))
