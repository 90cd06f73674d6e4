/* A message to the privileged opener, as far as its checks. Nothing is opened. */
#include "tests/fuzz/fuzz.h"

#include "kernel/order.h"

#include <sys/param.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct order *order = alloc_resize(NULL, 1, sizeof(*order));

    /* Nothing may rest on bytes that were not received. */
    memset(order, 0xff, sizeof(*order));
    memcpy(order, data, MIN(size, sizeof(*order)));
    if (order_is_valid(order, size)) {
        require(order_size(order) == size && order->count <= KERNEL_GROUP_MAX);
        if (order->kind == ORDER_FILE && order_allows_file(order->path))
            require(text_starts(order->path, "/sys/") && !strstr(order->path, "/../"));
    }
    free(order);
    return 0;
}
