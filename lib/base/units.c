#include "base/units.h"

#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#define BLANKS " \t"

/* The first unit is the smallest, and its whole numbers have no decimals. */
static struct figure scaled(double value, double step, const char *const *units)
{
    const char *const *unit = units;
    for (; unit[1] && fabs(value) >= step - 0.5; unit++)
        value /= step;
    int decimals = fabs(value) < 9.995 ? 2 : fabs(value) < 99.95 ? 1 : 0;
    if (unit == units && fabs(fabs(value) - (int64_t)(fabs(value) + 0.5)) < 0.005)
        decimals = 0;
    struct figure figure;
    snprintf(figure.text, sizeof figure.text, "%.*f %s", decimals, value, *unit);
    return figure;
}

struct figure format_seconds(double seconds)
{
    static const char *const units[] = {"ns", "us", "ms", "s", NULL};
    return seconds == 0 ? (struct figure){"0 s"} : scaled(seconds * 1e9, 1000, units);
}

struct figure format_ns(int64_t ns)
{
    return format_seconds(ns / 1e9);
}

struct figure format_bytes(double bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB", NULL};
    return scaled(bytes, 1024, units);
}

struct figure format_bandwidth(double bytes_per_s)
{
    struct figure figure;
    snprintf(figure.text, sizeof figure.text, "%.36s/s", format_bytes(bytes_per_s).text);
    return figure;
}

struct figure format_count(int64_t count)
{
    char digits[24];
    int size = sprintf(digits, "%" PRId64, count);
    struct figure figure = {0};
    char *next = figure.text;
    for (int i = 0; i < size; i++) {
        if (i > (count < 0) && (size - i) % 3 == 0)
            *next++ = ',';
        *next++ = digits[i];
    }
    return figure;
}

struct figure format_percent(double fraction)
{
    struct figure figure = {"<0.1%"};
    if (fraction <= 0 || fraction >= LEAST_PERCENT)
        snprintf(figure.text, sizeof figure.text, "%.1f%%", 100 * fraction);
    return figure;
}

struct ranks_phrase format_ranks(const rank_list *ranks, size_t max_ranges)
{
    struct ranks_phrase phrase = {"no rank"};
    SCOPED char *list = rank_list_format(ranks, max_ranges);
    if (ranks->count)
        snprintf(phrase.text, sizeof phrase.text, "rank%s %s", plural(rank_list_size(ranks)), list);
    return phrase;
}

const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

bool parse_amount(const char *text, const struct unit_suffix *units, double *amount,
                  uint64_t *factor)
{
    /* The traced program may have set a locale with a decimal comma. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    char *rest;
    double number = strtod_l(text, &rest, plain);
    freelocale(plain);
    bool has_number = rest > text && number >= 0;
    rest += strspn(rest, BLANKS);
    size_t size = strcspn(rest, BLANKS);
    if (!has_number || rest[size + strspn(rest + size, BLANKS)])
        return false;
    while (units->name &&
           (strlen(units->name) != size || strncasecmp(rest, units->name, size) != 0))
        units++;
    *factor = units->factor;
    *amount = number * units->factor;
    return units->name;
}

bool parse_time_ns(const char *text, int64_t *ns, struct error *error)
{
    static const struct unit_suffix units[] = {{"", 1000000000},
                                               {"s", 1000000000},
                                               {"sec", 1000000000},
                                               {"ms", 1000000},
                                               {"us", 1000},
                                               {"\u00b5s", 1000},
                                               {"\u03bcs", 1000},
                                               {"ns", 1},
                                               {"min", 60000000000},
                                               {"h", 3600000000000},
                                               {0}};
    double amount;
    if (!parse_amount(text, units, &amount, &(uint64_t){0}) || amount > 9e18)
        return fail(error,
                    "expected a time such as 1.5, 20ms or 3us (units: ns, us, ms, s, min, h)");
    *ns = (int64_t)(amount + 0.5);
    return true;
}
