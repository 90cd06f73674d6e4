#include "event/tables.h"

#include "event/energy.h"
#include "event/query.h"

#include <ctype.h>
#include <linux/perf_event.h>
#include <string.h>
#include <strings.h>

/* What is known while choosing. */
struct choice {
    const struct machine *machine;
    const struct strings *family;
    struct libpfm_tables held;
    struct strings detected;
};

/* Where libpfm's word for a box is not the kernel's. */
static const struct {
    const char *libpfm;
    const char *kernel;
} box_words[] = {{"cbo", "cbox"}, {"sbo", "sbox"}, {"ubo", "ubox"}, {"imc_uclk", "mc_uclk"}};

static void detect(const struct sysfs *sysfs, struct libpfm_tables *held, struct strings *names)
{
    libpfm_start(sysfs_is_live(sysfs), held);
    if (sysfs_is_live(sysfs)) {
        array_each (table, held)
            if (table->detected)
                strings_add(names, table->name);
        strings_split(names, "perf perf_raw", " ");
        return;
    }
    char *text = sysfs_read(sysfs, "/libpfm/tables");
    strings_split(names, text ? text : "", " \t\n");
    free(text);
}

void tables_detected(const struct sysfs *sysfs, struct strings *names)
{
    struct libpfm_tables held = {0};

    detect(sysfs, &held, names);
    free(held.at);
}

static const struct libpfm_table *find_held(const struct choice *choice, const char *name)
{
    array_each (table, &choice->held)
        if (strcasecmp(table->name, name) == 0)
            return table;
    return NULL;
}

static size_t length_before_number(const char *name)
{
    size_t length = strlen(name);

    while (length && isdigit((unsigned char)name[length - 1]))
        length--;
    return length;
}

static bool ends_with(const char *text, const char *end)
{
    return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

/* The kernel's name for the PMU of an uncore table, for the caller to free; NULL if unknown. */
static char *kernel_name(const char *table)
{
    const char *box = strstr(table, "_unc_");

    if (energy_is_table(table))
        return text_copy("power");
    if (text_starts(table, "amd64_") && (ends_with(table, "_l3") || ends_with(table, "_nb")))
        return text_format("amd%s", strrchr(table, '_'));
    if (!box)
        return NULL;
    box += strlen("_unc_");
    size_t length = length_before_number(box);
    const char *number = box + length;
    for (size_t i = 0; i < COUNT_OF(box_words); i++) {
        if (query_word_is(box, length, box_words[i].libpfm)) {
            box = box_words[i].kernel;
            length = strlen(box);
        }
    }
    return text_format("uncore_%.*s%s%s", (int)length, box, *number ? "_" : "", number);
}

static const struct pmu *pmu_of_type(const struct machine *machine, uint32_t type)
{
    array_each (pmu, &machine->pmus)
        if (pmu->type == type)
            return pmu;
    return NULL;
}

/* The PMU whose type libpfm gives to the table's events. It reads this machine's sysfs for that. */
static const struct pmu *ask_libpfm(const struct machine *machine, const struct table *table)
{
    int error = -1;
    struct libpfm_encoding encoding;

    for (int at = table->first_event; at >= 0 && error; at = libpfm_event(at).next) {
        char *text = text_format("%s::%s", table->name, libpfm_event(at).name);
        const char *why;

        error = libpfm_encode(text, &encoding, &why);
        free(encoding.complete);
        free(text);
    }
    return error ? NULL : pmu_of_type(machine, encoding.attr.type);
}

static const struct pmu *find_core_pmu(const struct machine *machine, const struct table *table)
{
    const struct pmu *pmu = ends_with(table->name, "_grt")
                                ? machine_pmu(machine, "cpu_atom")
                                : machine_core_pmu(machine) ?: pmu_of_type(machine, PERF_TYPE_RAW);

    return pmu && pmu->class == PMU_CORE ? pmu : NULL;
}

static const struct pmu *find_uncore_pmu(const struct machine *machine, const struct table *table)
{
    char *name = kernel_name(table->name);
    const struct pmu *pmu = name ? machine_pmu(machine, name) : NULL;

    if (!name && sysfs_is_live(machine->sysfs))
        pmu = ask_libpfm(machine, table);
    free(name);
    return pmu && pmu_is_shared(pmu) ? pmu : NULL;
}

static enum table_kind kind_of(const struct choice *choice, const char *name)
{
    const struct libpfm_table *held = find_held(choice, name);
    char *pmu = kernel_name(name);
    bool core = held ? held->core : !pmu;

    free(pmu);
    if (energy_is_table(name))
        return TABLE_ENERGY;
    if (strcmp(name, "ix86arch") == 0)
        return TABLE_ARCHITECTED;
    return core ? TABLE_MODEL : TABLE_UNCORE;
}

static struct table describe(const struct choice *choice, const char *name)
{
    const struct libpfm_table *held = find_held(choice, name);
    struct table table = {
        .name = text_copy(held ? held->name : name),
        .description = held ? held->description : "a table of the captured machine's libpfm",
        .kind = kind_of(choice, name),
        .first_event = held ? held->first_event : -1,
    };
    bool core = table.kind == TABLE_MODEL || table.kind == TABLE_ARCHITECTED;

    table.pmu = (core ? find_core_pmu : find_uncore_pmu)(choice->machine, &table);
    return table;
}

static void use(struct tables *tables, const struct choice *choice, const char *name)
{
    if (!tables_find(tables, name))
        array_add(&tables->used, describe(choice, name));
}

/* For a table that libpfm did not detect, and that only a PMU in the kernel vouches for. */
static void use_if_present(struct tables *tables, const struct choice *choice, const char *name)
{
    struct table table = describe(choice, name);

    if (table.pmu && !tables_find(tables, name))
        array_add(&tables->used, table);
    else
        free(table.name);
}

static bool belongs_to(const char *uncore, const char *model)
{
    const char *rest = query_after(uncore, model);

    return rest && (text_starts(rest, "_unc_") || strcmp(rest, "_l3") == 0);
}

/* A detected table is wrong if the family names another for the model, or for its uncore. */
static bool is_overruled(const struct choice *choice, const char *name)
{
    if (!choice->family->count)
        return false;
    array_each (model, &choice->detected)
        if ((strcmp(name, *model) == 0 || belongs_to(name, *model)) &&
            kind_of(choice, *model) == TABLE_MODEL && !strings_have(choice->family, *model))
            return true;
    return false;
}

static void use_detected(struct tables *tables, const struct choice *choice, enum table_kind kind)
{
    array_each (name, &choice->detected)
        if (!text_starts(*name, "perf") && kind_of(choice, *name) == kind &&
            !is_overruled(choice, *name))
            use(tables, choice, *name);
}

static void use_family(struct tables *tables, const struct choice *choice)
{
    array_each (name, choice->family) {
        if (find_held(choice, *name) || strings_have(&choice->detected, *name)) {
            use(tables, choice, *name);
            return;
        }
        strings_add(&tables->aliases, *name);
    }
    strings_clear(&tables->aliases);
}

void tables_choose(struct tables *tables, const struct machine *machine,
                   const struct strings *family)
{
    struct choice choice = {.machine = machine, .family = family};
    const char *vendor = machine_trait(machine, "vendor");

    *tables = (struct tables){0};
    detect(machine->sysfs, &choice.held, &choice.detected);
    array_each (held, &choice.held)
        strings_add(&tables->held, held->name);
    use_family(tables, &choice);
    use_detected(tables, &choice, TABLE_MODEL);
    use_detected(tables, &choice, TABLE_UNCORE);
    array_each (held, &choice.held)
        array_each (model, family)
            if (belongs_to(held->name, *model))
                use_if_present(tables, &choice, held->name);
    use_detected(tables, &choice, TABLE_ENERGY);
    if (vendor)
        use_if_present(tables, &choice, strcmp(vendor, "GenuineIntel") ? "amd64_rapl" : "rapl");
    use_detected(tables, &choice, TABLE_ARCHITECTED);
    strings_clear(&choice.detected);
    free(choice.held.at);
}

void tables_clear(struct tables *tables)
{
    array_each (table, &tables->used)
        free(table->name);
    free(tables->used.at);
    strings_clear(&tables->aliases);
    strings_clear(&tables->held);
    *tables = (struct tables){0};
}

const struct table *tables_find(const struct tables *tables, const char *name)
{
    array_each (table, &tables->used)
        if (strcasecmp(table->name, name) == 0)
            return table;
    return strings_have(&tables->aliases, name) ? tables_model(tables) : NULL;
}

const struct table *tables_model(const struct tables *tables)
{
    return tables->used.count && tables->used.at->kind == TABLE_MODEL ? tables->used.at : NULL;
}

const struct table *tables_first_box(const struct tables *tables, const struct table *table)
{
    size_t length = length_before_number(table->name);
    const struct table *first = tables->used.at;

    if (table->kind != TABLE_UNCORE)
        return table;
    while (length_before_number(first->name) != length ||
           strncmp(first->name, table->name, length) != 0 || !first->pmu != !table->pmu)
        first++;
    return first;
}

char *tables_why_not(const struct machine *machine, const struct table *table)
{
    bool core = table->kind == TABLE_MODEL || table->kind == TABLE_ARCHITECTED;

    if (core && !machine_core_pmu_count(machine))
        return text_copy(machine_why_no_pmu(machine));
    if (core)
        return text_format("no one core PMU of this machine goes with libpfm's table %s; name the "
                           "PMU, as in pmu/event=0x11/",
                           table->name);
    char *name = kernel_name(table->name);
    char *why = text_format("the kernel has no PMU %s%sfor libpfm's table %s", name ? name : "",
                            name ? " " : "", table->name);
    free(name);
    return why;
}
