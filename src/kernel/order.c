#include "kernel/order.h"

#include "base/alloc.h"
#include "base/cpuset.h"

#include <fnmatch.h>
#include <string.h>

#define HEADER_SIZE offsetof(struct order, events)

static const char *const allowed_files[] = {
    "/sys/kernel/tracing/available_events",
    "/sys/kernel/tracing/events/*/*/id",
    "/sys/kernel/debug/tracing/available_events",
    "/sys/kernel/debug/tracing/events/*/*/id",
    "/sys/class/powercap/intel-rapl:*/name",
    "/sys/class/powercap/intel-rapl:*/energy_uj",
    "/sys/class/powercap/intel-rapl:*/max_energy_range_uj",
    "/sys/class/powercap/intel-rapl:*/constraint_[01]_max_power_uw",
};

size_t order_size(const struct order *order)
{
    if (order->kind == ORDER_FILE)
        return HEADER_SIZE + strlen(order->path) + 1;
    return HEADER_SIZE + order->count * sizeof(order->events[0]);
}

bool order_is_valid(const struct order *order, size_t size)
{
    if (size <= HEADER_SIZE || size > sizeof(*order))
        return false;
    size_t body = size - HEADER_SIZE;
    if (order->kind == ORDER_FILE)
        return order->count == 1 && body <= sizeof(order->path) &&
               strnlen(order->path, body) == body - 1;
    return order->kind == ORDER_GROUP && order->count <= KERNEL_GROUP_MAX &&
           size == order_size(order) && order->cpu >= 0 && order->cpu < CPU_LIMIT;
}

bool order_allows_file(const char *path)
{
    if (strstr(path, "..") || strstr(path, "//"))
        return false;
    for (size_t i = 0; i < COUNT_OF(allowed_files); i++)
        if (fnmatch(allowed_files[i], path, FNM_PATHNAME | FNM_PERIOD) == 0)
            return true;
    return false;
}
