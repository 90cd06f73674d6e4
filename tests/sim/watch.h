/* One value followed from fetch to fetch, beside the truth. A step back fails the test. */
#pragma once

#include "tests/sim/rig.h"

struct watch {
    struct rig *rig;
    char title[64];
    int cpu;
    bool socket; /* the sum over the CPU's socket */
    bool by_event;
    bool valued; /* the latest fetch gave a value */
    struct event_attr event;
    enum sim_quantity quantity;

    size_t values;
    size_t gaps;  /* fetches that gave none */
    double value; /* the latest that there was */
    double truth; /* at that time */
    double first_value;
    double first_truth;
};

/* Each of these also fetches once. `index` is that of an event of rig_events(). */
struct watch watch_event(struct rig *rig, int index, int cpu);
struct watch watch_code(struct rig *rig, const char *title, const char *pmu, uint64_t code,
                        int cpu);
struct watch watch_cpu(struct rig *rig, const char *title, enum sim_quantity quantity, int cpu);
struct watch watch_socket(struct rig *rig, const char *title, enum sim_quantity quantity, int cpu);

double watch_truth(const struct watch *watch);
/* Takes the value in the current request. */
void watch_look(struct watch *watch);
/* Runs the rig, with a fetch of these values at the end of each interval. */
void watch_for(struct watch *watches, size_t count, uint64_t duration_ns, uint64_t interval_ns);
/* Fetches every 10 ms until there is a value. False if none has come within the limit. */
bool watch_until_valued(struct watch *watch, uint64_t limit_ns);
/* Forgets the gaps, and measures growth from the latest value on. */
void watch_restart(struct watch *watch);
double watch_growth(const struct watch *watch);
/* The value's growth over the truth's. */
double watch_accuracy(const struct watch *watch);

/* It has had a value at every fetch, and has grown as the truth has, within a fraction. */
#define assert_true_values(which, fraction)                                                        \
    do {                                                                                           \
        const struct watch *watch_ = (which);                                                      \
        ck_assert_msg(!watch_->gaps && fabs(watch_accuracy(watch_) - 1) <= (fraction),             \
                      "%s: %s on CPU %d grew by %.6f of the truth, with %zu gaps in %zu fetches",  \
                      watch_->rig->machine, watch_->title, watch_->cpu, watch_accuracy(watch_),    \
                      watch_->gaps, watch_->gaps + watch_->values);                                \
    } while (0)

/* The error of a count that was not multiplexed: the microseconds that the calls take. */
#define EXACT 1e-4

/* The first `count` events of rig_events() have true values on a CPU, polled for a while. */
void assert_events_true(struct rig *rig, int count, int cpu, uint64_t duration_ns,
                        uint64_t interval_ns, double fraction);
