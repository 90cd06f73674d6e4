#include "plan/plan.h"

#include "plan/derived.h"
#include "plan/lines.h"
#include "plan/pack.h"
#include "plan/sections.h"
#include "plan/sets.h"

#include <sys/param.h>

/* A section whose event lines apply system-wide, and its verdict if it is a machine section. */
struct applied {
    const struct config_section *section;
    struct section_verdict *verdict;
};

struct applied_list {
    struct applied *at;
    size_t count;
};

static struct applied_list applied_sections(const struct planner *planner)
{
    struct section_verdict *next = planner->plan->sections.at;
    struct applied_list list = {0};

    array_each (section, &planner->config->sections) {
        struct section_verdict *verdict = section->kind == SECTION_MACHINE ? next++ : NULL;

        if (verdict ? verdict->verdict == VERDICT_APPLIED
                    : section->kind == SECTION_ANY || section->kind == SECTION_DYNAMIC)
            array_add(&list, (struct applied){section, verdict});
    }
    return list;
}

static void start_resolver(struct planner *planner)
{
    planner->plan->resolver = resolver_new(planner->machine, &planner->family.tables);
    array_each (section, &planner->family.sections)
        array_each (recode, &(*section)->recodes)
            resolver_recode(planner->plan->resolver, recode->event, recode->code, recode->refuse);
}

static void plan_system(struct draft *draft)
{
    struct planner *planner = draft->planner;
    struct applied_list list = applied_sections(planner);
    struct core_claims claims = {0};
    struct sets sets = {0};
    bool dynamic = false;

    array_each (entry, &list) {
        array_each (vendor, &entry->section->vendors)
            resolver_add_vendor(planner->plan->resolver, vendor->value, vendor->where,
                                planner->diags);
        if (entry->section->reservation_group)
            planner->plan->reservation_group = entry->section->reservation_group;
    }
    sets_declare(draft);
    array_each (entry, &list) {
        array_each (use, &entry->section->uses)
            sets_use(draft, &sets, use);
        if (lines_add(draft, entry->section, entry->verdict ? &claims : NULL) && entry->verdict)
            entry->verdict->verdict = VERDICT_CORE_SKIPPED;
        dynamic |= entry->section->kind == SECTION_DYNAMIC;
    }
    sets_finish(draft, &sets);
    array_each (section, &planner->config->sections)
        if (section->kind == SECTION_DERIVED)
            derived_add(draft, section);
    if (dynamic)
        lines_add_dynamic_names(draft);
    pack_counters(draft);
    planner->plan->spare_descriptors =
        draft->descriptor_limit - MIN(draft->descriptor_limit, draft->layout->descriptors);
    free(claims.taken.at);
    free(list.at);
}

static void plan_cgroups(const struct draft *system, const struct config_section *section)
{
    struct cgroup_plan cgroups = {.section = section};
    struct sets sets = {0};
    struct draft draft;

    draft_init(&draft, system->planner, &cgroups.layout, system);
    sets_declare(&draft);
    array_each (use, &section->uses)
        sets_use(&draft, &sets, use);
    lines_add(&draft, section, NULL);
    sets_finish(&draft, &sets);
    pack_counters(&draft);
    cgroups.depth = draft_depth(&draft, false);
    cgroups.exact_depth = draft_depth(&draft, true);
    draft_finish(&draft);
    array_add(&system->planner->plan->cgroups, cgroups);
}

struct plan *plan_new(const struct config *config, const struct machine *machine,
                      const struct plan_options *options, struct diags *diags)
{
    struct plan *plan = alloc_zero(1, sizeof(*plan));
    struct planner planner = {
        .plan = plan, .config = config, .machine = machine, .options = options, .diags = diags};
    struct draft system;

    plan->machine = machine;
    planner.no_cpus = planner_cpus(&planner, &(struct cpuset){0});
    family_init(&planner.family, config, machine);
    start_resolver(&planner);
    sections_match(&planner);
    sets_list(&planner);
    draft_init(&system, &planner, &plan->system, NULL);
    plan_system(&system);
    array_each (section, &config->sections)
        if (section->kind == SECTION_CGROUPS)
            plan_cgroups(&system, section);
    draft_finish(&system);
    family_release(&planner.family);
    map_clear(&planner.cpusets);
    return plan;
}

void plan_free(struct plan *plan)
{
    if (!plan)
        return;
    layout_clear(&plan->system);
    array_each (cgroups, &plan->cgroups)
        layout_clear(&cgroups->layout);
    free(plan->cgroups.at);
    array_each (set, &plan->sets) {
        free(set->name);
        strings_clear(&set->metrics);
    }
    free(plan->sets.at);
    array_each (block, &plan->owned)
        free(*block);
    free(plan->owned.at);
    free(plan->sections.at);
    strings_clear(&plan->names);
    strings_clear(&plan->idle_names);
    resolver_free(plan->resolver);
    free(plan);
}
