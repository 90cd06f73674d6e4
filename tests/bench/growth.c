/*
 * How costs grow on simulated machines with ten times the CPUs, and ten times the events. The
 * simulator's own time and memory are included. It runs under Check because the rig does.
 */
#include "pmda/server.h"
#include "tests/sim/rig.h"
#include "tests/unit/sandbox.h"

#include <malloc.h>
#include <time.h>

enum {
    REPEATS = 3,
    BALLAST_BYTES = 256 << 20,
    DOMAIN = 127
};

struct bench {
    struct rig *rig;
    char *config;
    pmdaInterface dispatch;
    ARRAY(pmID) pmids;
};

static double cpu_ms(void)
{
    struct timespec now;

    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static double heap_kib(void)
{
    struct mallinfo2 info = mallinfo2();

    return (double)(info.uordblks + info.hblkhd) / 1024;
}

/* Otherwise only the small machine would fit the caches. Real requests find them cold too. */
static void empty_caches(void)
{
    static volatile char ballast[BALLAST_BYTES];

    for (size_t i = 0; i < sizeof(ballast); i += 64)
        ballast[i]++;
}

static void drain(const struct bench *bench)
{
    while (agent_deadline_ns(bench->rig->agent) == 0)
        agent_work(bench->rig->agent);
}

static void plan(struct bench *bench)
{
    const struct agent *agent = bench->rig->agent;
    struct diags diags = {0};

    plan_free(plan_new(agent->config, agent->machine, &agent->options.plan, &diags));
    diags_clear(&diags);
}

static void reload(struct bench *bench)
{
    rig_reload(bench->rig, bench->config);
    drain(bench);
}

static void take_cpu_offline(struct bench *bench)
{
    rig_set_online(bench->rig, 1, false, true);
    drain(bench);
}

static void bring_cpu_online(struct bench *bench)
{
    rig_set_online(bench->rig, 1, true, true);
    drain(bench);
}

static void fetch(struct bench *bench, size_t count)
{
    pmdaResult *result;

    agent_begin(bench->rig->agent);
    bench->dispatch.version.seven.fetch((int)count, bench->pmids.at, &result,
                                        bench->dispatch.version.seven.ext);
    if (result->vset[0]->numval != sim_cpus(bench->rig->sim))
        ck_abort_msg("%d values", result->vset[0]->numval);
}

static void fetch_all(struct bench *bench)
{
    fetch(bench, bench->pmids.count);
}

static void fetch_one(struct bench *bench)
{
    fetch(bench, 1);
}

static void label(struct bench *bench)
{
    pmdaExt *ext = bench->dispatch.version.seven.ext;
    pmLabelSet *sets = NULL;
    int count = bench->dispatch.version.seven.label((int)pmInDom_build(DOMAIN, INDOM_CPU),
                                                    PM_LABEL_INSTANCES, &sets, ext);

    pmFreeLabelSets(sets, count);
    array_each (pmid, &bench->pmids) {
        sets = NULL;
        bench->dispatch.version.seven.label((int)*pmid, PM_LABEL_ITEM, &sets, ext);
        pmFreeLabelSets(sets, 1);
    }
}

static const struct {
    const char *name;
    void (*run)(struct bench *bench);
} steps[] = {
    {"planning, ms", plan},
    {"fetch all, ms", fetch_all},
    {"fetch one, ms", fetch_one},
    {"labels, ms", label},
    {"reload, ms", reload},
    {"CPU offline, ms", take_cpu_offline},
    {"CPU online, ms", bring_cpu_online},
    {"start-up, ms", NULL},
    {"memory, KiB", NULL},
};

enum {
    START_UP = COUNT_OF(steps) - 2,
    MEMORY,
};

static void look_up_names(struct bench *bench, int events)
{
    for (int i = 0; i < events; i++) {
        char *name = text_format("perfevent.hwcounters.e%d.value", i);
        pmID pmid;

        ck_assert_int_eq(
            bench->dispatch.version.seven.pmid(name, &pmid, bench->dispatch.version.seven.ext), 0);
        array_add(&bench->pmids, pmid);
        free(name);
    }
}

/* Lowers each figure to what it measures. The events use no counter, so that the simulator does not
 * spend the time on rotating them. */
static void measure(int cpus, int events, double *figures)
{
    struct bench bench = {.rig = rig_new("zen4", cpus, NULL)};
    char directory[] = P_tmpdir "/perfevent-ids-XXXXXX";
    char *path = text_format("%s/ids", mkdtemp(directory));
    struct record record = {.path = path};
    FILE *log = fopen("/dev/null", "we");
    struct report *report = report_new(log);

    for (int i = 0; i < events; i++)
        text_append(&bench.config, "software/config=3,config1=%d/ name=e%d\n", i, i);
    pmdaDaemon(&bench.dispatch, PMDA_INTERFACE_7, "growth", DOMAIN, NULL, NULL);

    malloc_trim(0);
    empty_caches();

    double before_kib = heap_kib();
    double start_ms = cpu_ms();
    rig_start(bench.rig, bench.config);
    drain(&bench);
    struct server *server = server_new(
        &bench.dispatch,
        &(struct server_options){.agent = bench.rig->agent, .record = &record, .report = report});
    figures[START_UP] = fmin(figures[START_UP], cpu_ms() - start_ms);
    look_up_names(&bench, events);
    fetch_all(&bench);
    figures[MEMORY] = heap_kib() - before_kib;
    for (int i = 0; i < REPEATS; i++) {
        for (size_t step = 0; step < START_UP; step++) {
            empty_caches();
            start_ms = cpu_ms();
            steps[step].run(&bench);
            figures[step] = fmin(figures[step], cpu_ms() - start_ms);
        }
    }
    server_free(server);
    rig_free(bench.rig);
    report_free(report);
    fclose(log);
    record_clear(&record);
    sandbox_run("rm -r %s", directory);
    free(path);
    free(bench.config);
    free(bench.pmids.at);
}

START_TEST(every_size_serves_its_values)
{
    double small[COUNT_OF(steps)];
    double wide[COUNT_OF(steps)];
    double many[COUNT_OF(steps)];

    for (size_t i = 0; i < COUNT_OF(steps); i++)
        small[i] = wide[i] = many[i] = INFINITY;
    for (int round = 0; round < REPEATS; round++) {
        measure(100, 400, small);
        measure(1000, 400, wide);
        measure(100, 4000, many);
    }
    printf("%-16s %20s %20s %20s\n", "simulated", "100 CPUs, 400 events", "1,000 CPUs",
           "4,000 events");
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        printf("%-16s %20.3f %12.3f %6.1fx %12.3f %6.1fx\n", steps[i].name, small[i], wide[i],
               wide[i] / small[i], many[i], many[i] / small[i]);
    fflush(stdout);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("growth");
    TCase *sizes = tcase_create("sizes");

    tcase_add_test(sizes, every_size_serves_its_values);
    suite_add_tcase(suite, sizes);
    return suite;
}
