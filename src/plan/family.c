#include "plan/family.h"

#include <fnmatch.h>
#include <string.h>
#include <strings.h>

static bool condition_holds(const struct config_condition *condition, const struct machine *machine)
{
    const char *value = machine_trait(machine, condition->key);
    uint64_t number;

    if (!value)
        return false;
    if (!condition->ranges.count || !text_to_u64(value, &number))
        return strcasecmp(value, condition->value) == 0;
    array_each (range, &condition->ranges)
        if (range->first <= number && number <= range->last)
            return true;
    return false;
}

static bool section_matches(const struct config_section *section, const struct machine *machine)
{
    array_each (match, &section->matches) {
        bool holds = true;

        array_each (condition, &match->conditions)
            holds = holds && condition_holds(condition, machine);
        if (holds)
            return true;
    }
    return false;
}

void family_init(struct family *family, const struct config *config, const struct machine *machine)
{
    *family = (struct family){.machine = machine};
    array_each (section, &config->sections) {
        if (section->kind != SECTION_FAMILY)
            continue;
        if (section_matches(section, machine))
            array_each (name, &section->names)
                strings_add_once(&family->names, *name);
        else if (section->matches.count)
            continue;
        array_add(&family->sections, section);
        array_each (table, &section->tables)
            strings_add_once(&family->tables, *table);
    }
    if (!family->names.count)
        strings_add(&family->names, "generic");
}

void family_release(struct family *family)
{
    free(family->sections.at);
    strings_clear(&family->names);
    strings_clear(&family->tables);
}

static bool rule_applies(const struct config_counters *rule, const struct machine *machine,
                         const struct pmu *pmu)
{
    if (rule->smt != SMT_ANY && (rule->smt == SMT_ON) != machine->smt)
        return false;
    if (strcasecmp(rule->pmu, "cpu") == 0)
        return pmu->class == PMU_CORE && pmu == machine_core_pmu(machine);
    return fnmatch(rule->pmu, pmu->name, FNM_CASEFOLD) == 0 ||
           fnmatch(rule->pmu, pmu->kind, FNM_CASEFOLD) == 0;
}

static const struct config_counters *find_rule(const struct family *family, const struct pmu *pmu,
                                               const uint64_t *code)
{
    array_each (section, &family->sections)
        array_each (rule, &(*section)->counters)
            if ((code ? rule->mask && (*code & rule->mask) == rule->code : !rule->mask) &&
                rule_applies(rule, family->machine, pmu))
                return rule;
    return NULL;
}

struct constraint family_constraint(const struct family *family, const struct pmu *pmu,
                                    const uint64_t *code)
{
    if (pmu->class == PMU_SOFTWARE || pmu->class == PMU_TRACEPOINT)
        return (struct constraint){.known = true};
    if (pmu->class == PMU_POWERCAP)
        return (struct constraint){.known = true, .group = 1};

    const struct config_counters *rule = code ? find_rule(family, pmu, code) : NULL;
    if (!rule)
        rule = find_rule(family, pmu, NULL);
    if (!rule)
        return (struct constraint){0};
    return (struct constraint){
        .known = true, .allowed = rule->allowed, .width = rule->width, .group = rule->group};
}

enum resource family_resource(const struct family *family, const struct pmu *pmu)
{
    if (pmu->class == PMU_CORE)
        return RESOURCE_CORE;

    struct constraint general = family_constraint(family, pmu, NULL);
    return general.known && !general.allowed ? RESOURCE_NONE : RESOURCE_UNCORE;
}

struct constraint family_watchdog(const struct family *family, const struct pmu *pmu)
{
    if (pmu->class == PMU_CORE && family->machine->nmi_watchdog)
        array_each (section, &family->sections)
            if ((*section)->has_watchdog)
                return family_constraint(family, pmu, &(*section)->watchdog);
    return (struct constraint){.known = true};
}

const struct config_same *family_equivalents(const struct family *family,
                                             const struct encoding *encoding)
{
    if (encoding->pmu->class != PMU_CORE || !encoding->has_code)
        return NULL;
    array_each (section, &family->sections)
        array_each (same, &(*section)->sames)
            array_each (code, &same->codes)
                if (*code == encoding->code)
                    return same;
    return NULL;
}
