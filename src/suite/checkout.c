#include "suite/checkout.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/file_tree.h"
#include "base/text.h"
#include "process/signals.h"
#include "suite/site.h"

// A tree that is to be made from one of the user's repositories.
struct tree {
    const char *source, *target;
    const struct site *site; // that it is a part of
};

static struct tree subtree(struct arena *arena, struct tree tree, const char *path)
{
    if (text_ends_with(path, "/")) // a repository within, as git lists it
        path = arena_strndup(arena, path, strlen(path) - 1);
    return (struct tree){file_join(arena, tree.source, path), file_join(arena, tree.target, path), tree.site};
}

static bool is_repository(struct arena *arena, const char *folder)
{
    return access(file_join(arena, folder, ".git"), F_OK) == 0;
}

static bool write_line(struct git *git, const char *folder, const char *name, const char *text)
{
    const char *path = file_join(git->arena, folder, name);
    FILE *out = fopen(path, "we");
    const bool is_written = out && fprintf(out, "%s\n", text) >= 0;
    if ((out && fclose(out) != 0) || !is_written)
        return fail(git->error, "cannot write %s: %m", path);
    return true;
}

// With the commit as its HEAD and index, and the source's tags and shallow edge, which `git describe` needs.
static bool borrow_repository(struct git *git, struct tree tree, const char *commit)
{
    struct arena *arena = git->arena;
    const char *format = strlen(commit) > 40 ? "--object-format=sha256" : "--quiet";
    const char *common = git_ask(git, tree.source, "rev-parse", "--git-common-dir");
    const char *tags =
        common ? git_ask(git, tree.source, "for-each-ref", "--format=%(objectname) %(refname)", "refs/tags")
               : NULL;
    if (!tags || !git_ask(git, tree.source, "init", "--quiet", "--template=", format, tree.target))
        return false;
    const char *theirs = file_join(arena, tree.source, common), *ours = file_join(arena, tree.target, ".git");
    if (!write_line(git, ours, "objects/info/alternates", file_join(arena, theirs, "objects")))
        return false;
    if (*tags && !write_line(git, ours, "packed-refs", tags))
        return false;
    file_tree_copy(file_join(arena, theirs, "shallow"), file_join(arena, ours, "shallow"));
    return git_ask(git, tree.target, "update-ref", "--no-deref", "HEAD", commit) &&
           git_ask(git, tree.target, "read-tree", commit);
}

// A link into the user's tree would give both sides one program, and let a build write there.
static bool turn_link(struct git *git, struct tree link)
{
    char target[PATH_MAX] = "";
    if (readlink(link.target, target, sizeof target - 1) < 0)
        return true;
    const char *turned = site_redirect(git->arena, link.site, target);
    if (turned != target && (unlink(link.target) < 0 || symlink(turned, link.target) < 0))
        return fail(git->error, "cannot make the link %s: %m", link.target);
    return true;
}

static bool export_commit(struct git *git, struct tree tree, const char *commit);

// An entry is "MODE HASH STAGE\tPATH". A submodule that the user has not checked out is left out on both
// sides.
static bool finish_entry(struct git *git, struct tree tree, const char *entry)
{
    static const char gitlink[] = "160000 ";
    if (text_starts_with(entry, "120000 ") && strchr(entry, '\t'))
        return turn_link(git, subtree(git->arena, tree, strchr(entry, '\t') + 1));
    if (!text_starts_with(entry, gitlink) || !strchr(entry, '\t'))
        return true;
    const char *path = strchr(entry, '\t') + 1, *hash = entry + strlen(gitlink);
    struct tree inner = subtree(git->arena, tree, path);
    // One that has been moved since is still kept under its first path.
    const char *kept = arena_printf(git->arena, "%s/.git/modules/%s", tree.source, path);
    if (access(inner.source, F_OK) < 0 && file_is_folder(kept)) {
        inner.source = kept;
        export_commit(git, inner, arena_strndup(git->arena, hash, strcspn(hash, " ")));
        *git->error = (struct error){0};
        return !git->interrupted_by;
    }
    if (!is_repository(git->arena, inner.source) ||
        export_commit(git, inner, arena_strndup(git->arena, hash, strcspn(hash, " "))))
        return true;
    if (!git->interrupted_by)
        error_add_prefix(git->error, "the submodule %s", path);
    return false;
}

// The user's own repository writes the files, since its filters and promised objects may be needed.
static bool export_commit(struct git *git, struct tree tree, const char *commit)
{
    string_vec entries;
    if (!borrow_repository(git, tree, commit))
        return false;
    git->index = file_join(git->arena, tree.target, ".git/index");
    const bool is_written = git_ask(git, tree.source, "checkout-index", "--all",
                                    arena_printf(git->arena, "--prefix=%s/", tree.target));
    git->index = NULL;
    if (!is_written || !git_list(git, tree.target, &entries, "ls-files", "-z", "--stage"))
        return false;
    vec_each (entry, &entries)
        if (!finish_entry(git, tree, *entry))
            return false;
    return true;
}

static bool copy_working_tree(struct git *git, struct tree tree);

// git takes such a file for deleted. The tree's own path has no links.
static bool is_behind_link(struct arena *arena, const char *path)
{
    char real[PATH_MAX];
    const char *folder = dirname(arena_strdup(arena, path));
    return realpath(folder, real) && !text_equal(real, folder);
}

static bool copy_entry(struct git *git, struct tree entry)
{
    struct stat status;
    git->interrupted_by = signals_pending_stop();
    if (git->interrupted_by)
        return false;
    if (lstat(entry.source, &status) < 0 && (errno == ENOENT || errno == ENOTDIR))
        return true; // deleted, and not yet committed
    if (is_behind_link(git->arena, entry.source) || text_equal(entry.source, entry.site->tree))
        return true;
    if (is_repository(git->arena, entry.source) && !S_ISLNK(status.st_mode))
        return copy_working_tree(git, entry);
    if (!file_tree_copy(entry.source, entry.target))
        return fail(git->error, "cannot copy %s to %s: %m", entry.source, entry.target);
    return !S_ISLNK(status.st_mode) || turn_link(git, entry);
}

// What a commit of everything would hold: changed and new files too, but none that git ignores.
static bool copy_working_tree(struct git *git, struct tree tree)
{
    string_vec paths;
    // A repository with no commit yet has no HEAD.
    const char *head = git_ask(git, tree.source, "rev-list", "--ignore-missing", "-1", "HEAD");
    if (!head || (*head && !borrow_repository(git, tree, head)))
        return false;
    if (!git_list(git, tree.source, &paths, "ls-files", "-z", "--cached", "--others", "--exclude-standard"))
        return false;
    // A file with a conflict is listed for each of its stages.
    vec_each (path, &paths)
        if ((path == paths.items || !text_equal(path[0], path[-1])) &&
            !copy_entry(git, subtree(git->arena, tree, *path)))
            return false;
    return true;
}

static bool find_commit(struct git *git, const char *revision, struct checkout *checkout)
{
    checkout->commit = git_ask(git, checkout->origin, "rev-parse", "--quiet", "--verify", "--end-of-options",
                               arena_printf(git->arena, "%s^{commit}", revision));
    if (checkout->commit || git->interrupted_by)
        return checkout->commit != NULL;
    error_set(git->error, "--against: %s has no commit '%.200s'", checkout->origin, revision);
    return remedy(git->error,
                  "fetch it first; a shallow clone, as in CI, has only its own branch's last commit");
}

static bool make_temporary(struct git *git, struct checkout *checkout)
{
    const char *parent = getenv("TMPDIR");
    parent = parent && *parent ? parent : "/tmp";
    char real[PATH_MAX];
    char *path = arena_printf(git->arena, "%s/xstat-XXXXXX", realpath(parent, real) ? real : parent);
    if (!mkdtemp(path)) {
        error_set(git->error, "cannot make a folder in %s: %m", parent);
        return remedy(git->error, "set TMPDIR to one with room for two builds");
    }
    checkout->temporary = path;
    checkout->old_tree = file_join(git->arena, path, "old");
    checkout->new_tree = file_join(git->arena, path, "new");
    return true;
}

bool checkout_make(struct git *git, const char *folder, const char *revision, struct checkout *checkout)
{
    git_forget_repository();
    *checkout = (struct checkout){.origin = git_ask(git, folder, "rev-parse", "--show-toplevel")};
    if (!checkout->origin && !git->interrupted_by)
        return within_context(git->error, "--against needs the suite to be in a git repository");
    checkout->prefix = checkout->origin ? git_ask(git, folder, "rev-parse", "--show-prefix") : NULL;
    if (!checkout->prefix || !find_commit(git, revision, checkout) || !make_temporary(git, checkout))
        return false;
    const struct site old = {.origin = checkout->origin, .tree = checkout->old_tree},
                      new = {.origin = checkout->origin, .tree = checkout->new_tree};
    // The copy comes first, so that a TMPDIR inside the tree holds nothing else.
    if (!copy_working_tree(git, (struct tree){new.origin, new.tree, &new}))
        return false;
    return export_commit(git, (struct tree){old.origin, old.tree, &old}, checkout->commit);
}

void checkout_remove(const struct checkout *checkout)
{
    if (checkout->temporary)
        file_tree_remove(checkout->temporary);
}
