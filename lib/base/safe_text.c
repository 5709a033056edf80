#include "base/safe_text.h"

#include "base/buffer.h"
#include "base/memory.h"

#include <inttypes.h>
#include <locale.h>
#include <pthread.h>
#include <string.h>
#include <wchar.h>

enum { NOT_A_CHARACTER = -1, LAST_CHARACTER = 0x10ffff };

static locale_t utf8;

static void open_utf8(void)
{
    utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
}

struct character {
    int32_t code;
    int size, width;
};

static struct character first_character(const char *text)
{
    if ((unsigned char)*text < 0x80)
        return (struct character){*text, 1, *text >= ' ' && *text <= '~' ? 1 : -1};
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_utf8);
    locale_t previous = uselocale(utf8);
    wchar_t code = 0;
    size_t size = mbrtowc(&code, text, strnlen(text, 4), &(mbstate_t){0});
    struct character character = {NOT_A_CHARACTER, 1, -1};
    if (size <= 4 && code <= LAST_CHARACTER)
        character = (struct character){code, (int)size, wcwidth(code)};
    uselocale(previous);
    return character;
}

static bool is_valid(struct character character)
{
    return character.code != NOT_A_CHARACTER;
}

static bool is_printable(struct character character)
{
    bool changes_direction = (character.code >= 0x202a && character.code <= 0x202e) ||
                             (character.code >= 0x2066 && character.code <= 0x2069);
    return character.width >= 0 && !changes_direction;
}

static char *escape_unless(bool (*keeps)(struct character), const char *text)
{
    struct buffer result = {0};
    while (*text) {
        struct character character = first_character(text);
        if (keeps(character)) {
            buffer_append(&result, text, character.size);
            text += character.size;
        } else {
            char escape[8];
            buffer_append(&result, escape, sprintf(escape, "\\x%02x", (unsigned char)*text++));
        }
    }
    buffer_append(&result, "", 1);
    return result.bytes;
}

char *valid_text(const char *text)
{
    return escape_unless(is_valid, text);
}

char *printable_text(const char *text)
{
    return escape_unless(is_printable, text);
}

void print_text(FILE *out, const char *text)
{
    SCOPED char *printable = printable_text(text);
    fputs(printable, out);
}

size_t text_width(const char *text)
{
    size_t width = 0;
    while (*text) {
        struct character character = first_character(text);
        width += character.width > 0 ? character.width : 0;
        text += character.size;
    }
    return width;
}

char *shell_word(const char *text)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.+-/,:=@%";
    if (text[0] && !text[strspn(text, plain)])
        return copy_text(text);
    char *word = allocate(4 * strlen(text) + 3, 1), *end = stpcpy(word, "'");
    for (; *text; text++)
        end = stpcpy(end, *text == '\'' ? "'\\''" : (char[]){*text, '\0'});
    *end = '\'';
    return word;
}
