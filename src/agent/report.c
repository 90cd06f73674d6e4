#include "agent/report.h"

#include "agent/messages.h"

#include <string.h>
#include <sys/param.h>
#include <time.h>

/*
 * The log has a credit of lines, which time restores. Once that is spent, nothing is written until
 * some has built up again, and then the present state is.
 */
enum {
    CREDIT_MAX = 1000,
    CREDIT_TO_RESUME = 30,
    SECONDS_PER_CREDIT = 10,
    /* Of any text but the first summary. */
    TEXT_LINES_MAX = 200,
    /* For the events of one new PMU. */
    LISTING_COST = 10,
};

struct report {
    FILE *log;
    int64_t credit;
    uint64_t credited_ns;
    bool muted;
    uint64_t dropped;

    /* What the log has caught up with. */
    bool started;
    unsigned loads;
    unsigned failed_loads;
    uint64_t generation;
    uint64_t changes;
    bool states_due;
    bool events_due;
    size_t pmu_count;
    struct strings summary;
    struct strings states;
    struct strings listed;
};

struct report *report_new(FILE *log)
{
    struct report *report = alloc_zero(1, sizeof(*report));

    report->log = log;
    report->credit = CREDIT_MAX;
    return report;
}

static void write_stamped(struct report *report, const char *text)
{
    char stamp[32] = "";
    time_t now = time(NULL);
    struct tm local;

    /* PCP's own logs have this form. */
    if (localtime_r(&now, &local))
        strftime(stamp, sizeof(stamp), "%a %b %e %H:%M:%S", &local);
    report_print(report->log, "[%s] %s", stamp, text);
    fflush(report->log);
    /* A disk that was full may have room again. */
    clearerr(report->log);
}

static void write_dropped(struct report *report)
{
    char *text = text_format("%llu message%s dropped", (unsigned long long)report->dropped,
                             report->dropped == 1 ? " was" : "s were");

    if (report->dropped)
        write_stamped(report, text);
    report->dropped = 0;
    free(text);
}

void report_free(struct report *report)
{
    if (!report)
        return;
    write_dropped(report);
    strings_clear(&report->summary);
    strings_clear(&report->states);
    strings_clear(&report->listed);
    free(report);
}

/* Whether a message of this many lines may be written. */
static bool spend(struct report *report, size_t lines)
{
    if (!report->muted && report->credit <= 0) {
        report->muted = true;
        write_stamped(report, "Too many messages: the log rests for a few minutes; "
                              "'pminfo -f perfevent.status' shows the present state");
    }
    if (report->muted)
        report->dropped++;
    else
        report->credit -= (int64_t)lines;
    return !report->muted;
}

static void restore_credit(struct report *report, uint64_t now_ns)
{
    uint64_t earned = (now_ns - report->credited_ns) / (SECONDS_PER_CREDIT * SECOND_NS);

    report->credited_ns += earned * SECONDS_PER_CREDIT * SECOND_NS;
    report->credit = MIN(report->credit + (int64_t)earned, CREDIT_MAX);
    if (!report->muted || report->credit < CREDIT_TO_RESUME)
        return;
    report->muted = false;
    write_dropped(report);
    /* Looks again at what it missed. */
    report->generation = UINT64_MAX;
}

void report_line(struct report *report, const char *format, ...)
{
    va_list args;

    if (!spend(report, 1))
        return;
    va_start(args, format);
    char *text = text_vformat(format, args);
    va_end(args);
    write_stamped(report, text);
    free(text);
}

static struct strings render(void (*print)(FILE *out, const struct agent *agent),
                             const struct agent *agent)
{
    struct strings lines = {0};
    char *text;
    size_t size;
    FILE *out = alloc_check(open_memstream(&text, &size));

    print(out, agent);
    fclose(out);
    strings_split(&lines, text, "\n");
    free(text);
    return lines;
}

/* The lines of `now` that `before` lacks, borrowed. */
static struct strings news_in(const struct strings *now, const struct strings *before)
{
    struct strings news = {0};
    struct map said = {0};

    array_each (line, before)
        map_put_text(&said, *line, *line);
    array_each (line, now)
        if (!map_get_text(&said, *line))
            array_add(&news, *line);
    map_clear(&said);
    return news;
}

/* Returns false if the text was dropped. */
static bool write_text(struct report *report, const struct strings *lines, bool stamped)
{
    size_t count = report->started ? MIN(lines->count, TEXT_LINES_MAX) : lines->count;

    if (count && !spend(report, MIN(count, TEXT_LINES_MAX)))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (stamped)
            write_stamped(report, lines->at[i]);
        else
            report_print(report->log, "%s", lines->at[i]);
    }
    if (count < lines->count)
        report_print(report->log, "%zu more lines are left out; 'pmdaperfevent --check' has all",
                     lines->count - count);
    fflush(report->log);
    return true;
}

/* Writes what is new since `said`, or with `whole` everything if anything has changed. */
static void write_changes(struct report *report, struct strings *said, struct strings now,
                          bool whole)
{
    struct strings news = news_in(&now, said);
    bool changed = news.count || now.count != said->count;

    if (write_text(report, whole && changed ? &now : &news, !whole)) {
        strings_clear(said);
        *said = now;
    } else {
        strings_clear(&now);
    }
    free(news.at);
}

static void write_load(struct report *report, const struct agent *agent)
{
    size_t errors = messages_error_count(agent);

    if (agent->failed_loads != report->failed_loads)
        report_line(report, "Reload failed, so the running configuration stays: %s",
                    agent->config_diags.count
                        ? agent->config_diags.at[agent->config_diags.count - 1].text
                        : "");
    else
        report_line(report, "Reloaded the configuration, with %zu error%s", errors,
                    report_plural(errors));
}

static void note_plan(struct report *report, const struct agent *agent)
{
    bool loaded = !report->started || agent->loads != report->loads;
    bool failed = agent->failed_loads != report->failed_loads;

    if (report->started && (loaded || failed))
        write_load(report, agent);
    if (!report->muted && (!report->started || agent->generation != report->generation))
        write_changes(report, &report->summary, render(report_summary, agent), loaded);
    report->events_due |= loaded || agent->machine->pmus.count != report->pmu_count;
    report->states_due = true;
    report->started = true;
    report->loads = agent->loads;
    report->failed_loads = agent->failed_loads;
    report->generation = agent->generation;
    report->pmu_count = agent->machine->pmus.count;
}

static void write_events(struct report *report, const struct agent *agent)
{
    size_t before = report->listed.count;

    report_events(report->log, agent, &report->listed);
    fflush(report->log);
    if (before)
        report->credit -=
            (int64_t)MIN((report->listed.count - before) * LISTING_COST, TEXT_LINES_MAX);
    report->events_due = false;
}

void report_update(struct report *report, struct agent *agent)
{
    restore_credit(report, agent->options.kernel->now_ns(agent->options.kernel));
    if (!report->started || agent->generation != report->generation ||
        agent->loads != report->loads || agent->failed_loads != report->failed_loads)
        note_plan(report, agent);
    if (!report->states_due && counters_changes(agent->counters) == report->changes)
        return;
    if (!counters_settled(agent->counters))
        return;
    report->changes = counters_changes(agent->counters);
    report->states_due = false;
    if (report->muted) {
        report->dropped++;
        return;
    }
    write_changes(report, &report->states, render(report_states, agent), false);
    if (report->events_due && !report->muted)
        write_events(report, agent);
}
