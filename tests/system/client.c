/*
 * client [-l] [-i INSTANCE_ID] [-n FETCHES] [-w MILLISECONDS] NAME...
 *
 * Fetches the metrics at or under the names from the local pmcd, with a wait between fetches. Then
 * prints for each: its name, how many values it had, and the rate of their sum per second. Fails if
 * a counter goes backwards or the number of values changes. With -n 0 it fetches until SIGTERM.
 * With -l a last line has "longest", the slowest fetch in milliseconds, and the number of fetches.
 */
#include "base/array.h"
#include "base/text.h"
#include "kernel/clock.h"
#include "tests/system/must.h"

#include <pcp/pmapi.h>
#include <signal.h>
#include <unistd.h>

struct watched {
    char *name;
    pmDesc desc;
    int count;
    double first;
    double last;
};

struct watch {
    ARRAY(struct watched) metrics;
    ARRAY(pmID) pmids;
    double first_s;
    double last_s;
    double longest_s;
};

static void add_metric(const char *name, void *context)
{
    struct watch *watch = context;
    struct watched metric = {.name = text_copy(name)};
    pmID pmid;

    must(pmLookupName(1, (void *)&name, &pmid), name);
    must(pmLookupDesc(pmid, &metric.desc), name);
    array_add(&watch->metrics, metric);
    array_add(&watch->pmids, pmid);
}

static void take(struct watched *metric, const pmValueSet *set, bool first)
{
    const pmValue *values = set->vlist;
    double sum = 0;
    pmAtomValue atom;

    must(set->numval, metric->name);
    for (int i = 0; i < set->numval; i++)
        if (pmExtractValue(set->valfmt, &values[i], metric->desc.type, &atom, PM_TYPE_DOUBLE) >= 0)
            sum += atom.d;
    if (first) {
        metric->count = set->numval;
        metric->first = metric->last = sum;
    }
    if (set->numval != metric->count)
        must(PM_ERR_INST, metric->name);
    if (metric->desc.sem == PM_SEM_COUNTER && sum < metric->last)
        must(PM_ERR_SIGN, metric->name);
    metric->last = sum;
}

static void fetch(struct watch *watch, bool first)
{
    double start_s = (double)clock_now_ns() / 1e9;
    pmResult *result;

    must(pmFetch((int)watch->pmids.count, watch->pmids.at, &result), "fetch");
    watch->last_s = (double)clock_now_ns() / 1e9;
    if (watch->last_s - start_s > watch->longest_s)
        watch->longest_s = watch->last_s - start_s;
    if (first)
        watch->first_s = watch->last_s;

    pmValueSet **sets = result->vset;
    for (size_t i = 0; i < watch->metrics.count; i++)
        take(&watch->metrics.at[i], sets[i], first);
    pmFreeResult(result);
}

static bool told_to_stop(void)
{
    sigset_t pending;

    return sigpending(&pending) == 0 && sigismember(&pending, SIGTERM);
}

int main(int argc, char **argv)
{
    static struct watch watch;
    int instance = -1;
    int fetches = 2;
    int wait_ms = 0;
    int done = 0;
    bool longest = false;
    sigset_t stop;

    for (int option; (option = getopt(argc, argv, "i:ln:w:")) != -1;) {
        must(option == '?' ? -EINVAL : 0, "options");
        if (option == 'l')
            longest = true;
        else
            *(option == 'i'   ? &instance
              : option == 'n' ? &fetches
                              : &wait_ms) = (int)strtol(optarg, NULL, 10);
    }
    must(pmNewContext(PM_CONTEXT_HOST, "local:"), "pmcd");
    for (int i = optind; i < argc; i++)
        must(pmTraversePMNS_r(argv[i], add_metric, &watch), argv[i]);
    if (instance >= 0 && watch.metrics.count) {
        must(pmDelProfile(watch.metrics.at[0].desc.indom, 0, NULL), "profile");
        must(pmAddProfile(watch.metrics.at[0].desc.indom, 1, &instance), "profile");
    }
    sigemptyset(&stop);
    sigaddset(&stop, SIGTERM);
    sigprocmask(SIG_BLOCK, fetches ? NULL : &stop, NULL);
    for (; fetches ? done < fetches : !told_to_stop(); done++) {
        if (done && wait_ms)
            usleep((unsigned)wait_ms * 1000);
        fetch(&watch, done == 0);
    }
    array_each (metric, &watch.metrics)
        printf("%s %d %.1f\n", metric->name, metric->count,
               done > 1 ? (metric->last - metric->first) / (watch.last_s - watch.first_s) : 0);
    if (longest)
        printf("longest %.1f %d\n", watch.longest_s * 1000, done);
    return EXIT_SUCCESS;
}
