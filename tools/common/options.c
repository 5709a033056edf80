#include "tools/common/options.h"

#include "base/buffer.h"
#include "base/rank_list.h"
#include "base/units.h"
#include "tools/common/output.h"
#include "workers/workers.h"

#include <errno.h>
#include <getopt.h>
#include <math.h>
#include <stdarg.h>
#include <strings.h>

enum { FIRST_LONG_CODE = 256, HELP_COLUMN = 26, HELP_WIDTH = 80 };

bool option_flag(const char *text, void *target, struct error *error)
{
    (void)text, (void)error;
    *(bool *)target = true;
    return true;
}

bool option_text(const char *text, void *target, struct error *error)
{
    *(const char **)target = text;
    return *text || fail(error, "expected a value");
}

bool option_integer(const char *text, void *target, struct error *error)
{
    char *end;
    errno = 0;
    *(int64_t *)target = strtoll(text, &end, 10);
    return (end > text && !errno && !end[strspn(end, " ")]) ||
           fail(error, "expected a whole number");
}

bool option_count(const char *text, void *target, struct error *error)
{
    return option_integer(text, target, error) &&
           (*(int64_t *)target >= 0 || fail(error, "expected a number from 0 up"));
}

bool option_percent(const char *text, void *target, struct error *error)
{
    char *end;
    double percent = strtod(text, &end);
    *(double *)target = percent / 100;
    return (end > text && !end[strspn(end, " %")] && isfinite(percent) && percent >= 0) ||
           fail(error, "expected a percentage, such as 10 or 2.5%%");
}

bool option_time(const char *text, void *target, struct error *error)
{
    return parse_time_ns(text, target, error);
}

bool option_ranks(const char *text, void *target, struct error *error)
{
    return rank_list_parse(target, text, error);
}

bool option_choice(const char *text, void *target, struct error *error)
{
    struct choice *choice = target;
    for (choice->index = 0; choice->names[choice->index]; choice->index++)
        if (strcasecmp(text, choice->names[choice->index]) == 0)
            return true;
    struct buffer names = {0};
    for (const char *const *name = choice->names; *name; name++) {
        buffer_append(&names, *name, strlen(*name));
        buffer_append(&names, name[1] ? ", " : "\0", 2);
    }
    fail(error, "expected one of %s", names.bytes);
    buffer_free(&names);
    return false;
}

void usage_error(const struct command *command, const char *format, ...)
{
    leave_the_word_to_first_worker();
    struct error reason;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason.text, sizeof reason.text, format, arguments);
    va_end(arguments);
    say("%s; see `mpitrace %s --help`", reason.text, command->name);
    exit(EXIT_USAGE);
}

void require_one_format(const struct command *command, const struct report_form *form)
{
    if (form->json && form->csv)
        usage_error(command, "choose one of --json and --csv");
}

static bool is_optional(const struct tool_option *option)
{
    return option->argument && option->argument[0] == '[';
}

static void print_option(const struct tool_option *option)
{
    int column = option->letter ? printf("  -%c, ", option->letter) : printf("      ");
    column += printf("--%s", option->name);
    if (option->argument)
        column += printf(is_optional(option) ? "%s" : " %s", option->argument);
    for (const char *word = option->help; *word; word += strspn(word, " ")) {
        int size = (int)strcspn(word, " ");
        if (column + 1 + size > HELP_WIDTH || (word == option->help && column >= HELP_COLUMN - 1)) {
            putchar('\n');
            column = 0;
        }
        column +=
            printf("%*s%.*s", column < HELP_COLUMN ? HELP_COLUMN - column : 1, "", size, word);
        word += size;
    }
    putchar('\n');
}

typedef ARRAY(struct tool_option) option_list;

static void print_help(const struct command *command, const option_list *options)
{
    printf("Usage: mpitrace %s [OPTION]... %s\n%s\n\n", command->name, command->operands,
           command->purpose);
    ARRAY_EACH (option, options)
        print_option(option);
    if (command->epilogue)
        printf("\n%s\n", command->epilogue);
}

static int code_of(const option_list *options, const struct tool_option *option)
{
    return option->letter ? option->letter : FIRST_LONG_CODE + (int)(option - options->items);
}

static void apply(const struct command *command, const option_list *options, int code, char **argv)
{
    ARRAY_EACH (option, options) {
        struct error error = {0};
        int own_code = code_of(options, option);
        if (code == own_code) {
            const char *text = option->argument ? optarg : NULL;
            if (!option->parse(text, option->target, &error))
                usage_error(command, "--%s '%s': %s", option->name, text ? text : "", error.text);
            return;
        }
        if ((code == ':' || code == '?') && optopt == own_code)
            usage_error(command, "--%s %s value", option->name,
                        code == ':' ? "needs a" : "takes no");
    }
    if (optopt)
        usage_error(command, "unknown option -%c", optopt);
    usage_error(command, "unknown or ambiguous option %s", argv[optind - 1]);
}

static void read_options(const struct command *command, const option_list *options, int argc,
                         char **argv)
{
    struct option *long_options = allocate(options->count + 1, sizeof *long_options);
    SCOPED char *letters = allocate(options->count + 2, 2);
    char *letter = stpcpy(letters, command->options_come_first ? "+:" : ":");
    ARRAY_EACH (option, options) {
        long_options[option - options->items] =
            (struct option){option->name,
                            is_optional(option) ? optional_argument
                            : option->argument  ? required_argument
                                                : no_argument,
                            NULL, code_of(options, option)};
        if (option->letter)
            letter += sprintf(letter, "%c%s", option->letter, option->argument ? ":" : "");
    }
    optind = 0;
    for (int code; (code = getopt_long(argc, argv, letters, long_options, NULL)) != -1;)
        apply(command, options, code, argv);
    free(long_options);
}

char **parse_options(const struct command *command, int argc, char **argv)
{
    if (command->is_parallel)
        workers_join(command->name, argv + 1);
    bool help = false, version = false;
    option_list options = {0};
    for (const struct tool_option *option = command->options; option && option->name; option++)
        *ARRAY_PUSH(&options) = *option;
    *ARRAY_PUSH(&options) =
        (struct tool_option){"help", NULL, option_flag, &help, "show this help", 'h'};
    *ARRAY_PUSH(&options) =
        (struct tool_option){"version", NULL, option_flag, &version, "show the version", 0};
    read_options(command, &options, argc, argv);
    if (help || version)
        leave_the_word_to_first_worker();
    if (help)
        print_help(command, &options);
    else if (version)
        puts(VERSION_LINE);
    ARRAY_FREE(&options);
    if (help || version)
        exit(close_stdout());
    if (argc - optind < command->min_operands)
        usage_error(command, "expected %s", command->operands);
    if (argc - optind > command->max_operands)
        usage_error(command, "unexpected argument '%s'", argv[optind + command->max_operands]);
    return argv + optind;
}
