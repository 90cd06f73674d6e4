#include "cli/outline.h"

#include <string.h>

/* A counter's place in a kernel group. It has several where CPUs differ in what they count. */
struct seat {
    const struct cpuset *cpus;
    const struct event_attr *attr;
    int group;
};

struct seats {
    struct seat *at;
    size_t count;
};

/* Returns each counter's seats, by its index. */
static struct seats *find_seats(struct outline *outline, const struct layout *layout)
{
    struct seats *seats = alloc_zero(layout->counters.count + 1, sizeof(*seats));

    array_each (bundle, &layout->bundles) {
        for (size_t i = 0; i < bundle->members.count; i++) {
            const struct member *member = &bundle->members.at[i];

            outline->groups += i % bundle->limit == 0;
            array_add(&seats[member->counter->index],
                      (struct seat){bundle->cpus, member->attr, (int)outline->groups});
        }
        if (bundle->multiplexed)
            strings_add_once(&outline->multiplexed, bundle->pmu->kind);
        else if (!bundle->modelled)
            strings_add_once(&outline->undescribed, bundle->pmu->kind);
    }
    return seats;
}

static bool folds_into(const struct outline_row *row, const struct term *term,
                       const struct seat *seat)
{
    return row->weight == term->weight && row->attr->exclude == seat->attr->exclude &&
           memcmp(row->attr->config, seat->attr->config, sizeof(row->attr->config)) == 0 &&
           strcmp(row->boxes.at[0]->kind, term->counter->encoding.pmu->kind) == 0;
}

static struct outline_row *row_for(struct outline_entry *entry, const struct term *term,
                                   const struct seat *seat)
{
    const struct pmu *pmu = term->counter->encoding.pmu;

    array_each (row, &entry->rows) {
        if (!folds_into(row, term, seat))
            continue;
        array_each (box, &row->boxes)
            if (*box == pmu)
                return row;
        array_add(&row->boxes, pmu);
        return row;
    }

    struct outline_row row = {.counter = term->counter, .attr = seat->attr, .weight = term->weight};
    array_add(&row.boxes, pmu);
    array_add(&entry->rows, row);
    return &entry->rows.at[entry->rows.count - 1];
}

static void add_seat(struct outline_entry *entry, const struct term *term, const struct seat *seat)
{
    struct cpuset cpus = {0};
    bool seat_is_smaller = seat->cpus->count < term->cpus->count;

    cpuset_add_all(&cpus, seat_is_smaller ? seat->cpus : term->cpus);
    cpuset_keep(&cpus, seat_is_smaller ? term->cpus : seat->cpus);
    if (cpus.count) {
        struct outline_row *row = row_for(entry, term, seat);

        cpuset_add(&row->types, (int)seat->attr->type);
        cpuset_add(&row->groups, seat->group);
        cpuset_add_all(&row->cpus, &cpus);
    }
    cpuset_clear(&cpus);
}

static char *metric_name(const struct series *series, bool in_cgroup)
{
    const char *branch;

    if (series->kind == SERIES_EVENT)
        branch = in_cgroup ? "cgroup.events" : "hwcounters";
    else if (series->kind == SERIES_DERIVED)
        branch = "derived";
    else
        branch = in_cgroup                                    ? "cgroup"
                 : series->metric->per_cpu && !series->shared ? "cpu"
                                                              : "socket";
    return text_format("perfevent.%s.%s", branch, series->name);
}

void outline_init(struct outline *outline, const struct layout *layout, bool in_cgroup)
{
    *outline = (struct outline){0};

    struct seats *seats = find_seats(outline, layout);
    array_each (series, &layout->series) {
        if (!(*series)->wanted)
            continue;
        struct outline_entry entry = {.series = *series, .metric = metric_name(*series, in_cgroup)};
        array_each (term, &(*series)->terms)
            array_each (seat, &seats[term->counter->index])
                add_seat(&entry, term, seat);
        array_add(&outline->entries, entry);
    }
    for (size_t i = 0; i < layout->counters.count; i++)
        free(seats[i].at);
    free(seats);
}

void outline_clear(struct outline *outline)
{
    array_each (entry, &outline->entries) {
        array_each (row, &entry->rows) {
            cpuset_clear(&row->types);
            cpuset_clear(&row->groups);
            cpuset_clear(&row->cpus);
            free(row->boxes.at);
        }
        free(entry->rows.at);
        free(entry->metric);
    }
    free(outline->entries.at);
    strings_clear(&outline->multiplexed);
    strings_clear(&outline->undescribed);
}

const char *outline_multiplexing(const struct outline *outline)
{
    return outline->multiplexed.count ? "yes" : outline->undescribed.count ? "unknown" : "no";
}
