#include "kernel/privilege.h"

#include "base/alloc.h"
#include "base/sysfs.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <pwd.h>
#include <seccomp.h>
#include <sys/fsuid.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef CAP_PERFMON
#define CAP_PERFMON 38
#endif

#define BIT(capability) (UINT64_C(1) << (capability))

/* libseccomp skips the calls that an architecture lacks. */
static const int allowed_calls[] = {
    SCMP_SYS(perf_event_open), SCMP_SYS(recvmsg),    SCMP_SYS(sendmsg), SCMP_SYS(close),
    SCMP_SYS(exit_group),      SCMP_SYS(read),       SCMP_SYS(getcwd),  SCMP_SYS(getdents64),
    SCMP_SYS(readlink),        SCMP_SYS(readlinkat), SCMP_SYS(stat),    SCMP_SYS(lstat),
    SCMP_SYS(fstat),           SCMP_SYS(newfstatat), SCMP_SYS(statx),   SCMP_SYS(brk),
    SCMP_SYS(munmap),          SCMP_SYS(mremap),     SCMP_SYS(madvise), SCMP_SYS(sigaltstack),
};

static uint64_t permitted_capabilities(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct data[_LINUX_CAPABILITY_U32S_3] = {{0}};

    syscall(SYS_capget, &header, data);
    return (uint64_t)data[1].permitted << 32 | data[0].permitted;
}

/* This takes CAP_SETPCAP. Without that, no_new_privs alone keeps capabilities from coming back. */
static void bound_capabilities(uint64_t kept)
{
    for (unsigned long capability = 0; capability < 64; capability++)
        if (!(kept & BIT(capability)))
            prctl(PR_CAPBSET_DROP, capability, 0UL, 0UL, 0UL);
}

static int keep_capabilities(uint64_t kept)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct data[_LINUX_CAPABILITY_U32S_3] = {
        {.effective = (uint32_t)kept, .permitted = (uint32_t)kept},
        {.effective = (uint32_t)(kept >> 32), .permitted = (uint32_t)(kept >> 32)},
    };

    if (syscall(SYS_capset, &header, data) < 0 ||
        prctl(PR_SET_NO_NEW_PRIVS, 1UL, 0UL, 0UL, 0UL) < 0)
        return -errno;
    return 0;
}

int privilege_drop(const char *user)
{
    bound_capabilities(0);
    if (geteuid() == 0) {
        const struct passwd *entry = getpwnam(user);

        if (!entry)
            return -ENOENT;
        uid_t uid = entry->pw_uid;
        gid_t gid = entry->pw_gid;
        if (uid != 0 && (setgroups(1, &gid) < 0 || setresgid(gid, gid, gid) < 0 ||
                         setresuid(uid, uid, uid) < 0))
            return -errno;
    }
    return keep_capabilities(0);
}

bool privilege_open_files_as(const char *user)
{
    const struct passwd *entry = user ? getpwnam(user) : NULL;

    if (geteuid() != 0 || (user && (!entry || setgroups(0, NULL) < 0)))
        return false;
    setfsgid(entry ? entry->pw_gid : getegid());
    setfsuid(entry ? entry->pw_uid : 0);
    return true;
}

/* CAP_PERFMON came with Linux 5.8, and does not pass Debian's and Ubuntu's levels above 2. */
static uint64_t needed_capability(void)
{
    struct sysfs *sysfs = sysfs_new(NULL);
    char *level = sysfs_read(sysfs, "/proc/sys/kernel/perf_event_paranoid");
    bool strict = level && strtol(level, NULL, 10) > 2;
    uint64_t permitted = permitted_capabilities();
    uint64_t perfmon = permitted & BIT(CAP_PERFMON);
    uint64_t admin = permitted & BIT(CAP_SYS_ADMIN);

    free(level);
    sysfs_free(sysfs);
    return admin && (strict || !perfmon) ? admin : perfmon;
}

/* Other calls fail instead of killing, since the C library may try ones that it can do without. */
static int filter_calls(void)
{
    const struct scmp_arg_cmp read_only =
        SCMP_A2(SCMP_CMP_MASKED_EQ, O_ACCMODE | O_CREAT | O_TRUNC, O_RDONLY);
    const struct scmp_arg_cmp no_code = SCMP_A2(SCMP_CMP_MASKED_EQ, PROT_EXEC, 0);
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));

    if (!filter)
        return -ENOSYS;
    int error = seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(openat), 1, read_only);
    if (!error)
        error = seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(mmap), 1, no_code);
    for (size_t i = 0; i < COUNT_OF(allowed_calls) && !error; i++)
        error = seccomp_rule_add(filter, SCMP_ACT_ALLOW, allowed_calls[i], 0);
    if (!error)
        error = seccomp_load(filter);
    seccomp_release(filter);
    return error;
}

int privilege_confine(void)
{
    uint64_t kept = needed_capability();

    bound_capabilities(kept);
    int error = keep_capabilities(kept);
    return error ? error : filter_calls();
}

size_t privilege_raise_file_limit(void)
{
    struct rlimit limit = {0};

    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    getrlimit(RLIMIT_NOFILE, &limit);
    return (size_t)limit.rlim_cur;
}
