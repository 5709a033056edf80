/* What the compiler is told about code that runs for every call. */
#pragma once

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* For a function that is quick only where some of its arguments are constants. A build for
 * debugging does not fold those away, and would take minutes over the copies. */
#if defined __OPTIMIZE__ && !defined __SANITIZE_ADDRESS__
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#else
#define ALWAYS_INLINE static inline
#endif
