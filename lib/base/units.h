/* Numbers for people: three significant digits in a unit that suits them. */
#pragma once

#include "base/rank_list.h"

#include <stdint.h>

/* The least fraction that does not round to 0.0%. */
#define LEAST_PERCENT 0.0005

/* Not finite, and so a blank in a table, if the whole is 0. */
static inline double ratio(double part, double whole)
{
    return part / whole;
}

static inline double in_seconds(double ns)
{
    return ns / 1e9;
}

/* Returned by value, so that printf("%s", format_bytes(n).text) needs no buffer. */
struct figure {
    char text[40];
};

struct figure format_seconds(double seconds);       /* 2.10 us, 305 ms, 1204 s */
struct figure format_ns(int64_t ns);                /* the same */
struct figure format_bytes(double bytes);           /* 12 B, 1.50 KiB */
struct figure format_bandwidth(double bytes_per_s); /* 1.50 KiB/s */
struct figure format_count(int64_t count);          /* 8,448: always exact */
struct figure format_percent(double fraction);      /* 12.5%, <0.1% */

/* Has room for a dozen ranges. */
struct ranks_phrase {
    char text[320];
};

/* "rank 3", "ranks 0-15,64" or "no rank". Ranges past max_ranges become " and 12 more". */
struct ranks_phrase format_ranks(const rank_list *ranks, size_t max_ranges);

/* "" for 1, else "s". */
const char *plural(uint64_t count);

/* A list of them ends with {0}. */
struct unit_suffix {
    const char *name;
    uint64_t factor;
};

/* Reads a number from 0 up and one of the units, and gives their product and the unit's factor.
 * Not a long double: one x87 instruction can slow a thread's vector code for good. */
bool parse_amount(const char *text, const struct unit_suffix *units, double *amount,
                  uint64_t *factor);

/* "1.5", "1.5s", "20 ms", "3us", "7ns", "2min" or "1h"; a bare number is seconds, in any locale.
 * On failure *error gives the accepted forms without quoting the text. */
bool parse_time_ns(const char *text, int64_t *ns, struct error *error);
