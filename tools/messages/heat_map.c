/* The matrix in shades of grey, which need no colour and survive a pipe. */
#include "base/units.h"
#include "tools/messages/traffic.h"

#include <math.h>

enum { MAX_CELLS = 32, CELLS_PER_LABEL = 4, CELL_COLUMNS = 2, LABEL_COLUMNS = 7 };

static const char *const shades[] = {" .", "\u2591\u2591", "\u2592\u2592", "\u2593\u2593",
                                     "\u2588\u2588"};
enum { DARKEST = COUNT_OF(shades) - 1 };

static void print_legend(double most, bool by_messages)
{
    printf("%*s%s none", LABEL_COLUMNS, "", shades[0]);
    for (int shade = 1; shade <= DARKEST; shade++) {
        double limit = most * shade / DARKEST;
        printf("  %s to %s", shades[shade],
               by_messages ? format_count((int64_t)limit).text : format_bytes(limit).text);
    }
    putchar('\n');
}

void print_heat_map(const struct traffic *traffic, bool by_messages)
{
    size_t rank_count = traffic->trace->ranks.count;
    size_t step = (rank_count + MAX_CELLS - 1) / MAX_CELLS, cells = (rank_count + step - 1) / step;
    struct volume sums[MAX_CELLS][MAX_CELLS] = {0};
    double most = 0;
    for (const struct edge *edge; (edge = gathering_first(traffic->rows));
         gathering_advance(traffic->rows)) {
        struct volume *sum = &sums[edge->from / step][edge->to / step];
        sum->messages += edge->volume.messages;
        sum->bytes += edge->volume.bytes;
        most = fmax(most, (double)(by_messages ? sum->messages : sum->bytes));
    }
    printf("\n%s from each row's rank to each column's", by_messages ? "Messages" : "Bytes");
    if (step > 1)
        printf(", in blocks of %zu ranks", step);
    printf("\n%*s", LABEL_COLUMNS, "");
    size_t label_step = rank_count <= 10 ? 1 : CELLS_PER_LABEL;
    for (size_t to = 0; to < cells; to += label_step)
        printf("%-*zu", to + label_step < cells ? (int)label_step * CELL_COLUMNS : 0, to * step);
    putchar('\n');
    for (size_t from = 0; from < cells; from++) {
        printf("%*zu ", LABEL_COLUMNS - 1, from * step);
        for (const struct volume *sum = sums[from]; sum < sums[from] + cells; sum++) {
            double value = (double)(by_messages ? sum->messages : sum->bytes);
            fputs(shades[value > 0 ? (int)ceil(DARKEST * value / most) : sum->messages > 0],
                  stdout);
        }
        putchar('\n');
    }
    print_legend(most, by_messages);
}
