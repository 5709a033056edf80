/* mpitrace-symbols: the command line. */
#include "sites/protocol.h"
#include "symbols/line_code.h"
#include "symbols/server.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#define EXIT_USAGE 2

static const char usage[] =
    "usage: mpitrace-symbols FILE [ADDRESS | SOURCE:LINE]...\n"
    "Prints the function, source file and line of the call that returns to each hexadecimal\n"
    "ADDRESS of a program or library, or the address ranges of a source line.\n"
    "With FILE alone, these are read from standard input, one on each line.\n";

static bool parse_number(const char *text, int base, uint64_t *number)
{
    char *end;
    errno = 0;
    *number = strtoull(text, &end, base);
    return isxdigit((unsigned char)*text) && !*end && !errno;
}

/* Names come from the file, and must neither split a row nor steer the terminal. */
static void print_column(const char *text)
{
    putchar('\t');
    for (; *text; text++)
        putchar(iscntrl((unsigned char)*text) ? '?' : *text);
}

static void print_frames(struct object *object, uint64_t address)
{
    struct frames frames = {0};
    object_add_frames(object, address, &frames);
    ARRAY_EACH (frame, &frames.list) {
        printf("0x%" PRIx64, address);
        print_column(frame->function);
        print_column(frame->file);
        if (frame->line)
            printf(":%" PRIu32, frame->line);
        if (frame->last_line)
            printf("-%" PRIu32, frame->last_line);
        putchar('\n');
    }
    ARRAY_FREE(&frames.list);
}

static void print_line_code(struct object *object, const char *source, uint32_t line,
                            struct error *error)
{
    struct code_ranges ranges = find_line_code(object, source, line);
    ARRAY_EACH (range, &ranges.list) {
        printf("0x%" PRIx64 "\t0x%" PRIx64, range->begin, range->end);
        print_column(source);
        printf(":%" PRIu32 "\n", line);
    }
    if (!ranges.list.count)
        fail(error, "%s has no code for %s:%" PRIu32 "%s", object->path, source, line,
             object->units ? "" : "; compile it with -g");
    ARRAY_FREE(&ranges.list);
}

static void look_up(struct object *object, char *query, struct error *error)
{
    char *colon = strrchr(query, ':');
    uint64_t number;
    if (!colon && parse_number(query, 16, &number)) {
        print_frames(object, number);
    } else if (colon && parse_number(colon + 1, 10, &number) && number <= UINT32_MAX) {
        *colon = '\0';
        print_line_code(object, query, number, error);
    } else {
        fail(error, "\"%s\" is neither a hexadecimal address nor SOURCE:LINE", query);
    }
}

static void look_up_input(struct object *object, struct error *error)
{
    char *line = NULL;
    size_t capacity = 0;
    for (ssize_t size; (size = getline(&line, &capacity, stdin)) > 0;) {
        while (size && isspace((unsigned char)line[size - 1]))
            line[--size] = '\0';
        if (size)
            look_up(object, line + strspn(line, " \t"), error);
    }
    if (ferror(stdin))
        fail(error, "cannot read standard input: %m");
    free(line);
}

static void look_up_all(const char *path, char **queries, struct error *error)
{
    struct object object;
    object_open(&object, path, NULL);
    if (object.program && !*queries)
        look_up_input(&object, error);
    for (; object.program && *queries; queries++)
        look_up(&object, *queries, error);
    if (failed(&object.error))
        *error = object.error;
    object_close(&object);
}

/* With -gsplit-dwarf, every unit that is asked about holds a file open. */
static void allow_many_files(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

int main(int argc, char **argv)
{
    static const struct option options[] = {{"help", no_argument, NULL, 'h'},
                                            {"version", no_argument, NULL, 'V'},
                                            {SERVE_OPTION, no_argument, NULL, 's'},
                                            {0}};
    struct error error = {0};
    allow_many_files();
    int option = getopt_long(argc, argv, "h", options, NULL);
    if (option == 'h') {
        fputs(usage, stdout);
    } else if (option == 'V') {
        puts("mpitrace-symbols " PACKAGE_VERSION);
    } else if (option == 's') {
        serve(STDIN_FILENO, &error);
    } else if (option == -1 && optind < argc) {
        look_up_all(argv[optind], argv + optind + 1, &error);
    } else {
        fputs(usage, stderr);
        return EXIT_USAGE;
    }
    if (fflush(stdout) != 0 || ferror(stdout))
        fail(&error, "cannot write to standard output: %m");
    if (failed(&error))
        say("%s", error.text);
    return failed(&error);
}
