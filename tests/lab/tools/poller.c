/*
 * poller [-i MS] [-t MS] [-l MS] [-r FILE] METRIC...
 * Fetches counters from pmcd every -i ms (default 1), for -t ms or until SIGTERM, and judges each
 * value. The counters must count cycles or a clock, which in the guests gain one a nanosecond, so
 * the truth is the time that has passed. -l is how far a value may lag behind that: 0, the default,
 * unless it is multiplexed. -r names a file to create after the first fetch.
 *
 * Prints a line for each metric and instance:
 *     NAME INSTANCE values=N gaps=N frozen=N backwards=N spikes=N truth=RATIO
 * A gap is a run of fetches with no value. RATIO is the gain from the first value to the last, over
 * the time between them. Exits 1 if any value was frozen, went backwards or spiked.
 */
#include <err.h>
#include <pcp/pmapi.h>
#include <signal.h>
#include <stdbool.h>

enum {
    MAX_METRICS = 32,
    MAX_CPUS = 64
};

static const double NS_PER_MS = 1e6;
/* QEMU reads a counter and the clock at different moments, and the host may run between them. */
static const double SPIKE_FACTOR = 1.1, SPIKE_SLACK_NS = 50e6;

/* The agent read its counter at some time between these two. */
struct sample {
    double value, asked_ns, answered_ns;
};

struct series {
    struct sample first, last;
    struct sample changed; /* the first sample that had the latest value */
    long last_fetch;
    long values, gaps, frozen, backwards, spikes;
};

struct poller {
    double lag_ns;
    long fetches;
    int metrics;
    char **names;
    pmID ids[MAX_METRICS];
    int types[MAX_METRICS];
    struct series series[MAX_METRICS][MAX_CPUS];
};

static double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void must(int status, const char *what)
{
    if (status < 0)
        errx(2, "%s: %s", what, pmErrStr(status));
}

static void judge(struct series *series, const struct sample *now, double lag_ns, const char *name)
{
    double gain = now->value - series->changed.value;
    double least_ns = now->asked_ns - series->changed.answered_ns;
    double most_ns = now->answered_ns - series->changed.asked_ns;
    long *fault = NULL;

    if (gain < 0)
        fault = &series->backwards;
    else if (gain == 0 && least_ns > lag_ns)
        fault = &series->frozen;
    else if (gain > (most_ns + lag_ns) * SPIKE_FACTOR + SPIKE_SLACK_NS)
        fault = &series->spikes;
    if (fault && ++*fault <= 3)
        warnx("%s gained %.0f in %.0f to %.0f ns", name, gain, least_ns, most_ns);
    if (gain != 0)
        series->changed = *now;
}

static void record(struct poller *poller, int metric, int cpu, const struct sample *now)
{
    struct series *series = &poller->series[metric][cpu];
    if (series->values++ == 0) {
        series->first = series->changed = *now;
    } else {
        series->gaps += series->last_fetch != poller->fetches - 1;
        judge(series, now, poller->lag_ns, poller->names[metric]);
    }
    series->last = *now;
    series->last_fetch = poller->fetches;
}

static void fetch(struct poller *poller)
{
    pmResult *result;
    struct sample now = {.asked_ns = now_ns()};
    must(pmFetch(poller->metrics, poller->ids, &result), "fetch");
    now.answered_ns = now_ns();
    poller->fetches++;

    for (int metric = 0; metric < poller->metrics; metric++) {
        const pmValueSet *set = result->vset[metric];
        for (int i = 0; i < set->numval; i++) {
            const pmValue *value = &set->vlist[i];
            pmAtomValue atom;
            must(pmExtractValue(set->valfmt, value, poller->types[metric], &atom, PM_TYPE_DOUBLE),
                 poller->names[metric]);
            if (value->inst < 0 || value->inst >= MAX_CPUS)
                errx(2, "%s: instance %d is not a CPU", poller->names[metric], value->inst);
            now.value = atom.d;
            record(poller, metric, value->inst, &now);
        }
    }
    pmFreeResult(result);
}

static void look_up(struct poller *poller)
{
    must(pmNewContext(PM_CONTEXT_HOST, "local:"), "pmcd");
    for (int i = 0; i < poller->metrics; i++) {
        const char *name = poller->names[i];
        pmDesc desc;
        must(pmLookupName(1, &name, &poller->ids[i]), name);
        must(pmLookupDesc(poller->ids[i], &desc), name);
        poller->types[i] = desc.type;
    }
}

static double middle_ns(const struct sample *sample)
{
    return (sample->asked_ns + sample->answered_ns) / 2;
}

static bool report(const struct poller *poller)
{
    bool sound = true;
    for (int metric = 0; metric < poller->metrics; metric++) {
        for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
            const struct series *s = &poller->series[metric][cpu];
            if (s->values == 0)
                continue;
            double span_ns = middle_ns(&s->last) - middle_ns(&s->first);
            printf("%s cpu%d values=%ld gaps=%ld frozen=%ld backwards=%ld spikes=%ld truth=%.4f\n",
                   poller->names[metric], cpu, s->values,
                   s->gaps + (s->last_fetch != poller->fetches), s->frozen, s->backwards, s->spikes,
                   span_ns > 0 ? (s->last.value - s->first.value) / span_ns : 0);
            sound = sound && s->frozen + s->backwards + s->spikes == 0;
        }
    }
    return sound;
}

int main(int argc, char **argv)
{
    static struct poller poller;
    const char *ready = NULL;
    long interval_ms = 1;
    double duration_ms = 1e9;

    for (int option; (option = getopt(argc, argv, "i:l:r:t:")) != -1;) {
        if (option == 'i')
            interval_ms = strtol(optarg, NULL, 10);
        else if (option == 'l')
            poller.lag_ns = strtod(optarg, NULL) * NS_PER_MS;
        else if (option == 'r')
            ready = optarg;
        else if (option == 't')
            duration_ms = strtod(optarg, NULL);
        else
            return 2;
    }
    poller.names = argv + optind;
    poller.metrics = argc - optind;
    if (poller.metrics < 1 || poller.metrics > MAX_METRICS)
        errx(2, "usage: poller [-i MS] [-t MS] [-l MS] [-r FILE] METRIC...");
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTERM);
    sigprocmask(SIG_BLOCK, &stop, NULL);
    look_up(&poller);

    /* An emulator runs code slowly the first time, which would blur when the first value was read.
     */
    pmResult *unused;
    must(pmFetch(poller.metrics, poller.ids, &unused), "fetch");
    pmFreeResult(unused);

    fetch(&poller);
    if (ready && creat(ready, 0644) < 0)
        err(2, "%s", ready);
    struct timespec interval = {interval_ms / 1000, interval_ms % 1000 * 1000000};
    double end_ns = now_ns() + duration_ms * NS_PER_MS;
    for (bool last = false; !last;) {
        last = sigtimedwait(&stop, NULL, &interval) == SIGTERM || now_ns() >= end_ns;
        fetch(&poller);
    }
    return !report(&poller);
}
