#include "tests/sim/rig.h"

#include <unistd.h>

enum {
    SPIN_LIMIT = 100000
};

static struct sysfs *current_sysfs(const struct sim *sim)
{
    struct diags diags = {0};
    char *text = sim_machine_text(sim);
    struct sysfs *sysfs = sysfs_parse("simulated", text, &diags);

    require(sysfs, "%s", diags.at[0].text);
    diags_clear(&diags);
    free(text);
    return sysfs;
}

struct rig *rig_new(const char *machine, int cpus, const char *edits)
{
    struct rig *rig = alloc_zero(1, sizeof(*rig));

    rig->machine = machine;
    rig->sim = sim_new(&(struct sim_options){.machine = machine, .edits = edits, .cpus = cpus});
    rig->config_path = text_format("%s/perfevent-sim-XXXXXX", getenv("TMPDIR") ?: P_tmpdir);
    int fd = mkstemp(rig->config_path);
    require(fd >= 0, "cannot make %s", rig->config_path);
    close(fd);
    unlink(rig->config_path);
    return rig;
}

/* The file exists only while it is read, so that a test that fails leaves nothing behind. */
static void write_config(const struct rig *rig, const char *config)
{
    FILE *file = fopen(rig->config_path, "wxe");
    char *top = alloc_check(getcwd(NULL, 0));

    require(file, "cannot write %s", rig->config_path);
    fprintf(file, "include %s/conf/%s\n%s\n", top, config ? "families/*.conf" : "perfevent.conf",
            config ?: "");
    fclose(file);
    free(top);
}

void rig_start(struct rig *rig, const char *config)
{
    rig->sysfs = current_sysfs(rig->sim);
    write_config(rig, config);
    rig->agent = agent_new(&(struct agent_options){
        .config_path = rig->config_path,
        .sysfs = rig->sysfs,
        .kernel = sim_kernel(rig->sim),
        .plan = {.file_limit = rig->file_limit},
    });
    unlink(rig->config_path);
    require(!rig->agent->config_diags.errors, "%s", rig->agent->config_diags.at[0].text);
}

struct rig *rig_running(const char *machine, int cpus, const char *edits, const char *config)
{
    struct rig *rig = rig_new(machine, cpus, edits);

    rig_start(rig, config);
    rig_settle(rig);
    return rig;
}

void rig_free(struct rig *rig)
{
    counters_free(rig->also);
    agent_free(rig->agent);
    ck_assert_uint_eq(sim_totals(rig->sim).descriptors, 0);
    ck_assert_uint_eq(sim_totals(rig->sim).misuses, 0);
    sysfs_free(rig->sysfs);
    array_each (sysfs, &rig->retired)
        sysfs_free(*sysfs);
    free(rig->retired.at);
    sim_free(rig->sim);
    map_clear(&rig->titles);
    free(rig->config_path);
    free(rig->rivals.at);
    free(rig);
}

void rig_run(struct rig *rig, uint64_t duration_ns)
{
    uint64_t end_ns = sim_now_ns(rig->sim) + duration_ns;
    unsigned spins = 0;

    for (uint64_t now_ns; (now_ns = sim_now_ns(rig->sim)) < end_ns;) {
        uint64_t due_ns = agent_deadline_ns(rig->agent);
        uint64_t also_ns = rig->also ? counters_deadline_ns(rig->also) : NEVER_NS;
        if (due_ns <= now_ns) {
            rig->wakeups++;
            agent_work(rig->agent);
        } else if (also_ns <= now_ns) {
            rig->wakeups++;
            counters_doubt_cpus(rig->also);
            counters_work(rig->also);
        } else {
            due_ns = also_ns < due_ns ? also_ns : due_ns;
            sim_pass(rig->sim, (due_ns < end_ns ? due_ns : end_ns) - now_ns);
            spins = 0;
        }
        require(++spins < SPIN_LIMIT, "the agent never sleeps");
    }
}

void rig_settle(struct rig *rig)
{
    uint64_t limit_ns = sim_now_ns(rig->sim) + SECONDS(60);

    do {
        require(sim_now_ns(rig->sim) < limit_ns, "the counters do not settle");
        rig_run(rig, MS(10));
    } while (!counters_settled(rig->agent->counters));
    rig_run(rig, MS(200));
}

void rig_poll(struct rig *rig, uint64_t duration_ns, uint64_t interval_ns)
{
    for (uint64_t passed_ns = 0; passed_ns < duration_ns; passed_ns += interval_ns) {
        rig_run(rig, interval_ns);
        rig_fetch_all(rig);
    }
}

void rig_reload(struct rig *rig, const char *config)
{
    write_config(rig, config);
    int result = agent_reload(rig->agent);
    unlink(rig->config_path);
    require(result == 0, "the reload failed");
    require(!rig->agent->config_diags.errors, "%s", rig->agent->config_diags.at[0].text);
}

/* The agent's machine borrows the sysfs that it was read from, so that one has to stay. */
static void replace_sysfs(struct rig *rig)
{
    array_add(&rig->retired, rig->sysfs);
    rig->sysfs = current_sysfs(rig->sim);
    rig->agent->options.sysfs = rig->sysfs;
}

void rig_rescan(struct rig *rig)
{
    replace_sysfs(rig);
    agent_rescan(rig->agent);
}

void rig_set_online(struct rig *rig, int cpu, bool online, bool announced)
{
    sim_set_online(rig->sim, cpu, online);
    replace_sysfs(rig);
    if (announced && !online)
        counters_cpu_stopped(rig->agent->counters, cpu);
    if (announced)
        agent_rescan(rig->agent);
}

void rig_yield(struct rig *rig, const char *core, const char *uncore)
{
    struct cpuset core_cpus = {0}, uncore_cpus = {0};

    require(!*core || cpuset_parse(&core_cpus, core) == 0, "bad list %s", core);
    require(!*uncore || cpuset_parse(&uncore_cpus, uncore) == 0, "bad list %s", uncore);
    counters_yield(rig->agent->counters, &core_cpus, &uncore_cpus);
    cpuset_clear(&core_cpus);
    cpuset_clear(&uncore_cpus);
}

static void add_rivals(struct rig *rig, int cpu, int groups, int size, bool pinned)
{
    struct event_attr events[KERNEL_GROUP_MAX];

    for (int i = 0; i < size; i++)
        events[i] = sim_event(rig->sim, NULL, cpu, SIM_ANY_COUNTER);
    for (int i = 0; i < groups; i++)
        array_add(&rig->rivals, sim_rival_open(rig->sim, events, (size_t)size, cpu, pinned));
}

void rig_pin(struct rig *rig, int cpu, int counters)
{
    add_rivals(rig, cpu, counters, 1, true);
}

void rig_compete(struct rig *rig, int cpu, int groups, int size)
{
    add_rivals(rig, cpu, groups, size, false);
}

void rig_dismiss(struct rig *rig)
{
    array_each (fd, &rig->rivals)
        sim_rival_close(rig->sim, *fd);
    rig->rivals.count = 0;
}

void rig_fetch(struct rig *rig)
{
    agent_begin(rig->agent);
    if (rig->also)
        counters_begin(rig->also);
}

void rig_fetch_all(struct rig *rig)
{
    struct amount amount;

    rig_fetch(rig);
    array_each (series, &rig->agent->plan->system.series)
        for (size_t at = 0; at < (*series)->cpus->count; at++)
            counters_value(rig->agent->counters, *series, at, &amount);
}

const struct series *rig_find(struct rig *rig, const char *title)
{
    if (rig->titles_generation != rig->agent->generation) {
        rig->titles_generation = rig->agent->generation;
        map_clear(&rig->titles);
        array_each (series, &rig->agent->plan->system.series)
            map_put_text(&rig->titles, (*series)->title, *series);
    }
    return map_get_text(&rig->titles, title);
}

const struct series *rig_series(struct rig *rig, const char *title)
{
    const struct series *series = rig_find(rig, title);

    require(series, "the plan has no %s", title);
    return series;
}

double rig_value(struct rig *rig, const char *title, int cpu)
{
    const struct series *series = rig_series(rig, title);
    int at = cpuset_find(series->cpus, cpu);
    struct amount amount;

    if (at < 0 || !counters_value(rig->agent->counters, series, (size_t)at, &amount))
        return NAN;
    return (double)amount.whole + (series->real ? amount.fraction : 0);
}

double rig_socket_sum(struct rig *rig, const char *title, int socket)
{
    double sum;

    return counters_socket_sum(rig->agent->counters, rig_series(rig, title), socket, &sum) ? sum
                                                                                           : NAN;
}

double rig_sum(struct rig *rig, const char *title)
{
    double sum;

    return counters_sum(rig->agent->counters, rig_series(rig, title), &sum) ? sum : NAN;
}

struct detail rig_detail(struct rig *rig, const char *title, int cpu)
{
    const struct series *series = rig_series(rig, title);
    int at = cpuset_find(series->cpus, cpu);
    struct detail detail;

    require(at >= 0 && counters_detail(rig->agent->counters, series, (size_t)at, &detail),
            "%s has no value on %d", title, cpu);
    return detail;
}

struct status rig_status(struct rig *rig, const char *title)
{
    return counters_status(rig->agent->counters, rig_series(rig, title), true);
}

/* No family constrains these selectors, or gives them a meaning in the simulator. */
uint64_t rig_event_code(int index)
{
    return (uint64_t)(0x90 + index % 16) | (uint64_t)(index / 16) << 24;
}

char *rig_events(int count)
{
    char *text = text_copy("");

    for (int i = 0; i < count; i++)
        text_append(&text, "cpu/config=%#llx/ name=e%d\n", (unsigned long long)rig_event_code(i),
                    i);
    return text;
}

struct rig *rig_counting(const char *machine, int cpus, const char *edits, int events)
{
    char *config = rig_events(events);
    struct rig *rig = rig_running(machine, cpus, edits, config);

    free(config);
    return rig;
}
