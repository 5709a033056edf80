#include "record/python_layout.h"

#include "record/recorder.h"

#include <stdio.h>

struct python_version {
    unsigned major, minor;
    enum python_line_format line_format;
    /* PyCode_Type's basic size, which shows a build with other layouts, such as Py_TRACE_REFS.
     * 0 if the version publishes its offsets: then `at` has their indexes in _Py_DebugOffsets. */
    unsigned code_bytes;
    struct python_offsets at;
};

#define THREAD(cframe, previous, frame)                                                            \
    .thread_cframe = (cframe), .cframe_previous = (previous), .current_frame = (frame)
#define FRAME(previous, code, instruction, owner)                                                  \
    .frame_previous = (previous), .frame_code = (code), .frame_instruction = (instruction),        \
    .frame_owner = (owner)
#define CODE(file, name, lines, first_line, bytecode)                                              \
    .code_file = (file), .code_name = (name), .code_lines = (lines),                               \
    .code_first_line = (first_line), .code_bytecode = (bytecode)
#define TEXT(length, bytes, state, ascii)                                                          \
    .object_length = (length), .bytes_data = (bytes), .text_state = (state), .ascii_data = (ascii)

/* Each figure is an offsetof in that version's headers. A name is co_qualname where it exists. */
/* clang-format off */
static const struct python_version versions[] = {
    {2, 7,  LINES_2_7,  128, {THREAD(0, 0, 16),  FRAME(24, 32, 120, 0), CODE(80, 88, 104, 96, 0),     TEXT(16, 36, 0, 0)}},
    {3, 6,  LINES_3_6,  144, {THREAD(0, 0, 24),  FRAME(24, 32, 120, 0), CODE(96, 104, 112, 36, 0),    TEXT(16, 32, 32, 48)}},
    {3, 7,  LINES_3_6,  144, {THREAD(0, 0, 24),  FRAME(24, 32, 104, 0), CODE(96, 104, 112, 36, 0),    TEXT(16, 32, 32, 48)}},
    {3, 8,  LINES_3_6,  176, {THREAD(0, 0, 24),  FRAME(24, 32, 104, 0), CODE(104, 112, 120, 40, 0),   TEXT(16, 32, 32, 48)}},
    {3, 9,  LINES_3_6,  176, {THREAD(0, 0, 24),  FRAME(24, 32, 104, 0), CODE(104, 112, 120, 40, 0),   TEXT(16, 32, 32, 48)}},
    {3, 10, LINES_3_10, 176, {THREAD(0, 0, 24),  FRAME(24, 32, 96, 0),  CODE(104, 112, 120, 40, 0),   TEXT(16, 32, 32, 48)}},
    {3, 11, LINES_3_11, 184, {THREAD(56, 16, 8), FRAME(48, 32, 56, 0),  CODE(112, 128, 136, 72, 184), TEXT(16, 32, 32, 48)}},
    {3, 12, LINES_3_11, 192, {THREAD(56, 0, 0),  FRAME(8, 0, 56, 70),   CODE(112, 128, 136, 68, 192), TEXT(16, 32, 32, 40)}},
    {3, 13, LINES_3_11, 0,   {THREAD(0, 0, 23),  FRAME(29, 30, 31, 33), CODE(35, 37, 38, 39, 43),     TEXT(65, 66, 68, 70)}},
    {3, 14, LINES_3_11, 0,   {THREAD(0, 0, 26),  FRAME(32, 33, 34, 36), CODE(40, 42, 43, 44, 48),     TEXT(75, 76, 78, 80),
                              .frame_copy_index = 38, .code_copies = 49}},
    {3, 15, LINES_3_11, 0,   {THREAD(0, 0, 26),  FRAME(40, 41, 42, 44), CODE(48, 50, 51, 52, 56),     TEXT(87, 88, 90, 92),
                              .frame_copy_index = 46, .code_copies = 57}},
};
/* clang-format on */

/* `published` is _PyRuntime, which begins with _Py_DebugOffsets. */
static bool take_published_offsets(struct python *python, const uint64_t *published)
{
    if (!published || memcmp(published, "xdebugpy", sizeof *published) != 0)
        return false;
    uint16_t offsets[sizeof python->at / sizeof(uint16_t)];
    memcpy(offsets, &python->at, sizeof offsets);
    for (size_t i = 0; i < COUNT_OF(offsets); i++)
        offsets[i] = offsets[i] ? published[offsets[i]] : 0;
    memcpy(&python->at, offsets, sizeof offsets);
    /* The builds that copy bytecode also give a whole byte to the field before a text's kind. */
    if (python->at.code_copies)
        python->text_kind_shift = 8;
    return true;
}

static bool take_layout(struct python *python, const struct python_version *version,
                        const struct dl_phdr_info *image)
{
    enum { BASIC_SIZE_WORD = 4 };
    python->at = version->at;
    python->line_format = version->line_format;
    python->text_kind_shift = 2;
    python->frees_running_frames = version->major < 3 || version->minor < 9;
    if (!version->code_bytes)
        return take_published_offsets(python, image_variable(image, "_PyRuntime"));
    const uint64_t *code_type = image_variable(image, "PyCode_Type");
    return code_type && code_type[BASIC_SIZE_WORD] == version->code_bytes;
}

/* Layouts may change up to the first release candidate, so "3.14.0b2" is unknown. */
static const struct python_version *version_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(versions); i++) {
        char start[sizeof "3.14."];
        int size = snprintf(start, sizeof start, "%u.%u.", versions[i].major, versions[i].minor);
        if (!strncmp(name, start, size))
            return strpbrk(name, "ab") ? NULL : &versions[i];
    }
    return NULL;
}

#define FIND(image, name, function)                                                                \
    ((function) = (__typeof__(function))image_function(image, name).begin)

struct python *python_in(const struct dl_phdr_info *image)
{
    /* Its functions are not called, since they take its GIL. */
    if (image_function(image, "PyPy_GetVersion").begin)
        recorder_note(NOTE(NOTE_PYTHON_UNKNOWN, "PyPy"));
    const char *(*describe)(void);
    if (!FIND(image, "Py_GetVersion", describe))
        return NULL;
    const char *description = describe();
    SCOPED char *name = format_text("%.*s", (int)strcspn(description, " "), description);
    const struct python_version *version = version_named(name);
    struct python python = {.evaluator = image_function(image, "_PyEval_EvalFrameDefault")};
    if (!python.evaluator.begin)
        python.evaluator = image_function(image, "PyEval_EvalFrameEx");
    if (version && take_layout(&python, version, image) &&
        FIND(image, "PyGILState_GetThisThreadState", python.own_thread_state) &&
        FIND(image, "Py_IsInitialized", python.is_initialized))
        return memcpy(allocate(1, sizeof python), &python, sizeof python);
    recorder_note(NOTE(NOTE_PYTHON_UNKNOWN, name));
    return NULL;
}
