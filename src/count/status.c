#include "count/status.h"

#include "count/explain.h"

#include <sys/param.h>

/* How old a hardware group's last read may be for its state to be given as the present one. */
#define FRESH_NS (250 * MILLISECOND_NS)

enum {
    REASONS_MAX = 4
};

const char *state_name(enum state state)
{
    static const char *const names[] = {
        [STATE_COUNTING] = "counting", [STATE_MULTIPLEXED] = "multiplexed",
        [STATE_OPENING] = "opening",   [STATE_OFFLINE] = "offline",
        [STATE_YIELDED] = "yielded",   [STATE_STARVED] = "starved",
        [STATE_FAILED] = "failed",     [STATE_REFUSED] = "refused",
    };

    return names[state];
}

enum state status_of(const struct counters *bank, const struct cell *cell)
{
    enum state state = cell->group ? cell->group->state : site_bar(bank, cell->site);

    if (state != STATE_OPENING)
        return state;
    if (cell->warm)
        return STATE_COUNTING;
    if (cell->error)
        return STATE_FAILED;
    return cell->starved || !cell->site->limit ? STATE_STARVED : STATE_OPENING;
}

bool status_poll_troubled(struct counters *bank, struct cell *cell)
{
    enum state state = status_of(bank, cell);

    if (state == STATE_OFFLINE) {
        /* The kernel announces a CPU's return, but not to every network namespace. */
        uint64_t now_ns = bank_now_ns(bank);

        if (now_ns - bank->cpus_doubted_ns >= SECOND_NS / 2) {
            bank->cpus_in_doubt = true;
            bank->cpus_doubted_ns = now_ns;
        }
    } else if (state != STATE_YIELDED) {
        site_hurry(bank, cell->site);
    }
    return state <= STATE_MULTIPLEXED;
}

static bool is_old(const struct group *group, uint64_t now_ns)
{
    return group->lane && !group->scout &&
           (group->state > STATE_MULTIPLEXED || group->read_ns + FRESH_NS <= now_ns);
}

/* The cell that is worst off among those behind a series on one of its CPUs. */
static struct cell *worst_cell(const struct counters *bank, const struct series *series, int cpu,
                               enum state *state)
{
    struct cell *worst = NULL;

    *state = STATE_COUNTING;
    array_each (term, &series->terms) {
        if (!cpuset_has(term->cpus, cpu))
            continue;
        struct cell *cell = bank_cell(bank, term->counter, cpu);
        enum state own = status_of(bank, cell);
        if (!worst || own > *state) {
            worst = cell;
            *state = own;
        }
    }
    return worst;
}

static void refresh_series(struct counters *bank, const struct series *series)
{
    uint64_t now_ns = bank_now_ns(bank);

    array_each (term, &series->terms)
        cpuset_each (cpu, term->cpus) {
            struct cell *cell = bank_cell(bank, term->counter, cpu);

            if (!cell->group || is_old(cell->group, now_ns))
                status_poll(bank, cell);
        }
}

struct status counters_status(struct counters *counters, const struct series *series, bool refresh)
{
    struct status status = {.share = 1};

    if (!series->terms.count)
        return (struct status){.state = STATE_REFUSED};
    if (refresh)
        refresh_series(counters, series);
    cpuset_each (cpu, series->cpus) {
        enum state state;
        const struct cell *cell = worst_cell(counters, series, cpu, &state);

        if (state != STATE_OFFLINE)
            status.state = MAX(status.state, state);
        status.cpus += state <= STATE_MULTIPLEXED;
        if (state == STATE_MULTIPLEXED)
            status.share = MIN(status.share, cell->group->meter.share);
    }
    if (!status.cpus && status.state == STATE_COUNTING)
        status.state = STATE_OFFLINE;
    status.counting = status.state <= STATE_MULTIPLEXED;
    return status;
}

size_t counters_active(struct counters *counters)
{
    uint64_t now_ns = bank_now_ns(counters);
    struct group *group;

    if (counters->lanes.count && now_ns >= counters->active_ns) {
        counters->active_ns = now_ns + FRESH_NS;
        TAILQ_FOREACH(group, &counters->groups, link)
        if (is_old(group, now_ns))
            group_refresh(counters, group);
    }
    if (counters->active_changes != counters->changes) {
        counters->active_changes = counters->changes;
        counters->active = 0;
        array_each (series, &counters->layout->series)
            if ((*series)->kind != SERIES_DERIVED)
                counters->active += counters_status(counters, *series, false).cpus;
    }
    return counters->active;
}

/* CPUs on which a series is in the same trouble. */
struct trouble {
    enum state state;
    int error;
    const struct cell *example;
    struct cpuset cpus;
};

/* The trouble that gives the series its state comes first. */
static int compare_troubles(const void *a, const void *b)
{
    const struct trouble *x = a;
    const struct trouble *y = b;
    int order = (x->state == STATE_OFFLINE) - (y->state == STATE_OFFLINE);

    order = order ? order : (int)y->state - (int)x->state;
    return order ? order : x->cpus.at[0] - y->cpus.at[0];
}

static size_t sort_troubles(const struct counters *bank, const struct series *series,
                            struct trouble troubles[REASONS_MAX])
{
    size_t count = 0;

    cpuset_each (cpu, series->cpus) {
        enum state state;
        const struct cell *cell = worst_cell(bank, series, cpu, &state);
        size_t at = 0;

        if (state == STATE_COUNTING)
            continue;
        int error = cell->group ? cell->group->error : cell->error;
        while (at < count && (troubles[at].state != state || troubles[at].error != error))
            at++;
        if (at == count && count < REASONS_MAX)
            troubles[count++] = (struct trouble){.state = state, .error = error, .example = cell};
        if (at < count)
            cpuset_add(&troubles[at].cpus, cpu);
    }
    qsort(troubles, count, sizeof(*troubles), compare_troubles);
    return count;
}

char *counters_reason(const struct counters *counters, const struct series *series)
{
    struct trouble troubles[REASONS_MAX];
    char *reason = text_copy(series->refusal ? series->refusal : "");
    size_t count = sort_troubles(counters, series, troubles);

    for (struct trouble *trouble = troubles; trouble < troubles + count; trouble++) {
        char *cpus = cpuset_format(&trouble->cpus);
        char *why = explain(counters, trouble->example, trouble->state, trouble->error);

        text_append(&reason, "%son CPU%s %s: %s", *reason ? ". Also " : "",
                    trouble->cpus.count > 1 ? "s" : "", cpus, why);
        free(why);
        free(cpus);
        cpuset_clear(&trouble->cpus);
    }
    return diag_one_line(reason);
}
