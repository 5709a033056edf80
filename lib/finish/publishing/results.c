#include "finish/publishing/results.h"

#include "base/files.h"
#include "finish/publishing/worth.h"
#include "hpct/text_files.h"
#include "run/folder.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

/* In a draft: the mark that the move has begun, and the prefix of what the draft replaces. */
#define CHOSEN_MARK "chosen"
#define REPLACED_PREFIX "replaced."

static bool is_text_file(const char *name)
{
    return has_prefix(name, PROFILE_TEXT_PREFIX) || !strcmp(name, SEND_MATRIX_FILE);
}

static bool is_profile_file(const char *name)
{
    return is_text_file(name) || !strcmp(name, PROFILE_FILE);
}

static bool is_archive_file(const char *name)
{
    return !strcmp(name, ARCHIVE_NAME) || !strcmp(name, ARCHIVE_NAME ".def") ||
           !strcmp(name, ARCHIVE_ANCHOR);
}

bool results_sync_profiles(const char *draft_folder, const char *shown_folder, struct error *error)
{
    struct names entries = {0};
    bool synced =
        list_folder(draft_folder, &entries) || fail(error, "cannot write in %s: %m", shown_folder);
    for (uint32_t i = 0; i < entries.list.count; i++) {
        const char *name = names_text(&entries, i);
        SCOPED char *path = format_text("%s/%s", draft_folder, name);
        if (is_profile_file(name) && !sync_path(path)) {
            synced = fail(error, "cannot write %s in %s: %m", name, shown_folder);
            unlink(path);
        }
    }
    names_free(&entries);
    return synced;
}

static bool move(const char *name, const char *from_folder, const char *to_folder,
                 const char *to_prefix)
{
    SCOPED char *from = format_text("%s/%s", from_folder, name),
                *to = format_text("%s/%s%s", to_folder, to_prefix, name);
    return rename(from, to) == 0;
}

static bool withdraw(const char *name, const char *folder, const char *draft_folder)
{
    return move(name, folder, draft_folder, REPLACED_PREFIX) || errno == ENOENT;
}

static bool keep_earlier_profile(const char *folder)
{
    SCOPED char *earlier = format_text("%s/" EARLIER_FOLDER, folder);
    return make_folders(earlier) && move(PROFILE_FILE, folder, earlier, "") && sync_path(earlier);
}

/* The new profile may have text files for other ranks than the old one. */
static bool withdraw_text_files(const char *folder, const char *draft_folder)
{
    struct names entries = {0};
    bool done = list_folder(folder, &entries);
    for (uint32_t i = 0; done && i < entries.list.count; i++)
        done = !is_text_file(names_text(&entries, i)) ||
               withdraw(names_text(&entries, i), folder, draft_folder);
    names_free(&entries);
    return done;
}

/* Once a part has moved, the two sets can no longer be compared, so the choice is marked. */
static enum move_outcome choose(const char *draft_folder, const char *folder)
{
    if (folder_has(draft_folder, CHOSEN_MARK) ||
        !(folder_has(folder, ARCHIVE_ANCHOR) || folder_has(folder, PROFILE_FILE)))
        return MOVE_DONE;
    struct worth new = worth_of(draft_folder), old = worth_of(folder);
    if (is_poorer(&new, &old))
        return MOVE_REFUSED;
    SCOPED char *mark = format_text("%s/" CHOSEN_MARK, draft_folder);
    bool is_clear = !folder_has(draft_folder, PROFILE_FILE) ||
                    ((new.profiled_calls >= old.profiled_calls || keep_earlier_profile(folder)) &&
                     withdraw_text_files(folder, draft_folder));
    return is_clear && replace_file(mark, "", 0) ? MOVE_DONE : MOVE_FAILED;
}

static bool move_all(const char *draft_folder, const char *folder)
{
    struct names entries = {0};
    bool has_archive = folder_has(draft_folder, ARCHIVE_ANCHOR),
         done = list_folder(draft_folder, &entries) &&
                (!has_archive || withdraw(ARCHIVE_ANCHOR, folder, draft_folder));
    for (uint32_t i = 0; done && i < entries.list.count; i++) {
        const char *name = names_text(&entries, i);
        if (has_archive && is_archive_file(name) && strcmp(name, ARCHIVE_ANCHOR) != 0)
            done = withdraw(name, folder, draft_folder) && move(name, draft_folder, folder, "");
        else if (is_profile_file(name))
            done = move(name, draft_folder, folder, "");
    }
    names_free(&entries);
    return done && sync_path(folder) &&
           (!has_archive || (move(ARCHIVE_ANCHOR, draft_folder, folder, "") && sync_path(folder)));
}

enum move_outcome results_move(const char *draft_folder, const char *folder)
{
    enum move_outcome choice = choose(draft_folder, folder);
    if (choice != MOVE_DONE)
        return choice;
    /* The run folder's own name must last too. Its parent need not be readable. */
    SCOPED char *parent = format_text("%s/..", folder);
    return move_all(draft_folder, folder) && (sync_path(parent) || errno == EACCES) ? MOVE_DONE
                                                                                    : MOVE_FAILED;
}

bool results_are_moved(const char *draft_folder)
{
    return !folder_has(draft_folder, ARCHIVE_ANCHOR) && !folder_has(draft_folder, PROFILE_FILE);
}
