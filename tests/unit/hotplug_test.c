#include "agent/hotplug.h"
#include "base/alloc.h"
#include "base/text.h"
#include "tests/unit/test.h"

#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* A newline stands for each NUL. */
#define UEVENT(action, device, subsystem)                                                          \
    action "@" device "\nACTION=" action "\nDEVPATH=" device "\nSUBSYSTEM=" subsystem "\nSEQNUM="  \
           "7\n"

static const struct {
    const char *text;
    bool changed;
    const char *stopped;
} cases[] = {
    {UEVENT("offline", "/devices/system/cpu/cpu12", "cpu"), true, "12"},
    {UEVENT("online", "/devices/system/cpu/cpu12", "cpu"), true, ""},
    {UEVENT("add", "/devices/system/cpu/cpu300", "cpu"), true, ""},
    {UEVENT("offline", "/devices/system/cpu/cpu99999", "cpu"), true, ""},
    {UEVENT("add", "/devices/uncore_imc_0", "event_source"), true, ""},
    {UEVENT("remove", "/devices/virtual/powercap/intel-rapl/intel-rapl:0", "powercap"), true, ""},
    {UEVENT("offline", "/devices/system/memory/memory3", "memory"), false, ""},
    {UEVENT("remove", "/devices/virtual/cpuid/cpu1", "cpuid"), false, ""},
    {"SUBSYSTEM=cpu", false, ""},
    {"", false, ""},
};

START_TEST(only_cpus_pmus_and_zones_are_news)
{
    size_t size = strlen(cases[_i].text);
    char *message = alloc_copy(cases[_i].text, size, 1);
    struct hotplug_news news = {0};

    for (size_t i = 0; i < size; i++)
        if (message[i] == '\n')
            message[i] = '\0';
    hotplug_parse(message, size, &news);
    char *stopped = cpuset_format(&news.stopped);
    ck_assert(news.changed == cases[_i].changed);
    ck_assert_str_eq(stopped, cases[_i].stopped);
    cpuset_clear(&news.stopped);
    free(stopped);
    free(message);
}
END_TEST

START_TEST(a_drain_gathers_all_that_is_waiting)
{
    static const char first[] = "ACTION=offline\0DEVPATH=/devices/system/cpu/cpu5\0SUBSYSTEM=cpu";
    static const char second[] = "ACTION=offline\0DEVPATH=/devices/system/cpu/cpu2\0SUBSYSTEM=cpu";
    struct hotplug_news news = {0};
    int ends[2];

    /* A sender with no address reads as port 0, which is the kernel's. */
    ck_assert_int_eq(socketpair(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK, 0, ends), 0);
    ck_assert_int_gt(write(ends[1], first, sizeof(first)), 0);
    ck_assert_int_gt(write(ends[1], second, sizeof(second)), 0);
    hotplug_drain(ends[0], &news);
    char *stopped = cpuset_format(&news.stopped);
    ck_assert(news.changed && !news.overrun);
    ck_assert_str_eq(stopped, "2,5");
    cpuset_clear(&news.stopped);
    free(stopped);
    close(ends[0]);
    close(ends[1]);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("hotplug");
    TCase *tests = tcase_create("uevents");

    tcase_add_loop_test(tests, only_cpus_pmus_and_zones_are_news, 0, COUNT_OF(cases));
    tcase_add_test(tests, a_drain_gathers_all_that_is_waiting);
    suite_add_tcase(suite, tests);
    return suite;
}
