#include "sites/own_code.h"

#include "base/files.h"
#include "sites/protocol.h"

#include <fnmatch.h>
#include <unistd.h>

#define MATCHES_ANY(text, ...) matches_any(text, (const char *const[]){__VA_ARGS__, NULL})
#define HOLDS_ANY(folder, ...) holds_any(folder, (const char *const[]){__VA_ARGS__, NULL})

/* What the tree says about the program as a whole. */
struct program {
    struct names projects;        /* the folders of its sources */
    struct names homes;           /* the folders of its executables */
    struct names library_folders; /* those, and where an installed program has its libraries */
    bool has_source;              /* the source of main is on this machine */
};

struct code_origin {
    const char *file, *object;
};

static bool matches_any(const char *text, const char *const *patterns)
{
    for (; *patterns; patterns++)
        if (fnmatch(*patterns, text, 0) == 0)
            return true;
    return false;
}

static bool exists(const char *path)
{
    return access(path, F_OK) == 0;
}

static bool holds_any(const char *folder, const char *const *names)
{
    for (; *names; names++) {
        SCOPED char *path = format_text("%s/%s", folder, *names);
        if (exists(path))
            return true;
    }
    return false;
}

/* Leaves "" for the root, and for a bare name. */
static char *go_up(char *path)
{
    *(strrchr(path, '/') ?: path) = '\0';
    return path;
}

/* A folder that holds many things that have nothing to do with each other. */
static bool is_common_folder(const char *folder)
{
    const char *home = getenv("HOME");
    return !*folder || strrchr(folder, '/') == folder || (home && strcmp(folder, home) == 0) ||
           fnmatch("/home/*", folder, FNM_PATHNAME) == 0;
}

static bool is_installed_file(const char *path)
{
    return MATCHES_ANY(path, "/usr/include/*", "/usr/local/include/*", "/usr/lib*", "/usr/share/*",
                       "/usr/bin/*", "/lib/*", "/lib64/*", "/bin/*", "/nix/store/*",
                       "*/opt/spack/*", "*/site-packages/*", "*/dist-packages/*",
                       "*/lib*/python[23].*", "*/include/c++/*", "*/include/boost/*", "<frozen *");
}

bool is_library_by_name(const struct frame *frame)
{
    return is_installed_file(frame->file) || MATCHES_ANY(frame->function, "std::*", "__gnu_cxx::*",
                                                         "boost::*", "MPI::*", THROUGH_POINTER);
}

static bool is_packaged(const char *object)
{
    SCOPED char *prefix = copy_text(object);
    return is_installed_file(object) || HOLDS_ANY(go_up(go_up(prefix)), "conda-meta");
}

/* MPI, Python and the compilers' libraries, wherever they lie. */
static bool is_runtime(const char *object)
{
    return MATCHES_ANY(basename(object), "python", "python[23]*", "libpython*", "libmpi.*",
                       "libmpi_*", "libmpich*", "libmpicxx*", "libmpifort*", "libopen-pal*",
                       "mca_*", "libc.*", "libc-*", "libpthread*", "ld-*", "libstdc++*",
                       "libgfortran*", "libgomp*", "libomp*", "libiomp*", "libcaf_*", "libffi*",
                       "libboost_*") ||
           MATCHES_ANY(object, "*/site-packages/*", "*/dist-packages/*", "*/lib-dynload/*");
}

static bool is_executable(const char *object)
{
    return *object && !MATCHES_ANY(basename(object), "*.so", "*.so.*") && !is_runtime(object);
}

static bool is_checkout(const char *folder)
{
    return HOLDS_ANY(folder, ".git", ".hg", ".svn");
}

/* The checkout that holds the source. Without one, the highest folder that has a build file. */
static void add_project(struct program *program, const char *source)
{
    SCOPED char *folder = go_up(copy_text(source));
    size_t size = strlen(folder);
    for (bool is_above_sources = false; !is_common_folder(folder); go_up(folder)) {
        bool is_top = is_checkout(folder);
        if (is_top || is_above_sources ||
            HOLDS_ANY(folder, "CMakeLists.txt", "Makefile", "makefile", "configure", "meson.build",
                      "fpm.toml", "pyproject.toml", "setup.py"))
            size = strlen(folder);
        if (is_top)
            break;
        is_above_sources = MATCHES_ANY(basename(folder), "src", "source");
    }
    names_add(&program->projects, source, size);
    program->has_source |= exists(source);
}

/* A checkout within a project, such as a submodule, is another project. */
static bool is_in_inner_checkout(const char *path, size_t project_size)
{
    SCOPED char *folder = copy_text(path);
    while (strlen(go_up(folder)) > project_size)
        if (is_checkout(folder))
            return true;
    return false;
}

static bool belongs_to(const struct names *folders, const char *path)
{
    ARRAY_EACH (folder, &folders->list) {
        if (!has_prefix(path, folder->bytes) || path[folder->size] != '/')
            continue;
        const char *rest = path + folder->size;
        bool is_foreign =
            is_common_folder(folder->bytes)
                ? strchr(rest + 1, '/') != NULL
                : MATCHES_ANY(rest, "*/.*/*", "*/_deps/*", "*/extern/*", "*/external/*",
                              "*/third[-_]party/*", "*/thirdparty/*", "*/vendor/*");
        if (!is_foreign && !is_in_inner_checkout(path, folder->size))
            return true;
    }
    return false;
}

static void add_library_folders(struct program *program, const char *executable, bool has_lines)
{
    SCOPED char *folder = go_up(copy_text(executable));
    names_add_text(&program->homes, folder);
    names_add_text(&program->library_folders, folder);
    /* A program that was installed, such as /usr/bin/lmp, may only start its library. */
    if (!has_lines && strcmp(basename(folder), "bin") == 0) {
        go_up(folder);
        SCOPED char *lib = format_text("%s/lib", folder), *lib64 = format_text("%s/lib64", folder);
        names_add_text(&program->library_folders, lib);
        names_add_text(&program->library_folders, lib64);
    }
}

static bool is_beside_program(const struct program *program, const char *library)
{
    /* The loader may reach /usr/lib through the link /lib. */
    SCOPED char *folder = go_up(realpath(library, NULL) ?: copy_text(library));
    if (MATCHES_ANY(basename(folder), "*-linux-gnu"))
        go_up(folder);
    return names_find(&program->library_folders, folder, strlen(folder)) != NAMES_NONE;
}

static bool is_script(const struct frame *frame, const struct path_link *link)
{
    return !*link->object && *frame->function && *frame->file == '/' && !is_library_by_name(frame);
}

static struct program find_program(const struct path_tree *tree)
{
    struct program program = {0};
    struct map seen = MAP_OF(struct code_origin, bool);
    for (size_t i = 0; i < tree->frames.count; i++) {
        const struct frame *frame = &tree->frames.items[i];
        const struct path_link *link = &tree->links.list.items[i];
        bool is_main =
            frame->line && !is_runtime(link->object) && strcmp(frame->function, "main") == 0;
        /* A main that ends with a jump has no frame, and what it called is then the outermost. */
        bool is_outermost = link->caller == NO_CALLER && is_executable(link->object);
        if (!is_main && !is_outermost && !is_script(frame, link))
            continue;
        bool added;
        const char *source = frame->line && !link->is_cut ? frame->file : NULL;
        map_at(&seen, &(struct code_origin){source, link->object}, &added);
        if (added && is_executable(link->object))
            add_library_folders(&program, link->object, frame->line);
        if (added && source && !is_library_by_name(frame))
            add_project(&program, frame->file);
    }
    map_free(&seen);
    return program;
}

static bool is_own_source(const struct program *program, const char *file, const char *object)
{
    if (!program->projects.list.count)
        return is_executable(object) || (exists(file) && !is_packaged(object));
    if (!program->has_source)
        return is_executable(object) || belongs_to(&program->projects, file);
    return belongs_to(&program->projects, file) && exists(file);
}

/* Where the program has lines, one of those says more than a function in a library without. */
static bool is_own_object(const struct program *program, const char *object)
{
    if (is_executable(object) || program->projects.list.count)
        return is_executable(object);
    return program->homes.list.count ? is_beside_program(program, object) : !is_packaged(object);
}

static bool is_built_by_user(const struct program *program, const char *object)
{
    SCOPED char *folder = go_up(copy_text(object));
    return !is_runtime(object) && !is_packaged(object) &&
           (is_own_object(program, object) ||
            (!HOLDS_ANY(folder, "pkgconfig", "cmake") &&
             (belongs_to(&program->projects, object) || belongs_to(&program->homes, object))));
}

struct origin_verdict {
    bool is_own, is_packaged;
};

static struct origin_verdict judge_origin(const struct program *program, struct code_origin origin,
                                          struct names *own_objects)
{
    if (!origin.file && is_built_by_user(program, origin.object))
        names_add_text(own_objects, origin.object);
    bool is_own = origin.file ? is_own_source(program, origin.file, origin.object)
                              : is_own_object(program, origin.object);
    return (struct origin_verdict){is_own && !is_runtime(origin.object),
                                   is_packaged(origin.object)};
}

void mark_libraries(struct path_tree *tree, struct names *own_objects)
{
    struct program program = find_program(tree);
    /* Each origin is judged once, since that asks the file system. */
    struct map verdicts = MAP_OF(struct code_origin, struct origin_verdict);
    for (size_t i = 0; i < tree->frames.count; i++) {
        const struct frame *frame = &tree->frames.items[i];
        struct path_link *link = &tree->links.list.items[i];
        link->is_library = !*frame->file || is_library_by_name(frame);
        if (!*link->object)
            continue;
        bool added;
        struct code_origin origin = {frame->line ? frame->file : NULL, link->object};
        struct origin_verdict *verdict = map_at(&verdicts, &origin, &added);
        if (added)
            *verdict = judge_origin(&program, origin, own_objects);
        /* A bare offset in a packaged file says less than the name of the function that called it.
         */
        link->is_library |=
            !verdict->is_own || (verdict->is_packaged && !frame->line && !*frame->function);
    }
    map_free(&verdicts);
    names_free(&program.projects);
    names_free(&program.homes);
    names_free(&program.library_folders);
}
