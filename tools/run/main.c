/* mpitrace run: checks the settings, and becomes the program with the library preloaded. */
#include "base/installation.h"
#include "hpct/text_files.h"
#include "run/launcher.h"
#include "run/witness.h"
#include "settings/settings.h"
#include "tools/common/options.h"

#include <errno.h>
#include <unistd.h>

/* As in a shell. */
enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

static bool set_variable(const char *text, void *setting, struct error *error)
{
    return setenv(((const struct setting *)setting)->name, text ? text : "yes", 1) == 0 ||
           fail(error, "%m");
}

static struct tool_option *options_for_settings(void)
{
    ARRAY(struct tool_option) options = {0};
    for (const struct setting *setting = setting_table; setting->name; setting++)
        *ARRAY_PUSH(&options) = (struct tool_option){
            .name = setting->flag,
            .argument = setting->type->placeholder ? setting->type->placeholder : "[=yes|no]",
            .parse = set_variable,
            .target = (void *)setting,
            .help = format_text("%s: %s", setting->name, setting->help)};
    (void)ARRAY_PUSH(&options);
    return options.items;
}

static void complain(const char *problem)
{
    say("%s", problem);
}

static void prepend(const char *variable, const char *entry)
{
    const char *old = getenv(variable);
    SCOPED char *list = format_text("%s%s%s", entry, old && old[0] ? ":" : "", old ? old : "");
    setenv(variable, list, 1);
}

static bool preload(void)
{
    SCOPED char *library = installed_library(LIBRARY_SONAME);
    bool found = access(library, R_OK) == 0;
    if (!found) {
        say("cannot read %s: %m", library);
    } else if (strchr(library, ' ')) {
        /* LD_PRELOAD has no way to quote a blank, but the search path needs none. */
        *strrchr(library, '/') = '\0';
        prepend("LD_LIBRARY_PATH", library);
        prepend("LD_PRELOAD", LIBRARY_SONAME);
    } else {
        prepend("LD_PRELOAD", library);
    }
    return found;
}

/* Last, so that the user's own entries win. An empty entry would mean the current folder. */
static void offer_python_module(void)
{
    SCOPED char *folder = installed_library("mpitrace/python");
    const char *old = getenv("PYTHONPATH");
    SCOPED char *list = format_text("%s%s%s", old ? old : "", old && old[0] ? ":" : "", folder);
    setenv("PYTHONPATH", list, 1);
}

/* The tracer may never run, and then neither silence nor an earlier run may pass for a result. */
static void prepare_for_no_run(const char *program, const char *parent_folder)
{
    if (!is_first_process() || launched_by_spawn())
        return;
    link_no_run(parent_folder, PROFILE_TEXT_PREFIX);
    /* Without a launcher this may be a script whose jobs run on other nodes. */
    SCOPED char *line =
        format_text("nothing was recorded%s: no MPI_Init of %s reached the tracer. MPI must be a "
                    "shared library, and a script must keep what is in LD_PRELOAD.",
                    launched_rank() == NO_RANK ? " on this node" : "", program);
    /* That of an outer `mpitrace run`, whose name is about to be replaced. */
    witness_dismiss();
    witness_start(line);
}

int main(int argc, char **argv)
{
    static struct command command = {
        .name = "run",
        .operands = "PROGRAM [ARGUMENT]...",
        .purpose = "Traces an unmodified MPI program. Put it after the launcher:\n  mpirun -np 16 "
                   "mpitrace run ./app",
        .epilogue =
            "Each option sets the environment variable that it names. A switch alone means yes.\n"
            "Sizes take K, M or G. Rank 0's values hold for the whole job.",
        .min_operands = 1,
        .max_operands = INT32_MAX,
        .options_come_first = true};
    command.options = options_for_settings();
    char **program = parse_options(&command, argc, argv);
    static struct settings settings;
    if (!settings_read_environment(&settings, complain))
        return EXIT_USAGE;
    if (!preload())
        return EXIT_FAILURE;
    /* AddressSanitizer wants to be loaded first, but only so that no library takes its malloc. */
    prepend("ASAN_OPTIONS", "verify_asan_link_order=0");
    offer_python_module();
    prepare_for_no_run(program[0], settings.dir);
    execvp(program[0], program);
    int cause = errno;
    witness_dismiss();
    say("cannot run %s: %m", program[0]);
    return cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}
