/* Which CPU this is, from the first processor of /proc/cpuinfo. */
#include "machine/parts.h"

#include <string.h>

/* A trait, and the cpuinfo field that gives it on machines that have the field `given`. */
static const struct {
    const char *key;
    const char *field;
    const char *given;
} trait_fields[] = {
    {"vendor", "vendor_id", "vendor_id"},
    {"family", "cpu family", "vendor_id"},
    {"model", "model", "vendor_id"},
    {"stepping", "stepping", "vendor_id"},
    {"implementer", "CPU implementer", "CPU implementer"},
    {"part", "CPU part", "CPU implementer"},
};

/* The value on the first "name : value" line, or NULL. */
static const char *field(const struct strings *lines, const char *name)
{
    array_each (line, lines) {
        if (!text_starts(*line, name))
            continue;
        const char *colon = *line + strlen(name) + strspn(*line + strlen(name), " \t");
        if (*colon == ':')
            return colon + 1 + strspn(colon + 1, " \t");
    }
    return NULL;
}

static void add_traits(struct machine *machine, const struct strings *lines)
{
    const char *revision = field(lines, "revision");
    const char *pvr = revision ? strstr(revision, "(pvr ") : NULL;

    for (size_t i = 0; i < COUNT_OF(trait_fields); i++) {
        const char *value = field(lines, trait_fields[i].field);

        if (value && field(lines, trait_fields[i].given))
            array_add(&machine->traits,
                      (struct machine_trait){trait_fields[i].key, text_copy(value)});
    }
    if (pvr)
        array_add(&machine->traits,
                  (struct machine_trait){
                      "pvr", text_format("0x%lx", strtoul(pvr + strlen("(pvr "), NULL, 16))});
}

/* The numbers are written as a family's match line would test them. */
static char *describe(const struct machine *machine, const struct strings *lines)
{
    const char *name = field(lines, "model name");

    if (!name)
        name = field(lines, "cpu");
    if (!name)
        name = machine_trait(machine, "implementer") ? "Arm" : "unknown CPU";
    char *text = text_copy_n(name, strcspn(name, ","));
    array_each (trait, &machine->traits)
        text_append(&text, "%s%s=%s", trait == machine->traits.at ? " (" : " ", trait->key,
                    trait->value);
    if (machine->traits.count)
        text_append(&text, ")");
    return diag_one_line(text);
}

bool dies_share_energy(const struct machine *machine)
{
    const char *vendor = machine_trait(machine, "vendor") ?: "";

    return strcmp(vendor, "AuthenticAMD") == 0 || strcmp(vendor, "HygonGenuine") == 0;
}

void identity_read(struct machine *machine)
{
    char *cpuinfo = sysfs_read_head(machine->sysfs, "/proc/cpuinfo");
    struct strings lines = {0};
    struct strings flags = {0};

    strings_split(&lines, cpuinfo ?: "", "\n");
    strings_split(&flags, field(&lines, "flags") ?: "", " \t");
    add_traits(machine, &lines);
    machine->description = describe(machine, &lines);
    machine->virtual = strings_have(&flags, "hypervisor");
    strings_clear(&flags);
    strings_clear(&lines);
    free(cpuinfo);
}
