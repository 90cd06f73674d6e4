#include "kernel/opener_child.h"

#include "kernel/channel.h"
#include "kernel/order.h"
#include "kernel/perf.h"
#include "kernel/privilege.h"
#include "kernel/trust.h"
#include "machine/machine.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <linux/perf_event.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

struct known_pmu {
    uint64_t type;
    bool counts;
};

struct child {
    int socket;
    const char *config_path;
    ARRAY(struct known_pmu) pmus;
};

static void read_pmus(struct child *child)
{
    struct sysfs *sysfs = sysfs_new(NULL);
    struct strings names = {0};

    child->pmus.count = 0;
    sysfs_list(sysfs, &names, PMU_DIRECTORY);
    array_each (name, &names) {
        char *type = sysfs_read(sysfs, PMU_DIRECTORY "/%s/type", *name);
        struct known_pmu pmu = {.counts = pmu_name_counts(*name)};

        if (type && text_to_u64(type, &pmu.type))
            array_add(&child->pmus, pmu);
        free(type);
    }
    strings_clear(&names);
    sysfs_free(sysfs);
}

static int vet_type(const struct child *child, uint32_t type)
{
    array_each (pmu, &child->pmus)
        if (pmu->type == type)
            return pmu->counts ? 0 : -EPERM;
    return -ENOENT;
}

/* Probes and trace units have no fixed type, and a driver may be loaded at any time. */
static int vet_event(void *context, const struct event_attr *event)
{
    if (event->type < PERF_TYPE_MAX)
        return event->type == PERF_TYPE_BREAKPOINT ? -EPERM : 0;
    if (vet_type(context, event->type) == -ENOENT)
        read_pmus(context);
    return vet_type(context, event->type);
}

static int open_file(const struct child *child, const char *path)
{
    bool is_config = strcmp(path, child->config_path) == 0 && !strstr(path, "..");
    struct stat info;

    if (is_config ? !trust_path(path) : !order_allows_file(path))
        return -EACCES;
    if (stat(path, &info) < 0)
        return -errno;
    if (!S_ISREG(info.st_mode))
        return S_ISDIR(info.st_mode) ? -EISDIR : -ENXIO;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    return fd < 0 ? -errno : fd;
}

static int answer(const struct child *child, int *results, size_t count)
{
    int fds[KERNEL_GROUP_MAX];
    size_t opened = 0;

    for (size_t i = 0; i < count; i++)
        if (results[i] >= 0)
            fds[opened++] = results[i];
    int error = channel_send(child->socket, "", 1, fds, opened);
    /* ETOOMANYREFS: the open-file limit also bounds the descriptors that are on their way. */
    if (error == -ETOOMANYREFS)
        error = channel_send(child->socket, "", 1, NULL, 0);
    while (opened)
        close(fds[--opened]);
    return error ? error : channel_send(child->socket, results, count * sizeof(*results), NULL, 0);
}

static int serve_order(struct child *child)
{
    struct order order;
    int results[KERNEL_GROUP_MAX] = {0};
    int cgroup_fd = -1;
    size_t fd_count = 1;
    ssize_t size = channel_receive(child->socket, &order, sizeof(order), &cgroup_fd, &fd_count);

    if (size < 0)
        return (int)size;
    if (!order_is_valid(&order, (size_t)size))
        return -EBADMSG;
    if (order.kind == ORDER_FILE) {
        results[0] = open_file(child, order.path);
    } else {
        struct group_request request = {
            .events = order.events,
            .count = order.count,
            .limit = order.limit,
            .cpu = order.cpu,
            .cgroup_fd = cgroup_fd,
        };

        perf_open_group(&request, vet_event, child, results);
    }
    if (cgroup_fd >= 0)
        close(cgroup_fd);
    return answer(child, results, order.count);
}

/* pmcd knows that an agent has gone when its pipes close, so they must not stay open here. */
static int close_inherited(int kept)
{
    DIR *directory = opendir("/proc/self/fd");
    uint64_t fd;

    if (!directory)
        return -errno;
    for (const struct dirent *entry; (entry = readdir(directory));)
        if (text_to_u64(entry->d_name, &fd) && (int)fd != kept && (int)fd != dirfd(directory))
            close((int)fd);
    closedir(directory);
    return 0;
}

/* Scripts find the agent by its name, in the command line too, and expect one process. */
static void rename_process(void)
{
    static const char name[] = "perf-opener";
    size_t room = strlen(program_invocation_name);

    prctl(PR_SET_NAME, name);
    memset(program_invocation_name, 0, room);
    memcpy(program_invocation_name, name, strnlen(name, room));
}

/*
 * The agent writes to libpfm's data, and would leave this process a copy that it never uses. What
 * lies up to the end of the dynamic section stays, for the dynamic linker.
 */
static int forget_libpfm(struct dl_phdr_info *library, size_t size, void *context)
{
    uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
    uintptr_t start = UINTPTR_MAX;
    uintptr_t end = 0;

    (void)size;
    (void)context;
    for (int i = 0; strstr(library->dlpi_name, "/libpfm.") && i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
        uintptr_t past = library->dlpi_addr + segment->p_vaddr + segment->p_memsz;

        if (segment->p_type == PT_DYNAMIC)
            start = past - past % page + page;
        else if (segment->p_type == PT_LOAD && (segment->p_flags & PF_W))
            end = past;
    }
    if (start < end)
        syscall(SYS_madvise, start, end - start, MADV_DONTNEED);
    return 0;
}

int opener_child_run(int socket, const char *config_path)
{
    struct child child = {.socket = socket, .config_path = config_path};

    rename_process();
    signal(SIGHUP, SIG_IGN);
    signal(SIGINT, SIG_IGN);
    int error = close_inherited(socket);
    if (!error)
        error = privilege_confine();
    dl_iterate_phdr(forget_libpfm, NULL);
    malloc_trim(0);
    channel_send(socket, &error, sizeof(error), NULL, 0);
    while (!error)
        error = serve_order(&child);
    free(child.pmus.at);
    return error == -EPIPE ? EXIT_SUCCESS : EXIT_FAILURE;
}
