#include "tests/unit/sandbox.h"

#include "base/array.h"
#include "tests/unit/test.h"

#include <dirent.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

static char directory[] = "/tmp/perfevent-unit.XXXXXX";
static struct strings paths;

void sandbox_enter(void)
{
    umask(022);
    ck_assert_ptr_nonnull(mkdtemp(directory));
    ck_assert_int_eq(chmod(directory, 0755), 0);
    ck_assert_int_eq(chdir(directory), 0);
}

void sandbox_leave(void)
{
    sandbox_run("cd / && rm -rf --one-file-system %s", directory);
    strings_clear(&paths);
}

const char *sandbox_path(const char *name)
{
    return array_add(&paths, text_format("%s/%s", directory, name));
}

void sandbox_run(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    char *command = text_vformat(format, args);
    va_end(args);
    /* NOLINTNEXTLINE(cert-env33-c): the commands are the test's own */
    ck_assert_msg(system(command) == 0, "failed: %s", command);
    free(command);
}

void sandbox_cover(const char *covered)
{
    ck_assert_int_eq(unshare(CLONE_NEWNS), 0);
    ck_assert_int_eq(mount("none", "/", "none", MS_REC | MS_PRIVATE, NULL), 0);
    ck_assert_int_eq(mount("none", covered, "tmpfs", 0, "mode=755"), 0);
}

bool sandbox_has_root(const char *behaviour)
{
    if (geteuid() != 0) {
        printf("SKIP: %s (needs root)\n", behaviour);
        fflush(stdout);
    }
    return geteuid() == 0;
}

size_t sandbox_open_descriptors(void)
{
    DIR *fds = opendir("/proc/self/fd");
    size_t count = 0;

    ck_assert_ptr_nonnull(fds);
    while (readdir(fds))
        count++;
    closedir(fds);
    return count;
}
