#include "plan/sections.h"

#include "base/nearest.h"

#include <string.h>

static void find_names(struct planner *planner)
{
    struct plan *plan = planner->plan;
    bool has_core = machine_core_pmu_count(planner->machine) > 0;
    struct strings usable = {0};
    struct strings unusable = {0};

    resolver_tables(plan->resolver, &usable, &unusable);
    array_each (name, &planner->family.names)
        strings_add_once(has_core ? &plan->names : &plan->idle_names, *name);
    array_each (name, &usable)
        strings_add_once(&plan->names, *name);
    strings_add_once(&plan->names, "perf");
    array_each (pmu, &planner->machine->pmus) {
        if (pmu->class == PMU_NONE)
            continue;
        strings_add_once(&plan->names, pmu->kind);
        strings_add_once(&plan->names, pmu->name);
    }
    array_each (name, &unusable)
        if (!strings_have(&plan->names, *name))
            strings_add_once(&plan->idle_names, *name);
    strings_clear(&usable);
    strings_clear(&unusable);
}

static bool names_any(const struct config_section *section, const struct strings *names)
{
    array_each (name, &section->names)
        if (strings_have(names, *name))
            return true;
    return false;
}

static bool names_a_family(const struct config *config, const struct config_section *section)
{
    array_each (family, &config->sections)
        if (family->kind == SECTION_FAMILY && names_any(section, &family->names))
            return true;
    return false;
}

/* Most sections that do not match are for other machines. One that nearly does may be a slip. */
static void suggest(const struct planner *planner, const struct config_section *section)
{
    if (section->names.count != 1 || planner->diags->count > DIAG_LIMIT ||
        !(section->events.count || section->uses.count) ||
        names_a_family(planner->config, section) ||
        resolver_knows_table(planner->plan->resolver, section->names.at[0]))
        return;

    struct nearest nearest = {.wrong = section->names.at[0]};
    array_each (name, &planner->plan->names)
        nearest_offer(&nearest, *name);
    array_each (name, &planner->plan->idle_names)
        nearest_offer(&nearest, *name);
    nearest_offer(&nearest, "dynamic");
    nearest_offer(&nearest, "cgroups");
    char *hint = nearest_finish(&nearest);
    if (*hint)
        diag_note(planner->diags, section->where, "[%s] does not match this machine%s",
                  section->names.at[0], hint);
    free(hint);
}

void sections_match(struct planner *planner)
{
    struct plan *plan = planner->plan;

    find_names(planner);
    array_each (section, &planner->config->sections) {
        struct section_verdict entry = {.section = section, .verdict = VERDICT_NO_MATCH};

        if (section->kind != SECTION_MACHINE)
            continue;
        if (names_any(section, &plan->names))
            entry.verdict = VERDICT_APPLIED;
        else if (names_any(section, &plan->idle_names))
            entry.verdict = VERDICT_NO_PMU;
        else
            suggest(planner, section);
        array_add(&plan->sections, entry);
    }
}
