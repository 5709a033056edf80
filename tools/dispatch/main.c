/* mpitrace: runs the program mpitrace-COMMAND that is installed beside it. */
#include "base/installation.h"
#include "base/memory.h"
#include "tools/common/options.h"
#include "tools/common/output.h"

#include <string.h>
#include <unistd.h>

static const struct {
    const char *name, *purpose;
} commands[] = {
    {"run", "trace an unmodified program: mpirun -np 16 mpitrace run ./app"},
    {"summary", "the job at a glance: time in MPI, functions, call sites, sizes"},
    {"waits", "who waited for whom and at which line, and the critical path"},
    {"steps", "the run step by step: drift, the slow steps and their causes"},
    {"messages", "messages from line to line, and the rank-to-rank matrix"},
    {"view", "write one HTML file with the timeline and the source"},
    {"export", "write the trace for Perfetto, as CSV, or for a flame graph"},
    {"diff", "what changed between two runs or more"},
    {"status", "where each rank of a running or dead job is, and whom it waits for"},
    {"recover", "make the archive and profiles from what a crashed job left"},
    {"symbols", "the source lines of addresses in a program"},
};

static void print_help(FILE *out)
{
    fputs(
        "usage: mpitrace COMMAND [OPTION]... [FOLDER]\n\nA selective MPI tracer. The commands:\n\n",
        out);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(out, "  %-9s %s\n", commands[i].name, commands[i].purpose);
    fputs("\nFOLDER is a run folder, by default ./mpitrace-latest.\n"
          "See also: mpitrace COMMAND --help, mpitrace --version, man mpitrace\n",
          out);
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_help(stderr);
        return EXIT_USAGE;
    }
    if (!strcmp(argv[1], "help") && argc > 2) {
        argv[1] = argv[2];
        argv[2] = "--help";
    }
    if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
        print_help(stdout);
        return close_stdout();
    }
    if (!strcmp(argv[1], "--version") || !strcmp(argv[1], "-V")) {
        puts(VERSION_LINE);
        return close_stdout();
    }
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(argv[1], commands[i].name) != 0)
            continue;
        SCOPED char *name = format_text("mpitrace-%s", argv[1]);
        argv[1] = installed_program(name);
        execv(argv[1], argv + 1);
        say("cannot run %s: %m", argv[1]);
        return EXIT_FAILURE;
    }
    say("there is no command \"%s\"; mpitrace --help lists them", argv[1]);
    return EXIT_USAGE;
}
