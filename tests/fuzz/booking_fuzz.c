/* perfalloc's request to the agent. */
#include "tests/fuzz/fuzz.h"

#include "agent/booking.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct cpuset cpus = {0};

    if (booking_decode(data, size, &cpus)) {
        struct booking_request request = booking_encode(&cpus);

        require(size == sizeof(request) && memcmp(&request, data, size) == 0);
    } else {
        require(!cpus.count);
    }
    cpuset_clear(&cpus);
    return 0;
}
