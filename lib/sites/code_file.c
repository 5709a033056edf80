#include "sites/code_file.h"

void code_file_encode(const struct code_file *file, struct buffer *encoded)
{
    buffer_put_number(encoded, file->size_bytes);
    buffer_put_number(encoded, file->modified_ns);
    buffer_put_text(encoded, file->path);
    buffer_put_text(encoded, file->build_id);
}

struct code_file code_file_decode(struct cursor *cursor)
{
    struct code_file file;
    file.size_bytes = cursor_number(cursor);
    file.modified_ns = cursor_number(cursor);
    file.path = cursor_text(cursor);
    file.build_id = cursor_text(cursor);
    return file;
}
