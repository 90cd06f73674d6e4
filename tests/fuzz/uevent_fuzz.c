/* The kernel's notice of hotplug. */
#include "tests/fuzz/fuzz.h"

#include "agent/hotplug.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct hotplug_news news = {0};

    hotplug_parse((const char *)data, size, &news);
    cpuset_each (cpu, &news.stopped)
        require(news.changed && cpu >= 0 && cpu < CPU_LIMIT);
    cpuset_clear(&news.stopped);
    return 0;
}
