#include "count/ledger.h"

#include "count/status.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

struct link {
    struct cell *cell;
    uint64_t seen;    /* the cell's total when it was last added in */
    uint64_t seen_ns; /* and the time that it covered */
    double weight;
};

/* What a series has come to on one CPU. */
struct balance {
    int cpu;
    uint64_t whole;
    double fraction;    /* below 0 while negative weights have more than undone the last growth */
    double peak;        /* of a real value */
    struct tally carry; /* added to the tallies of the present cells */
};

struct point {
    struct balance balance;
    struct link *links;
    size_t count;
};

struct peak {
    int socket; /* -1 for the whole machine */
    double sum;
};

struct ledger {
    char *key;                    /* NULL until it has outlived a plan */
    const struct series *leaving; /* its series in the old layout, during ledgers_carry() */
    struct point *points;         /* in step with the series' CPUs */
    size_t count;
    struct link *links;
    ARRAY(struct balance) former; /* on CPUs that it no longer has, in order */
    ARRAY(struct peak) peaks;
};

static char *key_of(const struct series *series)
{
    return text_format("%d %s", (int)series->kind, series->name);
}

/* Gives a ledger new points, linked to the bank's cells, with every balance at 0. */
static void link_points(const struct counters *bank, struct ledger *ledger,
                        const struct series *series)
{
    size_t links = 0;

    ledger->count = series->cpus->count;
    ledger->points = alloc_zero(ledger->count, sizeof(*ledger->points));
    array_each (term, &series->terms) {
        links += term->cpus->count;
        cpuset_each (cpu, term->cpus)
            ledger->points[cpuset_find(series->cpus, cpu)].count++;
    }
    struct link *next = ledger->links = alloc_zero(links, sizeof(*ledger->links));
    for (size_t at = 0; at < ledger->count; at++) {
        struct point *point = &ledger->points[at];

        point->balance.cpu = series->cpus->at[at];
        point->links = next;
        next += point->count;
        point->count = 0;
    }
    array_each (term, &series->terms)
        cpuset_each (cpu, term->cpus) {
            struct point *point = &ledger->points[cpuset_find(series->cpus, cpu)];

            point->links[point->count++] =
                (struct link){.cell = bank_cell(bank, term->counter, cpu), .weight = term->weight};
        }
}

static struct ledger *ledger_of(struct counters *bank, const struct series *series)
{
    struct ledger **ledger = &bank->ledgers[series->index];

    if (!*ledger) {
        *ledger = alloc_zero(1, sizeof(**ledger));
        link_points(bank, *ledger, series);
    }
    return *ledger;
}

/* Reads what the point needs, and returns whether it has a value. */
static bool refresh(struct counters *bank, const struct point *point)
{
    bool known = true;

    for (size_t i = 0; i < point->count; i++)
        known &= status_poll(bank, point->links[i].cell);
    return known;
}

static bool subtracts(const struct series *series)
{
    array_each (term, &series->terms)
        if (term->weight < 0)
            return !series->level;
    return false;
}

/*
 * A difference holds only over time that all of its terms cover. Returns that time since the point
 * was last settled, or NEVER_NS if they differ by no more than the wait for a turn.
 */
static uint64_t common_ns(const struct point *point)
{
    uint64_t least_ns = NEVER_NS;
    uint64_t most_ns = 0;
    uint64_t slack_ns = 0;

    for (const struct link *link = point->links; link < point->links + point->count; link++) {
        uint64_t covered_ns = cell_covered_ns(link->cell) - link->seen_ns;

        least_ns = MIN(least_ns, covered_ns);
        most_ns = MAX(most_ns, covered_ns);
        if (link->cell->group)
            slack_ns = MAX(slack_ns, group_patience_ns(link->cell->group));
    }
    return most_ns - least_ns > slack_ns ? least_ns : NEVER_NS;
}

static void catch_up(struct link *link)
{
    link->seen = link->cell->total;
    link->seen_ns = cell_covered_ns(link->cell);
}

static void settle(struct point *point, const struct series *series)
{
    struct balance *balance = &point->balance;
    uint64_t span_ns = subtracts(series) ? common_ns(point) : NEVER_NS;

    if (series->level) {
        balance->whole = 0;
        balance->fraction = 0;
    }
    for (struct link *link = point->links; link < point->links + point->count; link++) {
        uint64_t growth = link->cell->total - (series->level ? 0 : link->seen);
        uint64_t covered_ns = cell_covered_ns(link->cell) - link->seen_ns;
        double part = covered_ns > span_ns ? (double)span_ns / (double)covered_ns : 1;

        catch_up(link);
        if (link->weight == 1 && point->count == 1 && !series->real)
            balance->whole += growth;
        else
            balance->fraction += link->weight * part * (double)growth;
    }
    if (!series->real && balance->fraction >= 1) {
        double whole = floor(fmod(balance->fraction, 0x1p64));

        balance->whole += (uint64_t)whole;
        balance->fraction -= floor(balance->fraction);
    }
}

/* A derived metric is what its scales say, even if a negative one makes it fall. */
static bool only_grows(const struct series *series)
{
    return !series->level && series->kind != SERIES_DERIVED;
}

/* Until a new plan comes, an event that is one counter needs no ledger: it is that total. */
static struct cell *plain_cell(struct counters *bank, const struct series *series, size_t at)
{
    const struct term *term = series->terms.at;

    if (bank->ledgers[series->index] || series->terms.count != 1 || term->weight != 1 ||
        series->real)
        return NULL;
    bank->served[series->index] = true;
    return bank_cell(bank, term->counter, series->cpus->at[at]);
}

bool counters_value(struct counters *counters, const struct series *series, size_t at,
                    struct amount *value)
{
    struct cell *cell = plain_cell(counters, series, at);

    if (cell) {
        bool known = status_poll(counters, cell);

        *value = (struct amount){.whole = cell->total};
        return known;
    }

    struct point *point = &ledger_of(counters, series)->points[at];
    struct balance *balance = &point->balance;

    if (!refresh(counters, point))
        return false;
    settle(point, series);
    *value = (struct amount){.whole = balance->whole};
    if (series->real) {
        balance->peak = fmax(balance->peak, balance->fraction);
        value->fraction = only_grows(series) ? balance->peak : balance->fraction;
    }
    return true;
}

static struct tally tally_of(const struct point *point, uint64_t *closed_ns)
{
    struct tally sum = {0};

    for (size_t i = 0; i < point->count; i++) {
        const struct cell *cell = point->links[i].cell;
        struct times now = cell->group ? cell->group->meter.last : (struct times){0};

        sum.count += cell->level ? cell->raw : cell->before.count + cell->raw;
        sum.times.enabled_ns += (cell->before.times.enabled_ns + now.enabled_ns) / point->count;
        sum.times.running_ns += (cell->before.times.running_ns + now.running_ns) / point->count;
        if (closed_ns)
            *closed_ns += cell->closed_ns / point->count;
    }
    return sum;
}

bool counters_detail(struct counters *counters, const struct series *series, size_t at,
                     struct detail *detail)
{
    struct link link = {.cell = plain_cell(counters, series, at)};
    const struct point plain = {.links = &link, .count = 1};
    const struct point *point = link.cell ? &plain : &ledger_of(counters, series)->points[at];
    const struct tally *carry = &point->balance.carry;
    uint64_t closed_ns = 0;

    if (!refresh(counters, point))
        return false;
    struct tally own = tally_of(point, &closed_ns);
    uint64_t life_ns = own.times.enabled_ns + closed_ns;
    *detail = (struct detail){
        .count = own.count + (series->level ? 0 : carry->count),
        .enabled_ns = own.times.enabled_ns + carry->times.enabled_ns,
        .running_ns = own.times.running_ns + carry->times.running_ns,
        .dutycycle =
            own.times.running_ns < life_ns ? (double)own.times.running_ns / (double)life_ns : 1,
    };
    return true;
}

static bool in_socket(const struct machine *machine, int cpu, int socket)
{
    return socket < 0 || machine->cpus[cpu].socket == socket;
}

/* Whether the series has a part for everything that is online in the socket. */
static bool covers(const struct machine *machine, const struct series *series, int socket)
{
    struct cpuset sockets = {0};
    bool covered = true;

    if (series->kind != SERIES_PORTABLE)
        return true;
    if (series->shared)
        cpuset_each (cpu, series->cpus)
            cpuset_add(&sockets, machine->cpus[cpu].socket);
    cpuset_each (cpu, &machine->online)
        if (in_socket(machine, cpu, socket))
            covered = covered && (series->shared ? cpuset_has(&sockets, machine->cpus[cpu].socket)
                                                 : cpuset_has(series->cpus, cpu));
    cpuset_clear(&sockets);
    return covered;
}

static double highest_so_far(struct ledger *ledger, int socket, double sum)
{
    array_each (peak, &ledger->peaks)
        if (peak->socket == socket)
            return peak->sum = fmax(peak->sum, sum);
    array_add(&ledger->peaks, (struct peak){socket, fmax(sum, 0)});
    return fmax(sum, 0);
}

/* Parts are summed with their signs: one thread of a core can owe what its sibling has over. */
bool counters_socket_sum(struct counters *counters, const struct series *series, int socket,
                         double *sum)
{
    const struct machine *machine = counters->machine;
    size_t known = 0;
    size_t unknown = 0;

    if (!series->terms.count || !covers(machine, series, socket))
        return false;
    struct ledger *ledger = ledger_of(counters, series);
    *sum = 0;
    for (struct point *point = ledger->points; point < ledger->points + ledger->count; point++) {
        if (!in_socket(machine, point->balance.cpu, socket))
            continue;
        if (refresh(counters, point)) {
            known++;
        } else if (site_bar(counters, point->links->cell->site) != STATE_OFFLINE) {
            unknown++;
            continue;
        }
        settle(point, series);
        *sum += (double)point->balance.whole + point->balance.fraction;
    }
    if (!known || unknown)
        return false;
    array_each (balance, &ledger->former)
        if (!series->level && (socket < 0 || (cpuset_has(&machine->present, balance->cpu) &&
                                              in_socket(machine, balance->cpu, socket))))
            *sum += (double)balance->whole + balance->fraction;
    if (!series->real)
        *sum = floor(*sum);
    if (only_grows(series))
        *sum = highest_so_far(ledger, socket, *sum);
    return true;
}

bool counters_sum(struct counters *counters, const struct series *series, double *sum)
{
    return counters_socket_sum(counters, series, -1, sum);
}

static bool same_links(const struct point *a, const struct point *b)
{
    for (size_t i = 0; i < a->count && a->count == b->count; i++)
        if (a->links[i].cell != b->links[i].cell || a->links[i].weight != b->links[i].weight)
            return false;
    return a->count == b->count;
}

/* Folds the point's present cells into its balance, or (with `sign` -1) takes them out. */
static void carry_tally(struct point *point, uint64_t sign)
{
    struct tally tally = tally_of(point, NULL);
    struct tally *carry = &point->balance.carry;

    carry->count += sign * tally.count;
    carry->times.enabled_ns += sign * tally.times.enabled_ns;
    carry->times.running_ns += sign * tally.times.running_ns;
}

static void read_cells(struct counters *bank, const struct point *point)
{
    for (size_t i = 0; i < point->count; i++)
        if (point->links[i].cell->group)
            group_refresh(bank, point->links[i].cell->group);
}

static int compare_balances(const void *a, const void *b)
{
    return ((const struct balance *)a)->cpu - ((const struct balance *)b)->cpu;
}

/* From here on the point counts what its cells count, on top of any earlier balance. */
static void resume(struct counters *bank, struct ledger *ledger, struct point *point)
{
    struct balance *earlier =
        ledger->former.count ? bsearch(&point->balance, ledger->former.at, ledger->former.count,
                                       sizeof(*earlier), compare_balances)
                             : NULL;

    if (earlier)
        point->balance = *earlier;
    read_cells(bank, point);
    for (size_t i = 0; i < point->count; i++)
        catch_up(&point->links[i]);
    carry_tally(point, UINT64_MAX);
}

/* Either series may be NULL, for a name that comes back or that goes. */
static void relink(struct counters *bank, struct ledger *ledger, const struct series *old_series,
                   const struct series *series)
{
    struct ledger old = *ledger;
    bool *kept = alloc_zero(series ? series->cpus->count : 0, sizeof(*kept));
    size_t former = 0;

    ledger->points = NULL;
    ledger->links = NULL;
    ledger->count = 0;
    if (series)
        link_points(bank, ledger, series);
    for (struct point *point = old.points; old_series && point < old.points + old.count; point++) {
        int at = series ? cpuset_find(series->cpus, point->balance.cpu) : -1;

        if (at >= 0 && same_links(point, &ledger->points[at])) {
            memcpy(ledger->points[at].links, point->links, point->count * sizeof(*point->links));
            ledger->points[at].balance = point->balance;
            kept[at] = true;
            continue;
        }
        if (series)
            read_cells(bank, point);
        settle(point, old_series);
        carry_tally(point, 1);
        array_add(&ledger->former, point->balance);
    }
    if (ledger->former.count)
        qsort(ledger->former.at, ledger->former.count, sizeof(struct balance), compare_balances);
    for (size_t at = 0; at < ledger->count; at++)
        if (!kept[at])
            resume(bank, ledger, &ledger->points[at]);
    array_each (balance, &ledger->former)
        if (!series || !cpuset_has(series->cpus, balance->cpu))
            ledger->former.at[former++] = *balance;
    ledger->former.count = former;
    free(kept);
    free(old.points);
    free(old.links);
}

void ledgers_prepare(struct counters *bank)
{
    for (size_t i = 0; bank->layout && i < bank->layout->series.count; i++)
        if (bank->served[i])
            ledger_of(bank, bank->layout->series.at[i]);
}

void ledgers_carry(struct counters *bank, const struct layout *old_layout)
{
    struct ledger **old = bank->ledgers;
    size_t old_count = old_layout ? old_layout->series.count : 0;

    for (size_t i = 0; i < old_count; i++) {
        if (!old[i])
            continue;
        if (!old[i]->key) {
            old[i]->key = key_of(old_layout->series.at[i]);
            map_put_text(&bank->named_ledgers, old[i]->key, old[i]);
        }
        old[i]->leaving = old_layout->series.at[i];
    }
    free(bank->served);
    bank->served = alloc_zero(bank->layout->series.count, sizeof(bool));
    bank->ledgers = alloc_zero(bank->layout->series.count, sizeof(struct ledger *));
    array_each (series, &bank->layout->series) {
        char *key = bank->named_ledgers.count && (*series)->terms.count ? key_of(*series) : NULL;
        struct ledger *ledger = key ? map_get_text(&bank->named_ledgers, key) : NULL;

        /* A new difference starts from now, as some of its terms may have a long past. */
        if (!ledger && subtracts(*series) && only_grows(*series))
            ledger = alloc_zero(1, sizeof(*ledger));
        if (ledger) {
            relink(bank, ledger, ledger->leaving, *series);
            ledger->leaving = NULL;
            bank->ledgers[(*series)->index] = ledger;
        }
        free(key);
    }
    for (size_t i = 0; i < old_count; i++) {
        if (old[i] && old[i]->leaving) {
            relink(bank, old[i], old[i]->leaving, NULL);
            old[i]->leaving = NULL;
        }
    }
    free(old);
}

static void ledger_free(struct ledger *ledger)
{
    if (!ledger)
        return;
    free(ledger->key);
    free(ledger->points);
    free(ledger->links);
    free(ledger->former.at);
    free(ledger->peaks.at);
    free(ledger);
}

void ledgers_free(struct counters *bank)
{
    for (size_t i = 0; bank->layout && i < bank->layout->series.count; i++)
        if (bank->ledgers[i] && !bank->ledgers[i]->key)
            ledger_free(bank->ledgers[i]);
    for (size_t i = 0; i < bank->named_ledgers.capacity; i++)
        ledger_free(bank->named_ledgers.slots[i].value);
    map_clear(&bank->named_ledgers);
    free(bank->ledgers);
    free(bank->served);
}
