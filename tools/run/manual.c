/* Copies the manual page of mpitrace run, with the table of settings in place of @SETTINGS@. */
#include "settings/settings.h"
#include "tools/common/output.h"

#include <ctype.h>

enum { LINE_COLUMNS = 78 };

/* mdoc wants short lines, and each sentence on a new one. */
static void print_prose(const char *text)
{
    for (int column = 0; *text; text += strspn(text, " ")) {
        int size = (int)strcspn(text, " ");
        if (column && (column + 1 + size > LINE_COLUMNS || text[-2] == '.')) {
            putchar('\n');
            column = 0;
        }
        column += printf("%s%.*s", column ? " " : "", size, text);
        text += size;
    }
    puts(".");
}

static void print_settings(void)
{
    for (const struct setting *setting = setting_table; setting->name; setting++) {
        printf(".It Fl -%s Ns ", setting->flag);
        if (setting->type->placeholder)
            printf("= Ns Ar %s", setting->type->placeholder);
        else
            printf("Oo = Ns Cm yes Ns | Ns Cm no Oc");
        printf(" , Ev %s\n", setting->name);
        SCOPED char *help = copy_text(setting->help);
        help[0] = (char)toupper(help[0]);
        print_prose(help);
    }
}

int main(void)
{
    for (char line[1024]; fgets(line, sizeof line, stdin);)
        if (!strcmp(line, "@SETTINGS@\n"))
            print_settings();
        else
            fputs(line, stdout);
    return ferror(stdin) ? EXIT_FAILURE : close_stdout();
}
