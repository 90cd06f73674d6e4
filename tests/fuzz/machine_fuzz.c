/* A machine file, and so all sysfs text. After a line "%%" comes the same machine after hotplug. */
#include "tests/fuzz/fuzz.h"

#define DIVIDER "\n%%\n"

static void check_pmu(const struct pmu *pmu, const struct machine *machine)
{
    require(machine_pmu(machine, pmu->name));
    array_each (event, &pmu->events)
        require(pmu_event(pmu, event->name));
    cpuset_each (cpu, &pmu->cpus) {
        int reader = pmu_reader(pmu, machine, cpu);

        require(cpuset_has(&machine->present, cpu));
        require(reader < 0 || cpuset_has(&machine->online, reader));
    }
}

/* Plans every event that the machine lists, in each placement. */
static void plan_all(const struct machine *machine)
{
    static const char *const placements[] = {"", "node", "cpu_rr", "node_rr", "0-1"};
    char *text = text_copy("cycles\ncs\nRAPL:PACKAGE_ENERGY\nsched:sched_switch\n");
    struct diags diags = {0};
    size_t turn = 0;

    array_each (pmu, &machine->pmus)
        array_each (event, &pmu->events)
            text_append(&text, "%s/%s/ %s\n", pmu->name, event->name,
                        placements[turn++ % COUNT_OF(placements)]);

    struct config *config = config_parse("/nonexistent/fuzz.conf", text, &diags);
    if (config)
        fuzz_plan(config, machine, &diags);
    config_free(config);
    diags_clear(&diags);
    free(text);
}

static struct machine *read_machine(const struct sysfs *sysfs, const struct machine *earlier)
{
    struct machine *machine = machine_new(sysfs, earlier);

    require(machine->online.count > 0);
    cpuset_each (cpu, &machine->known)
        require(cpuset_has(&machine->sockets, machine->cpus[cpu].socket) &&
                cpuset_has(&machine->nodes, machine->cpus[cpu].node));
    array_each (pmu, &machine->pmus)
        check_pmu(pmu, machine);
    return machine;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = fuzz_text(data, size);
    char *divider = strstr(text, DIVIDER);
    struct diags diags = {0};

    if (divider)
        *divider = '\0';

    struct sysfs *before = sysfs_parse("before", text, &diags);
    struct sysfs *after = divider ? sysfs_parse("after", divider + strlen(DIVIDER), &diags) : NULL;
    struct machine *first = before ? read_machine(before, NULL) : NULL;
    struct machine *second = after ? read_machine(after, first) : NULL;

    require(before || diags.errors);
    if (first || second)
        plan_all(second ?: first);
    machine_free(second);
    machine_free(first);
    sysfs_free(after);
    sysfs_free(before);
    diags_clear(&diags);
    free(text);
    return 0;
}
