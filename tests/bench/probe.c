/*
 * probe [-n FETCHES] [-w MILLISECONDS] [-c CLIENTS] [-p PID]... ROOT PATTERN
 * probe -s PMCD_PID METRIC | -r NEW_FILE FILE METRIC
 *
 * Fetches the metrics under ROOT that match PATTERN from the local pmcd, and prints: the values in
 * one fetch, the microseconds that a fetch takes, and the CPU microseconds per fetch of each -p.
 * -s sends pmcd SIGHUP, so that it starts the agent, and -r renames a configuration into place.
 * Both print the microseconds until METRIC has a value above 0.
 */
#include "base/array.h"
#include "tests/system/must.h"

#include <fnmatch.h>
#include <pcp/pmapi.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

struct probe {
    const char *pattern;
    ARRAY(pmID) pmids;
    ARRAY(clockid_t) clocks;
    long fetches;
    long wait_ms;
    long clients;
};

static double now_us(clockid_t clock)
{
    struct timespec now;

    must(clock_gettime(clock, &now) < 0 ? -errno : 0, "clock");
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static void add_metric(const char *name, void *context)
{
    struct probe *probe = context;
    pmID pmid;

    if (fnmatch(probe->pattern, name, 0) != 0)
        return;
    must(pmLookupName(1, (void *)&name, &pmid), name);
    array_add(&probe->pmids, pmid);
}

static int count_values(const struct probe *probe)
{
    pmResult *result;
    int count = 0;

    must(pmFetch((int)probe->pmids.count, probe->pmids.at, &result), "fetch");
    pmValueSet **sets = result->vset;
    for (int i = 0; i < result->numpmid; i++)
        count += must(sets[i]->numval, "a metric");
    pmFreeResult(result);
    return count;
}

/* Returns the time spent fetching. */
static double fetch_all(const struct probe *probe, int values)
{
    double spent_us = 0;

    for (long i = 0; i < probe->fetches; i++) {
        if (probe->wait_ms)
            usleep((useconds_t)probe->wait_ms * 1000);
        double start_us = now_us(CLOCK_MONOTONIC);
        must(count_values(probe) == values ? 0 : PM_ERR_VALUE, "the number of values changed");
        spent_us += now_us(CLOCK_MONOTONIC) - start_us;
    }
    return spent_us;
}

/* They connect one by one, as pmcd's backlog is short, and start when the gate closes. */
static double fetch_in_crowd(const struct probe *probe, int values)
{
    int gate[2];
    int status;

    must(socketpair(AF_UNIX, SOCK_STREAM, 0, gate) < 0 ? -errno : 0, "socketpair");
    for (long i = 0; i < probe->clients; i++) {
        char byte = 0;

        if (must(fork(), "fork") == 0) {
            close(gate[0]);
            must(pmNewContext(PM_CONTEXT_HOST, "local:"), "pmcd");
            must(write(gate[1], &byte, 1) == 1 && read(gate[1], &byte, 1) == 0 ? 0 : -EIO, "gate");
            fetch_all(probe, values);
            _exit(EXIT_SUCCESS);
        }
        alarm(10);
        must(read(gate[0], &byte, 1) == 1 ? 0 : -EIO, "a client");
        alarm(0);
    }

    double start_us = now_us(CLOCK_MONOTONIC);
    close(gate[0]);
    while (wait(&status) > 0)
        must(status ? PM_ERR_GENERIC : 0, "a client");
    return now_us(CLOCK_MONOTONIC) - start_us;
}

static bool is_counting(const char *name)
{
    pmResult *result;
    pmAtomValue atom = {0};
    pmID pmid;

    if (pmLookupName(1, (void *)&name, &pmid) < 0 || pmFetch(1, &pmid, &result) < 0)
        return false;
    if (result->vset[0]->numval > 0)
        pmExtractValue(result->vset[0]->valfmt, result->vset[0]->vlist, PM_TYPE_64, &atom,
                       PM_TYPE_64);
    pmFreeResult(result);
    return atom.ll > 0;
}

static void time_first_value(int option, char **operands)
{
    const char *name = operands[option == 's' ? 1 : 2];
    double start_us = now_us(CLOCK_MONOTONIC);
    int status = option == 's' ? kill((pid_t)strtol(operands[0], NULL, 10), SIGHUP)
                               : rename(operands[0], operands[1]);

    must(status < 0 ? -errno : 0, operands[0]);
    while (!is_counting(name)) {
        must(now_us(CLOCK_MONOTONIC) - start_us > 6e7 ? PM_ERR_TIMEOUT : 0, name);
        usleep(500);
    }
    printf("%.0f\n", now_us(CLOCK_MONOTONIC) - start_us);
}

static void time_fetches(struct probe *probe, const char *root)
{
    must(pmTraversePMNS_r(root, add_metric, probe), root);

    int values = count_values(probe);
    double count = (double)(probe->fetches * probe->clients);
    double *before_us = alloc_zero(probe->clocks.count, sizeof(*before_us));
    for (size_t i = 0; i < probe->clocks.count; i++)
        before_us[i] = now_us(probe->clocks.at[i]);
    double spent_us = probe->clients > 1 ? fetch_in_crowd(probe, values) : fetch_all(probe, values);
    printf("%d %.2f", values, spent_us / count);
    for (size_t i = 0; i < probe->clocks.count; i++)
        printf(" %.2f", (now_us(probe->clocks.at[i]) - before_us[i]) / count);
    printf("\n");
    free(before_us);
}

int main(int argc, char **argv)
{
    static struct probe probe = {.fetches = 1, .clients = 1};
    int action = 0;
    clockid_t clock;

    for (int option; (option = getopt(argc, argv, "n:w:c:p:sr")) != -1;) {
        must(option == '?' ? -EINVAL : 0, "options");
        if (option == 's' || option == 'r') {
            action = option;
            continue;
        }
        long number = strtol(optarg, NULL, 10);
        if (option == 'p') {
            must(-clock_getcpuclockid((pid_t)number, &clock), optarg);
            array_add(&probe.clocks, clock);
        } else {
            *(option == 'n'   ? &probe.fetches
              : option == 'w' ? &probe.wait_ms
                              : &probe.clients) = number;
        }
    }
    must(argc - optind == (action == 'r' ? 3 : 2) ? 0 : -EINVAL, "operands");
    must(pmNewContext(PM_CONTEXT_HOST, "local:"), "pmcd");
    probe.pattern = argv[optind + 1];
    if (action)
        time_first_value(action, argv + optind);
    else
        time_fetches(&probe, argv[optind]);
    return EXIT_SUCCESS;
}
