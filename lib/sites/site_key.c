#include "sites/site_key.h"

#include "base/hash.h"

void site_key_encode(const struct site_key *key, struct buffer *encoded)
{
    buffer_put_number(encoded, key->kind);
    if (key->kind == KEY_LINE) {
        buffer_put_text(encoded, key->line.file);
        buffer_put_text(encoded, key->line.function);
        buffer_put_number(encoded, key->line.line);
    } else if (key->kind == KEY_ADDRESS) {
        struct code_file file = key->file.path ? key->file : (struct code_file){"", "", 0, 0};
        /* One build has another date on each node that it was copied to, and its id says more. */
        if (*file.build_id)
            file = (struct code_file){file.path, file.build_id, 0, 0};
        code_file_encode(&file, encoded);
        buffer_put_number(encoded, key->return_address);
    }
    buffer_put_number(encoded, key->is_of_path);
    buffer_put_number(encoded, key->is_call);
    buffer_put_number(encoded, key->is_sample);
    buffer_put_number(encoded, key->level);
    buffer_put_number(encoded, key->caller);
}

struct site_key site_key_decode(struct cursor encoded)
{
    struct site_key key = {.kind = cursor_number(&encoded), .line = UNKNOWN_FRAME};
    if (key.kind == KEY_LINE) {
        key.line.file = cursor_text(&encoded);
        key.line.function = cursor_text(&encoded);
        key.line.line = cursor_number(&encoded);
    } else if (key.kind == KEY_ADDRESS) {
        key.file = code_file_decode(&encoded);
        key.file.path = *key.file.path ? key.file.path : NULL;
        key.return_address = cursor_number(&encoded);
    }
    key.is_of_path = cursor_number(&encoded);
    key.is_call = cursor_number(&encoded);
    key.is_sample = cursor_number(&encoded);
    key.level = cursor_number(&encoded);
    key.caller = cursor_number(&encoded);
    return key;
}

uint64_t site_key_name(struct cursor encoded)
{
    return hash_bytes(0, encoded.next, encoded.left) ?: 1;
}
