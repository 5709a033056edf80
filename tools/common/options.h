/* A command line from a table, which also makes --help and --version. */
#pragma once

#include "report/sections.h"

#define VERSION_LINE "mpitrace " PACKAGE_VERSION " for " MPI_NAME

enum { EXIT_USAGE = 2 };

/* Stores an option's value in *target, or says in *error what it expected. */
typedef bool option_parser(const char *text, void *target, struct error *error);

option_parser option_flag;    /* bool; the option takes no argument */
option_parser option_text;    /* const char * */
option_parser option_count;   /* uint64_t, at most INT64_MAX */
option_parser option_integer; /* int64_t */
option_parser option_percent; /* double, as a fraction: "10" and "10%" give 0.1 */
option_parser option_time;    /* int64_t nanoseconds, as parse_time_ns */
option_parser option_ranks;   /* rank_list; repeated options add up */
option_parser option_choice;  /* struct choice */

struct choice {
    const char *const *names; /* ends with NULL */
    int index;                /* keeps its first value if the option is not given */
};

struct tool_option {
    const char *name;
    const char *argument; /* its name in the help; NULL if none, and "[=NAME]" if optional */
    option_parser *parse; /* given NULL if there is no argument */
    void *target;
    const char *help;
    char letter; /* of a short form, or 0 */
};

struct command {
    const char *name;                  /* "summary" */
    const char *operands;              /* "[FOLDER]" */
    const char *purpose;               /* the help's opening */
    const char *epilogue;              /* its ending, or NULL */
    const struct tool_option *options; /* ends with {0} */
    int min_operands, max_operands;
    bool options_come_first; /* what follows the first operand is left alone */
    bool is_parallel;        /* under a launcher, parse_options joins the other workers */
};

/* Returns the operands, which end with NULL. Exits after --help, --version or a usage error. */
char **parse_options(const struct command *command, int argc, char **argv);
/* Prints the reason and where to find help, and exits with EXIT_USAGE. */
_Noreturn void usage_error(const struct command *command, const char *format, ...) PRINTF_LIKE(2);

/* Rows of an option table that fill in a struct report_form. */
// clang-format off
#define FORM_OPTIONS(form, top_help, json_help, csv_help)                                          \
    {"top", "N", option_count, &(form)->top, top_help, 'n'},                                       \
    {"json", NULL, option_flag, &(form)->json, json_help, 0},                                      \
    {"csv", NULL, option_flag, &(form)->csv, csv_help, 0}
// clang-format on

/* A usage error if both --json and --csv were given. */
void require_one_format(const struct command *command, const struct report_form *form);
