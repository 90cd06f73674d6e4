#include "event/energy.h"

#include "event/filter.h"
#include "event/terms.h"

#include <errno.h>
#include <string.h>
#include <strings.h>

static const struct domain {
    const char *event; /* on the power and powercap PMUs */
    const char *zone;  /* powercap's name, before any number */
    const char *libpfm;
    const char *stock;
    const char *what;
} domains[] = {
    {"energy-pkg", "package", "RAPL_ENERGY_PKG", "RAPL:PACKAGE_ENERGY", "the package"},
    {"energy-cores", "core", "RAPL_ENERGY_CORES", "RAPL:PP0_ENERGY", "the cores"},
    {"energy-gpu", "uncore", "RAPL_ENERGY_GPU", "RAPL:PP1_ENERGY", "the integrated GPU"},
    {"energy-ram", "dram", "RAPL_ENERGY_DRAM", "RAPL:DRAM_ENERGY", "the memory"},
    {"energy-psys", "psys", "RAPL_ENERGY_PSYS", NULL, "the platform"},
};

static const struct limit {
    const char *stock;
    enum powercap_file file;
    const char *description;
} limits[] = {
    {"RAPL:THERMAL_SPEC", POWERCAP_LONG_TERM_MAX_UW, "The package's thermal design power, in mW"},
    {"RAPL:MAXIMUM_POWER", POWERCAP_SHORT_TERM_MAX_UW, "The package's highest power, in mW"},
};

bool energy_is_table(const char *name)
{
    return strcasecmp(name, "rapl") == 0 || strcasecmp(name, "amd64_rapl") == 0;
}

/* On AMD and Hygon each core has its own register, and the driver reads one for the package. */
static bool covers_one_core(const struct machine *machine, const struct domain *domain)
{
    const char *vendor = machine_trait(machine, "vendor");

    return strcmp(domain->zone, "core") == 0 && vendor && strcmp(vendor, "GenuineIntel") != 0;
}

static int add_zones(struct query *query, const struct domain *domain, enum powercap_file file)
{
    const struct pmu *pmu = machine_pmu(query->machine, "powercap");

    if (covers_one_core(query->machine, domain))
        return query_fail(query, -ENODEV,
                          "powercap's core zone covers a single core on this CPU; count "
                          "energy-pkg, or power_core/energy-core/ where the kernel has it");
    array_each (zone, &query->machine->zones)
        if (pmu && query_word_is(zone->name, strcspn(zone->name, "-"), domain->zone))
            query_add(query, pmu, (uint64_t[4]){zone->id, file}, 0)->only_cpu = zone->home;
    if (!query->resolution->encodings.count)
        return query_fail(query, -ENODEV, "the kernel has no powercap zone for %s", domain->what);
    return 0;
}

static int add_power(struct query *query, const struct domain *domain)
{
    const struct pmu *pmu = machine_pmu(query->machine, "power");
    const struct pmu_event *event = pmu ? pmu_event(pmu, domain->event) : NULL;
    struct fields fields = {0};

    if (!event)
        return query_fail(query, -ENODEV, "the kernel has no power/%s/ for the energy of %s",
                          domain->event, domain->what);
    int error = terms_set_list(query, pmu, event->terms, &fields);
    if (error)
        return error;
    query_add(query, pmu, fields.config, 0);
    query->resolution->sysfs_scale = event->scale;
    return 0;
}

static int add_stock(struct query *query, const struct domain *domain)
{
    struct resolution *resolution = query->resolution;

    resolution->description = text_format("Energy used by %s, in mJ", domain->what);
    if (add_power(query, domain) == 0 && resolution->sysfs_scale > 0) {
        resolution->scale = resolution->sysfs_scale * 1e3;
        resolution->sysfs_scale = 0;
        return 0;
    }
    resolution->encodings.count = 0;
    resolution->scale = 1e-3;
    if (add_zones(query, domain, POWERCAP_ENERGY_UJ) == 0)
        return 0;
    if (covers_one_core(query->machine, domain))
        return -ENODEV;
    return query_fail(query, -ENODEV,
                      "the kernel gives the energy of %s through neither the power PMU nor "
                      "powercap; %s",
                      domain->what,
                      query->machine->virtual ? "virtual machines seldom have them"
                                              : "on x86, load the module rapl or intel_rapl_msr");
}

static int add_libpfm(struct query *query, const struct domain *domain, const char *modifiers)
{
    struct filter filter;
    int error = filter_parse(query, modifiers, &filter);

    query->resolution->description =
        text_format("Energy used by %s, in units of 2^-32 J", domain->what);
    if (!error)
        error = add_power(query, domain);
    return error ? error : filter_apply(query, &filter, 0);
}

int energy_resolve(struct query *query, const char *text)
{
    size_t length = strcspn(text, ":.");

    for (const struct domain *d = domains; d < domains + COUNT_OF(domains); d++) {
        if (d->stock && strcasecmp(text, d->stock) == 0)
            return add_stock(query, d);
        if (query_word_is(text, length, d->libpfm))
            return add_libpfm(query, d, text + length);
    }
    for (const struct limit *limit = limits; limit < limits + COUNT_OF(limits); limit++) {
        if (strcasecmp(text, limit->stock) == 0) {
            query->resolution->description = text_copy(limit->description);
            query->resolution->scale = 1e-3;
            query->resolution->level = true;
            return add_zones(query, &domains[0], limit->file);
        }
    }
    if (strcasecmp(text, "RAPL:MINIMUM_POWER") == 0)
        return query_fail(query, -ENODEV,
                          "the kernel does not publish the package's minimum power, and this "
                          "agent reads no MSRs; leave the line out");
    return QUERY_PASS;
}

int energy_resolve_powercap(struct query *query, const char *name)
{
    const char *rest = query_after(name, "energy");

    for (const struct domain *d = domains; d < domains + COUNT_OF(domains); d++) {
        if (rest && (*rest == '-' || *rest == '_') &&
            strcasecmp(rest + 1, strchr(d->event, '-') + 1) == 0) {
            query->resolution->description = text_format("Energy used by %s", d->what);
            query->resolution->sysfs_scale = query->resolution->scale = 1e-6;
            query->resolution->unit = text_copy("Joules");
            query->resolution->real = true;
            return add_zones(query, d, POWERCAP_ENERGY_UJ);
        }
    }
    return query_fail(query, -ENOENT,
                      "no event '%s' on powercap; there are energy-pkg, energy-cores, energy-ram, "
                      "energy-gpu and energy-psys",
                      name);
}

void energy_suggest(struct nearest *nearest)
{
    for (const struct domain *d = domains; d < domains + COUNT_OF(domains); d++) {
        nearest_offer(nearest, d->libpfm);
        if (d->stock)
            nearest_offer(nearest, d->stock);
    }
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        nearest_offer(nearest, limits[i].stock);
}

/* Shows the spelling if it resolves. */
static void visit(const struct machine *machine, const struct catalog_visitor *visitor,
                  const char *spelling, int (*resolve)(struct query *, const char *),
                  const char *name)
{
    struct resolution resolution = {0};
    struct resolver_request request = {.spelling = spelling};
    struct query query = {.machine = machine, .request = &request, .resolution = &resolution};

    if (resolve(&query, name) == 0)
        visitor->event(
            visitor->context,
            &(struct catalog_event){.spelling = spelling, .description = resolution.description});
    resolution_clear(&resolution);
}

void energy_walk(const struct machine *machine, const struct catalog_visitor *visitor)
{
    if (machine->zones.count) {
        visitor->source(visitor->context,
                        &(struct catalog_source){"powercap", "energy zones, in joules", NULL});
        for (const struct domain *d = domains; d < domains + COUNT_OF(domains); d++) {
            char *spelling = text_format("powercap/%s/", d->event);

            visit(machine, visitor, spelling, energy_resolve_powercap, d->event);
            free(spelling);
        }
    }
    if (!machine->zones.count && !machine_pmu(machine, "power"))
        return;
    visitor->source(visitor->context,
                    &(struct catalog_source){"rapl", "energy, by libpfm's and stock names", NULL});
    for (const struct domain *d = domains; d < domains + COUNT_OF(domains); d++) {
        visit(machine, visitor, d->libpfm, energy_resolve, d->libpfm);
        if (d->stock)
            visit(machine, visitor, d->stock, energy_resolve, d->stock);
    }
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        visit(machine, visitor, limits[i].stock, energy_resolve, limits[i].stock);
}
