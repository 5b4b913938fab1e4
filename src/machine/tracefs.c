#include "machine/tracefs.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <linux/mount.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

// A mount attached to no folder: no one else sees it, and it goes when xstat does.
static int mount_privately(void)
{
    const int setup = (int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);
    if (setup < 0)
        return -1;
    const bool created = syscall(SYS_fsconfig, setup, FSCONFIG_CMD_CREATE, NULL, NULL, 0) == 0;
    const int mount = created ? (int)syscall(SYS_fsmount, setup, FSMOUNT_CLOEXEC, 0) : -1;
    close(setup);
    return mount;
}

static bool locate(struct machine *machine, struct error *error)
{
    static const char *const places[] = {"/sys/kernel/tracing/events", "/sys/kernel/debug/tracing/events"};
    bool denied = false;
    for (size_t i = 0; i < LENGTH(places) && !machine->tracefs; i++) {
        const char *path = machine_path(machine, "%s", places[i]);
        if (access(path, R_OK | X_OK) == 0)
            machine->tracefs = path;
        else if (i == 0)
            denied = errno == EACCES;
    }
    if (machine->tracefs)
        return true;
    const int mount = machine_is_host(machine) ? mount_privately() : -1;
    if (mount >= 0) {
        machine->tracefs = arena_printf(machine->arena, "/proc/self/fd/%d/events", mount);
        return true;
    }
    if (denied) {
        error_set(error, "tracepoints are listed in /sys/kernel/tracing, which you may not read");
        return remedy(error, "run xstat as root");
    }
    error_set(error, "tracepoints are listed in tracefs, which is not mounted");
    return remedy(error, "run xstat as root, or mount it: sudo mount -t tracefs nodev /sys/kernel/tracing");
}

// Folders are named exactly, bar a few capitals, so a plain name needs no listing.
static string_vec matching_folders(struct arena *arena, const char *parent, const char *glob)
{
    string_vec names = {0}, matches = {0};
    if (!strpbrk(glob, "*?[") && glob[0] != '.' &&
        file_is_folder(arena_printf(arena, "%s/%s", parent, glob))) {
        vec_push(arena, &matches, glob);
        return matches;
    }
    file_list(arena, parent, &names);
    vec_each (name, &names)
        if (fnmatch(glob, *name, FNM_CASEFOLD) == 0 && !text_equal(*name, "enable") &&
            !text_equal(*name, "filter"))
            vec_push(arena, &matches, *name);
    return matches;
}

bool tracefs_match(struct machine *machine, const char *system, const char *name, string_vec *matches,
                   struct error *error)
{
    struct arena *arena = machine->arena;
    *matches = (string_vec){0};
    if (!locate(machine, error))
        return false;
    const string_vec systems = matching_folders(arena, machine->tracefs, system);
    vec_each (folder, &systems) {
        // ftrace's own records are not tracepoints.
        if (text_equal(*folder, "ftrace") && !text_equal(system, "ftrace"))
            continue;
        const string_vec names =
            matching_folders(arena, arena_printf(arena, "%s/%s", machine->tracefs, *folder), name);
        vec_each (event, &names)
            vec_push(arena, matches, arena_printf(arena, "%s:%s", *folder, *event));
    }
    return true;
}

bool tracefs_id(struct machine *machine, const char *tracepoint, uint64_t *id, struct error *error)
{
    const int system_length = (int)strcspn(tracepoint, ":");
    const char *path = arena_printf(machine->arena, "%s/%.*s/%s/id", machine->tracefs, system_length,
                                    tracepoint, tracepoint + system_length + 1);
    const char *text = file_read_value(machine->arena, path);
    if (!text)
        return fail(error, "cannot read the id of the tracepoint %s: %s", tracepoint, strerror(errno));
    if (!text_to_u64(text, id))
        return fail(error, "the tracepoint %s has no id", tracepoint);
    return true;
}

const char *tracefs_probes_path(struct machine *machine)
{
    return arena_printf(machine->arena, "%s/../dynamic_events", machine->tracefs);
}

static bool probes_denied(bool in_kernel, struct error *error)
{
    error_set(error, "this takes a probe, and you may not write to tracefs, where probes are defined");
    if (geteuid() == 0)
        return remedy(error, "in a container, add CAP_SYS_ADMIN, and leave /sys/kernel/tracing writable");
    return remedy(error, "run xstat as root%s",
                  in_kernel ? "" : "; only calls: in one whole command needs no privilege");
}

bool tracefs_check_probes(struct machine *machine, bool in_kernel, struct error *error)
{
    if (!machine_is_host(machine))
        return fail(error, "a probe cannot be set under --sysroot");
    if (!locate(machine, error))
        return probes_denied(in_kernel, error);
    const char *kind = in_kernel ? "kprobe" : "uprobe";
    if (access(arena_printf(machine->arena, "%s/../%s_events", machine->tracefs, kind), F_OK) < 0) {
        error_set(error, "this kernel was built without %ss (CONFIG_%cPROBE_EVENTS)", kind,
                  in_kernel ? 'K' : 'U');
        return in_kernel && remedy(error, "a tracepoint may serve: xstat --list tracepoint");
    }
    if (faccessat(AT_FDCWD, tracefs_probes_path(machine), W_OK, AT_EACCESS) == 0)
        return true;
    return errno == ENOENT ? fail(error, "probes need Linux 5.0") : probes_denied(in_kernel, error);
}
