#include "tests/sim/watch.h"

static struct watch begin(struct watch watch, const char *title)
{
    snprintf(watch.title, sizeof(watch.title), "%s", title);
    rig_fetch(watch.rig);
    watch_look(&watch);
    return watch;
}

struct watch watch_code(struct rig *rig, const char *title, const char *pmu, uint64_t code, int cpu)
{
    struct event_attr event = sim_event(rig->sim, pmu, cpu, code);

    return begin((struct watch){.rig = rig, .cpu = cpu, .by_event = true, .event = event}, title);
}

struct watch watch_event(struct rig *rig, int index, int cpu)
{
    char title[16];

    snprintf(title, sizeof(title), "e%d", index);
    return watch_code(rig, title, NULL, rig_event_code(index), cpu);
}

struct watch watch_cpu(struct rig *rig, const char *title, enum sim_quantity quantity, int cpu)
{
    return begin((struct watch){.rig = rig, .cpu = cpu, .quantity = quantity}, title);
}

struct watch watch_socket(struct rig *rig, const char *title, enum sim_quantity quantity, int cpu)
{
    return begin((struct watch){.rig = rig, .cpu = cpu, .socket = true, .quantity = quantity},
                 title);
}

double watch_truth(const struct watch *watch)
{
    const struct sim *sim = watch->rig->sim;
    double sum = 0;

    if (watch->by_event)
        return sim_true_count(sim, &watch->event, watch->cpu);
    if (!watch->socket || watch->quantity >= SIM_READ_BYTES)
        return sim_truth(sim, watch->quantity, watch->cpu);
    for (int cpu = 0; cpu < sim_cpus(sim); cpu++)
        if (sim_socket_of(sim, cpu) == sim_socket_of(sim, watch->cpu))
            sum += sim_truth(sim, watch->quantity, cpu);
    return sum;
}

void watch_look(struct watch *watch)
{
    struct rig *rig = watch->rig;
    double value = NAN;

    if (rig_find(rig, watch->title))
        value = watch->socket
                    ? rig_socket_sum(rig, watch->title, sim_socket_of(rig->sim, watch->cpu))
                    : rig_value(rig, watch->title, watch->cpu);
    watch->valued = !isnan(value);
    if (!watch->valued) {
        watch->gaps++;
        return;
    }
    require(value >= watch->value, "%s: %s on CPU %d went back from %.17g to %.17g", rig->machine,
            watch->title, watch->cpu, watch->value, value);
    watch->value = value;
    watch->truth = watch_truth(watch);
    if (watch->values++ == 0) {
        watch->first_value = watch->value;
        watch->first_truth = watch->truth;
    }
}

void watch_for(struct watch *watches, size_t count, uint64_t duration_ns, uint64_t interval_ns)
{
    for (uint64_t passed_ns = 0; passed_ns < duration_ns; passed_ns += interval_ns) {
        rig_run(watches->rig, interval_ns);
        rig_fetch(watches->rig);
        for (size_t i = 0; i < count; i++)
            watch_look(&watches[i]);
    }
}

bool watch_until_valued(struct watch *watch, uint64_t limit_ns)
{
    for (uint64_t passed_ns = 0; passed_ns < limit_ns; passed_ns += MS(10)) {
        watch_for(watch, 1, MS(10), MS(10));
        if (watch->valued)
            return true;
    }
    return false;
}

void watch_restart(struct watch *watch)
{
    watch->gaps = 0;
    watch->values = watch->values > 0;
    watch->first_value = watch->value;
    watch->first_truth = watch->truth;
}

double watch_growth(const struct watch *watch)
{
    return watch->value - watch->first_value;
}

double watch_accuracy(const struct watch *watch)
{
    return watch_growth(watch) / (watch->truth - watch->first_truth);
}

void assert_events_true(struct rig *rig, int count, int cpu, uint64_t duration_ns,
                        uint64_t interval_ns, double fraction)
{
    struct watch *watches = alloc_zero((size_t)count, sizeof(*watches));

    for (int i = 0; i < count; i++)
        watches[i] = watch_event(rig, i, cpu);
    watch_for(watches, (size_t)count, duration_ns, interval_ns);
    for (int i = 0; i < count; i++)
        assert_true_values(&watches[i], fraction);
    free(watches);
}
