#include "kernel/zone.h"

#include "kernel/clock.h"
#include "machine/machine.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

static const char *const file_names[] = {
    [POWERCAP_ENERGY_UJ] = "energy_uj",
    [POWERCAP_LONG_TERM_MAX_UW] = "constraint_0_max_power_uw",
    [POWERCAP_SHORT_TERM_MAX_UW] = "constraint_1_max_power_uw",
};

static int open_file(uint64_t zone, const char *name, const struct file_opener *opener)
{
    char *path = text_format("/sys/class/powercap/intel-rapl:%" PRIx64, zone >> 8);

    if (zone & 0xff)
        text_append(&path, ":%" PRIx64, (zone & 0xff) - 1);
    text_append(&path, "/%s", name);

    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        fd = errno == EACCES && opener ? opener->open(opener->context, path) : -errno;
    free(path);
    return fd;
}

static int read_number(int fd, uint64_t *number)
{
    char text[32];
    ssize_t size = pread(fd, text, sizeof(text) - 1, 0);

    if (size < 0)
        return -errno;
    text[size] = '\0';
    return text_to_u64(text_trim(text), number) ? 0 : -EIO;
}

static int read_range(uint64_t zone, const struct file_opener *opener, uint64_t *range_uj)
{
    int fd = open_file(zone, "max_energy_range_uj", opener);

    if (fd < 0)
        return fd;
    int error = read_number(fd, range_uj);
    close(fd);
    return error || *range_uj ? error : -EIO;
}

static int advance(struct zone_counter *counter)
{
    uint64_t now_ns = clock_now_ns();
    uint64_t value = 0;
    int error = read_number(counter->fd, &value);

    if (error)
        return error;
    if (counter->range_uj && value > counter->range_uj)
        return -EIO;
    if (!counter->range_uj)
        counter->count = value;
    else if (counter->on)
        counter->count +=
            value - counter->last_uj + (value < counter->last_uj ? counter->range_uj : 0);
    if (counter->on)
        counter->enabled_ns += now_ns - counter->last_ns;
    counter->last_uj = value;
    counter->last_ns = now_ns;
    return 0;
}

int zone_counter_open(struct zone_counter *counter, const struct event_attr *event,
                      const struct file_opener *opener)
{
    uint64_t zone = event->config[0];
    uint64_t file = event->config[1];
    int error = 0;

    *counter = (struct zone_counter){.fd = -1};
    if (file >= COUNT_OF(file_names))
        return -EINVAL;
    if (file == POWERCAP_ENERGY_UJ)
        error = read_range(zone, opener, &counter->range_uj);
    int fd = error ? error : open_file(zone, file_names[file], opener);
    if (fd < 0)
        return fd;

    /* A zone may list a file that its hardware cannot answer for. */
    counter->fd = fd;
    error = advance(counter);
    if (error) {
        close(fd);
        counter->fd = -1;
    }
    return error;
}

int zone_counter_enable(struct zone_counter *counter, bool on)
{
    int error = advance(counter);

    counter->on = on && !error;
    return error;
}

int zone_counter_read(struct zone_counter *counter, uint64_t *words, size_t capacity)
{
    int error = capacity > READ_COUNTS ? advance(counter) : -ENOSPC;

    if (error)
        return error;
    words[READ_MEMBERS] = 1;
    words[READ_ENABLED_NS] = counter->enabled_ns;
    words[READ_RUNNING_NS] = counter->enabled_ns;
    words[READ_COUNTS] = counter->count;
    return READ_COUNTS + 1;
}
