/* The steps' times as a bar chart. A column stands for several steps if there are many. */
#include "base/units.h"
#include "tools/steps/results.h"

#include <sys/param.h>

enum { PLOT_COLUMNS = 64, PLOT_ROWS = 8, LABEL_WIDTH = 9, SCALE_PER_MEDIAN = 4 };

struct bar {
    int64_t median_ns, longest_ns;
};

static struct bar bar_of(struct step_range range)
{
    struct bar bar = {step_quantile_ns(range, 0.5), 0};
    for (size_t i = range.first; i < range.end; i++)
        RAISE(bar.longest_ns, step_ns(step_at(range.list, i)));
    return bar;
}

static char mark_of(struct bar bar, int row, int64_t top_ns)
{
    double middle_ns = (row - 0.5) * (double)top_ns / PLOT_ROWS;
    return row == PLOT_ROWS && bar.longest_ns > top_ns ? '^'
           : (double)bar.median_ns >= middle_ns        ? '#'
           : (double)bar.longest_ns >= middle_ns       ? ':'
                                                       : ' ';
}

void print_plot(const struct step_results *results)
{
    const step_list *list = &results->steps->list;
    size_t per_bar = howmany(list->count, PLOT_COLUMNS), count = howmany(list->count, per_bar);
    struct bar bars[PLOT_COLUMNS];
    int64_t longest_ns = 0;
    for (size_t i = 0; i < count; i++) {
        bars[i] =
            bar_of((struct step_range){list, i * per_bar, MIN((i + 1) * per_bar, list->count), 1});
        RAISE(longest_ns, bars[i].longest_ns);
    }
    /* A few very slow steps would flatten all others. */
    int64_t top_ns = MAX(SCALE_PER_MEDIAN * results->report->usual_ns,
                         step_quantile_ns(all_steps(results), 0.9));
    LOWER(top_ns, longest_ns);
    if (!top_ns)
        return;
    putchar('\n');
    for (int row = PLOT_ROWS; row; row--) {
        char line[PLOT_COLUMNS];
        int length = 0;
        for (size_t i = 0; i < count; i++)
            if ((line[i] = mark_of(bars[i], row, top_ns)) != ' ')
                length = (int)i + 1;
        printf("%*s |%.*s\n", LABEL_WIDTH,
               row % (PLOT_ROWS / 2) ? "" : format_ns(top_ns * row / PLOT_ROWS).text, length, line);
    }
    printf("%*s  ", LABEL_WIDTH, "step");
    int used = printf("%s ", format_count(step_at(list, 0)->number).text);
    printf("%*s\n", MAX((int)count - used, 0),
           format_count(step_at(list, list->count - 1)->number).text);
    if (per_bar > 1)
        printf("%*s  %s steps a column: # their median, : the longest%s\n", LABEL_WIDTH, "",
               format_count(per_bar).text, top_ns < longest_ns ? ", ^ off the scale" : "");
}
