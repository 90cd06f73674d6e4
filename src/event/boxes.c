#include "event/boxes.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <strings.h>

static const char *next_letter(const char *text)
{
    while (*text && !isalpha((unsigned char)*text))
        text++;
    return text;
}

/* True if only numbers, wildcards and punctuation tell two names apart. */
static bool same_letters(const char *a, const char *b)
{
    for (;; a++, b++) {
        a = next_letter(a);
        b = next_letter(b);
        if (!*a || tolower((unsigned char)*a) != tolower((unsigned char)*b))
            return !*a && !*b;
    }
}

static bool fits_glob(const struct pmu *pmu, const char *glob)
{
    const char *rest = query_after(glob, pmu->name);

    /* The kernel gives no number to the only box of a kind. */
    if (rest && strcmp(rest, "_*") == 0)
        return true;
    if (fnmatch(glob, pmu->name, FNM_CASEFOLD) != 0)
        return false;
    if (pmu->class == PMU_CORE)
        return isalpha((unsigned char)*glob);
    /* What follows the kind is the box's number, even if that is an address with letters in it. */
    return query_after(glob, pmu->kind) || same_letters(glob, pmu->name);
}

static bool fits_kind(const struct pmu *pmu, const char *name)
{
    const char *brief = query_after(pmu->kind, "uncore_");

    return strcasecmp(pmu->kind, name) == 0 || (brief && strcasecmp(brief, name) == 0);
}

void boxes_find(const struct machine *machine, const char *name, struct boxes *boxes)
{
    const struct pmu *exact = machine_pmu(machine, name);
    bool glob = strpbrk(name, "*?[");

    if (!exact && strcasecmp(name, "cpu") == 0)
        exact = machine_core_pmu(machine);
    if (exact) {
        if (exact->class != PMU_NONE)
            array_add(boxes, exact);
        return;
    }
    array_each (pmu, &machine->pmus)
        if (pmu->class != PMU_NONE && (glob ? fits_glob(pmu, name) : fits_kind(pmu, name)))
            array_add(boxes, pmu);
}

char *boxes_spelling(const struct machine *machine, const struct pmu *pmu)
{
    bool several = false;

    if (pmu->class == PMU_CORE)
        return text_copy(pmu->name);
    char *glob = text_format("%s_*", pmu->kind);
    array_each (other, &machine->pmus) {
        if (other == pmu || strcmp(other->kind, pmu->kind) != 0 || !fits_glob(pmu, glob) ||
            !fits_glob(other, glob))
            continue;
        if (other < pmu) {
            free(glob);
            return NULL;
        }
        several = true;
    }
    if (several)
        return glob;
    free(glob);
    return text_copy(pmu->name);
}

static int explain_cores(struct query *query)
{
    const char *joint = ": ";

    query_fail(query, -EINVAL, "this CPU has several core PMUs, whose codes differ; name one");
    array_each (pmu, &query->machine->pmus) {
        if (pmu->class == PMU_CORE) {
            text_append(&query->resolution->why, "%s%s", joint, pmu->name);
            joint = " or ";
        }
    }
    return -EINVAL;
}

int boxes_explain(struct query *query, const char *name)
{
    const struct machine *machine = query->machine;
    const struct pmu *idle = machine_pmu(machine, name);
    struct nearest nearest = {.wrong = name};

    if (idle && pmu_name_counts(idle->name))
        return query_fail(query, -ENODEV,
                          "%s has no online CPU on this machine; put the line in a section [%s]",
                          idle->name, idle->name);
    if (idle)
        return query_fail(query, -EINVAL, "%s is for sampling or tracing, and has no counters",
                          name);
    if (!machine_core_pmu_count(machine) &&
        (query_word_is(name, strcspn(name, "_"), "cpu") || query_after(name, "armv")))
        return query_no_core(query);
    if (strcasecmp(name, "cpu") == 0)
        return explain_cores(query);
    query_fail(query, -ENODEV, "the kernel has no PMU '%s'", name);
    if (!query->suggest)
        return -ENODEV;
    array_each (pmu, &machine->pmus) {
        char *spelling = pmu->class == PMU_NONE ? NULL : boxes_spelling(machine, pmu);

        if (spelling)
            nearest_offer(&nearest, spelling);
        free(spelling);
    }
    if (!query_suggest(query, &nearest))
        text_append(&query->resolution->why, "; pmdaperfevent --list shows those that it has");
    return -ENODEV;
}
