#include "count/meter.h"

#include "base/units.h"

#include <sys/param.h>

#define PATIENCE_NS (100 * MILLISECOND_NS)
#define WINDOW_NS (50 * MILLISECOND_NS)
#define SLIVER_NS MILLISECOND_NS
/* Running for less than this part of its own fair share is starvation, whoever the cause. */
#define LEAST_SHARE (1.0 / 32)
/* With this much of its own fair share, a group takes turns with no other tool. */
#define FULL_SHARE 0.98
/* Turns are not quite even. */
#define TURN_SLACK 0.8

struct meter meter_start(void)
{
    return (struct meter){.factor = 1, .share = 1, .foreign_share = 1};
}

uint64_t meter_patience_ns(struct company company)
{
    return MAX(PATIENCE_NS, 4 * MILLISECOND_NS * company.groups * company.rotation_ms);
}

static struct times since(struct times start, struct times now)
{
    return (struct times){now.enabled_ns - start.enabled_ns, now.running_ns - start.running_ns};
}

static double share_of(struct times span)
{
    return span.running_ns < span.enabled_ns ? (double)span.running_ns / (double)span.enabled_ns
                                             : 1;
}

static bool takes_turns(const struct meter *meter)
{
    return meter->groups > 1 || meter->foreign_share < 1 ||
           meter->last.enabled_ns < meter->shared_until_ns;
}

/* A virtual CPU can stall in another group's turn, so one that takes turns gets more rope. */
static uint64_t tolerance_ns(const struct meter *meter, uint64_t patience_ns)
{
    return takes_turns(meter) && meter->phase != PHASE_NEW ? 4 * patience_ns : patience_ns;
}

/* Whether taking turns accounts for the time in which the group did not run. */
static bool explained(const struct meter *meter, struct times span, uint64_t patience_ns)
{
    double expected = MIN(1.0 / meter->groups, meter->foreign_share);
    double covered_ns = (double)span.running_ns / (expected < 1 ? expected * TURN_SLACK : 1);

    return (double)span.enabled_ns - covered_ns <=
           (double)MAX(tolerance_ns(meter, patience_ns), span.enabled_ns / 50);
}

/* Scales for the turns that the group is known to take, and for no other missing time. */
static void scale_cautiously(struct meter *meter, struct times now)
{
    double share = share_of(since(meter->window, now));

    meter->factor = 1 / MAX(share, meter->share);
}

static struct step give_up_window(struct meter *meter, struct times now, enum phase phase)
{
    scale_cautiously(meter, now);
    meter->window = now;
    meter->ran_ns = now.enabled_ns;
    meter->phase = phase;
    return (struct step){.commit = true};
}

static bool is_sliver(const struct meter *meter, struct times span)
{
    double share = share_of(span);

    return (span.running_ns < SLIVER_NS && share < 0.5) || share * meter->groups < LEAST_SHARE;
}

static struct step estimate(struct meter *meter, struct times now, uint64_t patience_ns)
{
    struct times span = since(meter->window, now);
    double share = share_of(span);

    meter->ran_ns = now.enabled_ns;
    if (is_sliver(meter, span)) {
        /* Slivers must not hold a window open, or the next real turn would be scaled over it. */
        if (span.enabled_ns >= tolerance_ns(meter, patience_ns))
            return give_up_window(meter, now, PHASE_STARVED);
        scale_cautiously(meter, now);
        return (struct step){0};
    }
    meter->factor = 1 / share;
    if (meter->phase == PHASE_NEW || span.running_ns >= WINDOW_NS)
        meter->share = share;
    meter->phase = PHASE_RUNNING;
    if (share == 1 && now.enabled_ns >= meter->shared_until_ns + patience_ns)
        meter->share = meter->foreign_share = 1;
    if (share < 1 && span.running_ns < WINDOW_NS)
        return (struct step){0};
    if (meter->groups > 1 && share * meter->groups >= FULL_SHARE)
        meter->foreign_share = 1;
    meter->window = now;
    return (struct step){.commit = true};
}

/* If it now takes turns with another tool, so it did before. Otherwise it was locked out. */
static struct step look_again(struct meter *meter, struct times now, uint64_t patience_ns)
{
    struct times look = since(meter->doubt, now);
    double share = share_of(look);

    if (look.enabled_ns < patience_ns) {
        scale_cautiously(meter, now);
        return (struct step){0};
    }
    if (share * meter->groups < LEAST_SHARE)
        return give_up_window(meter, now, PHASE_STARVED);
    meter->share = share;
    meter->foreign_share = share * meter->groups < FULL_SHARE ? share : 1;
    if (meter->foreign_share < 1 && explained(meter, since(meter->window, now), patience_ns))
        return estimate(meter, now, patience_ns);
    return give_up_window(meter, now, PHASE_RUNNING);
}

static struct step wait_on(struct meter *meter, struct times now, uint64_t patience_ns)
{
    uint64_t waited_ns = now.enabled_ns - meter->ran_ns;

    if (meter->phase == PHASE_STARVED || waited_ns >= tolerance_ns(meter, patience_ns)) {
        meter->phase = PHASE_STARVED;
        meter->window = now;
        meter->ran_ns = now.enabled_ns;
        return (struct step){.commit = true};
    }
    if (meter->phase == PHASE_RUNNING && (waited_ns > patience_ns || !takes_turns(meter)))
        meter->phase = PHASE_PAUSED;
    return (struct step){0};
}

static struct step run_on(struct meter *meter, struct times now, uint64_t patience_ns)
{
    struct times ran = {meter->ran_ns, meter->last.running_ns};
    struct times span = since(ran, now);
    double earlier_factor = meter->factor;

    if (meter->phase == PHASE_STARVED)
        return give_up_window(meter, now, is_sliver(meter, span) ? PHASE_STARVED : PHASE_RUNNING);
    if (explained(meter, span, patience_ns)) {
        if (span.running_ns < span.enabled_ns && now.running_ns > meter->last.running_ns &&
            (meter->phase == PHASE_PAUSED || takes_turns(meter)))
            meter->shared_until_ns = now.enabled_ns + patience_ns;
        return estimate(meter, now, patience_ns);
    }
    meter->phase = PHASE_DOUBT;
    meter->window = ran;
    meter->doubt = now;
    scale_cautiously(meter, now);
    return (struct step){.close_factor = earlier_factor};
}

struct step meter_advance(struct meter *meter, struct times now, struct company company)
{
    unsigned groups = company.groups;
    struct step step;

    /* The company may have changed at any time since the last read. */
    meter->groups = company.groups = MAX(groups, meter->groups);
    uint64_t patience_ns = meter_patience_ns(company);
    if (meter->phase == PHASE_DOUBT)
        step = look_again(meter, now, patience_ns);
    else if (now.running_ns == meter->last.running_ns)
        step = wait_on(meter, now, patience_ns);
    else
        step = run_on(meter, now, patience_ns);
    meter->last = now;
    if (step.commit)
        meter->groups = groups;
    return step;
}

void meter_rest(struct meter *meter)
{
    meter->phase = PHASE_RUNNING;
}

struct step meter_write_off(struct meter *meter)
{
    struct times span = since(meter->window, meter->last);

    /* If it gets such a share again when it next runs, it is taking turns. */
    if (meter->phase == PHASE_DOUBT && !is_sliver(meter, span))
        meter->foreign_share = share_of(span);
    return give_up_window(meter, meter->last, PHASE_RUNNING);
}
