#include "agent/hotplug.h"

#include "base/text.h"

#include <errno.h>
#include <linux/netlink.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define CPU_DEVICE "/devices/system/cpu/cpu"

enum {
    KERNEL_UEVENTS = 1, /* the netlink group; udev's own copies go to another */
    UEVENT_SIZE = 8192,
    DRAIN_LIMIT = 1024,
};

int hotplug_open(void)
{
    struct sockaddr_nl address = {.nl_family = AF_NETLINK, .nl_groups = KERNEL_UEVENTS};
    int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, NETLINK_KOBJECT_UEVENT);

    if (fd < 0)
        return -errno;
    if (bind(fd, (struct sockaddr *)&address, sizeof(address)) < 0) {
        int error = -errno;

        close(fd);
        return error;
    }
    return fd;
}

/* "" if there is no such field. */
static const char *field(const char *message, size_t size, const char *key)
{
    const char *end = message + size;

    for (const char *stop; (stop = memchr(message, '\0', (size_t)(end - message)));
         message = stop + 1)
        if (text_starts(message, key))
            return message + strlen(key);
    return "";
}

void hotplug_parse(const char *message, size_t size, struct hotplug_news *news)
{
    const char *subsystem = field(message, size, "SUBSYSTEM=");
    const char *action = field(message, size, "ACTION=");
    const char *device = field(message, size, "DEVPATH=");
    uint64_t cpu;

    if (strcmp(subsystem, "event_source") == 0 || strcmp(subsystem, "powercap") == 0)
        news->changed = true;
    if (strcmp(subsystem, "cpu") != 0)
        return;
    news->changed = true;
    if (strcmp(action, "offline") == 0 && text_starts(device, CPU_DEVICE) &&
        text_to_u64(device + strlen(CPU_DEVICE), &cpu) && cpu < CPU_LIMIT)
        cpuset_add(&news->stopped, (int)cpu);
}

void hotplug_drain(int fd, struct hotplug_news *news)
{
    char message[UEVENT_SIZE];

    for (int i = 0; i < DRAIN_LIMIT; i++) {
        struct sockaddr_nl sender = {0};
        socklen_t length = sizeof(sender);
        ssize_t size = recvfrom(fd, message, sizeof(message), 0, (void *)&sender, &length);

        if (size < 0 && errno != ENOBUFS)
            return;
        if (size < 0)
            news->changed = news->overrun = true;
        else if (sender.nl_pid == 0)
            hotplug_parse(message, (size_t)size, news);
    }
}
