#include "tests/unit/event_trial.h"

#include "event/libpfm.h"

#include <check.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* clang-format off */
#define COMMON \
    "/sys/devices/system/cpu/online: 0-3\n" \
    TRIAL_PMU "software/type: 1\n" \
    TRIAL_PMU "tracepoint/type: 2\n" \
    TRIAL_PMU "breakpoint/type: 5\n"

const char trial_skylake[] = COMMON
    "/proc/cpuinfo: vendor_id : GenuineIntel\n"
    "/proc/cpuinfo: cpu family : 6\n"
    "/proc/cpuinfo: model : 85\n"
    "/proc/cpuinfo: stepping : 4\n"
    TRIAL_PMU "cpu/type: 4\n"
    TRIAL_PMU "cpu/format/event: config:0-7\n"
    TRIAL_PMU "cpu/format/umask: config:8-15\n"
    TRIAL_PMU "cpu/format/cmask: config:24-31\n"
    TRIAL_PMU "cpu/format/edge: config:18\n"
    TRIAL_PMU "cpu/format/any: config:21\n"
    TRIAL_PMU "cpu/format/inv: config:23\n"
    TRIAL_PMU "cpu/format/offcore_rsp: config1:0-63\n"
    TRIAL_PMU "cpu/format/frontend: config1:0-23\n"
    TRIAL_PMU "cpu/events/cpu-cycles: event=0x3c\n"
    TRIAL_PMU "cpu/events/cache-misses: event=0x2e,umask=0x41\n"
    TRIAL_PMU "cpu/events/topdown-total-slots: event=0x3c,umask=0x0,any=1\n"
    TRIAL_PMU "cpu/events/topdown-total-slots.scale: 2\n"
    TRIAL_PMU "msr/type: 10\n"
    TRIAL_PMU "msr/format/event: config:0-63\n"
    TRIAL_PMU "msr/events/tsc: event=0x00\n"
    TRIAL_PMU "msr/events/cpu_thermal_margin: event=0x07\n"
    TRIAL_PMU "msr/events/cpu_thermal_margin.unit: C\n"
    TRIAL_PMU "msr/events/cpu_thermal_margin.snapshot: 1\n"
    TRIAL_PMU "power/type: 11\n"
    TRIAL_PMU "power/cpumask: 0\n"
    TRIAL_PMU "power/format/event: config:0-7\n"
    TRIAL_PMU "power/events/energy-pkg: event=0x02\n"
    TRIAL_PMU "power/events/energy-pkg.scale: 2.3283064365386962890625e-10\n"
    TRIAL_PMU "power/events/energy-pkg.unit: Joules\n"
    TRIAL_PMU "uncore_imc_0/type: 12\n"
    TRIAL_PMU "uncore_imc_0/cpumask: 0\n"
    TRIAL_PMU "uncore_imc_0/format/event: config:0-7\n"
    TRIAL_PMU "uncore_imc_0/format/umask: config:8-15,32-55\n"
    TRIAL_PMU "uncore_imc_0/format/thresh: config:24-31\n"
    TRIAL_PMU "uncore_imc_0/events/cas_count_read: event=0x04,umask=0x03\n"
    TRIAL_PMU "uncore_imc_0/events/cas_count_read.scale: 6.103515625e-5\n"
    TRIAL_PMU "uncore_imc_0/events/cas_count_read.unit: MiB\n"
    TRIAL_PMU "uncore_imc_1/type: 13\n"
    TRIAL_PMU "uncore_imc_1/cpumask: 0\n"
    TRIAL_PMU "uncore_imc_1/format/event: config:0-7\n"
    TRIAL_PMU "uncore_imc_1/format/umask: config:8-15,32-55\n"
    TRIAL_PMU "uncore_imc_1/format/thresh: config:24-31\n"
    TRIAL_PMU "uncore_imc_1/events/cas_count_read: event=0x04,umask=0x03\n"
    TRIAL_PMU "uncore_imc_1/events/cas_count_read.scale: 6.103515625e-5\n"
    TRIAL_PMU "uncore_imc_1/events/cas_count_read.unit: MiB\n"
    TRIAL_PMU "uncore_imc_free_running_0/type: 14\n"
    TRIAL_PMU "uncore_imc_free_running_0/cpumask: 0\n"
    TRIAL_PMU "uncore_imc_free_running_0/format/event: config:0-7\n";

const char trial_alder_lake[] = COMMON
    "/proc/cpuinfo: vendor_id : GenuineIntel\n"
    TRIAL_PMU "cpu_core/type: 4\n"
    TRIAL_PMU "cpu_core/cpus: 0-1\n"
    TRIAL_PMU "cpu_core/format/event: config:0-7\n"
    TRIAL_PMU "cpu_core/format/umask: config:8-15\n"
    TRIAL_PMU "cpu_core/format/cmask: config:24-31\n"
    TRIAL_PMU "cpu_core/events/cpu-cycles: event=0x3c\n"
    TRIAL_PMU "cpu_core/events/slots: event=0x00,umask=0x4\n"
    TRIAL_PMU "cpu_atom/type: 10\n"
    TRIAL_PMU "cpu_atom/cpus: 2-3\n"
    TRIAL_PMU "cpu_atom/format/event: config:0-7\n"
    TRIAL_PMU "cpu_atom/format/umask: config:8-15\n"
    TRIAL_PMU "cpu_atom/format/cmask: config:24-31\n"
    TRIAL_PMU "cpu_atom/events/cpu-cycles: event=0x3c\n"
    "/libpfm/tables: ix86arch perf perf_raw\n";

const char trial_zen4[] = COMMON
    "/proc/cpuinfo: vendor_id : AuthenticAMD\n"
    "/proc/cpuinfo: cpu family : 25\n"
    "/proc/cpuinfo: model : 97\n"
    TRIAL_PMU "cpu/type: 4\n"
    TRIAL_PMU "cpu/format/event: config:0-7,32-35\n"
    TRIAL_PMU "cpu/format/umask: config:8-15\n"
    TRIAL_PMU "amd_df/type: 10\n"
    TRIAL_PMU "amd_df/cpumask: 0\n"
    TRIAL_PMU "amd_df/format/event: config:0-7,32-37\n"
    TRIAL_PMU "amd_df/format/umask: config:8-15,24-27\n"
    TRIAL_PMU "amd_l3/type: 11\n"
    TRIAL_PMU "amd_l3/cpumask: 0\n";

const char trial_power9[] = COMMON
    "/proc/cpuinfo: revision : 2.2 (pvr 004e 1202)\n"
    TRIAL_PMU "cpu/type: 4\n"
    TRIAL_PMU "cpu/format/event: config:0-51\n"
    TRIAL_PMU "cpu/format/pmc: config:16-19\n"
    TRIAL_PMU "cpu/events/cpu-cycles: event=0x1e\n"
    TRIAL_PMU "cpu/events/LLC-load-misses: event=0x300fe\n"
    TRIAL_PMU "hv_24x7/type: 10\n"
    TRIAL_PMU "hv_24x7/cpumask: 0\n"
    TRIAL_PMU "hv_24x7/format/domain: config:0-3\n"
    TRIAL_PMU "hv_24x7/format/chip: config:16-31\n"
    TRIAL_PMU "hv_24x7/format/core: config:16-31\n"
    TRIAL_PMU "hv_24x7/format/vcpu: config:16-31\n"
    TRIAL_PMU "hv_24x7/format/offset: config:32-63\n"
    TRIAL_PMU "hv_24x7/format/lpar: config1:0-15\n"
    TRIAL_PMU "hv_24x7/events/PM_PB_CYC: domain=1,offset=0x10,chip=?,lpar=0x0\n"
    TRIAL_PMU "hv_24x7/events/VCPU_CYC: domain=?,offset=0x20,vcpu=?,lpar=?\n"
    TRIAL_PMU "hv_gpci/type: 11\n"
    TRIAL_PMU "hv_gpci/cpumask: 0\n"
    TRIAL_PMU "hv_gpci/format/request: config:0-31\n"
    TRIAL_PMU "hv_gpci/format/hw_chip_id: config:32-63\n"
    TRIAL_PMU "hv_gpci/events/link_idle: request=0x50,hw_chip_id=?\n"
    "/libpfm/tables: power9_of_another_libpfm perf perf_raw\n";

const char trial_neoverse[] = COMMON
    "/proc/cpuinfo: CPU implementer : 0x41\n"
    "/proc/cpuinfo: CPU part : 0xd0c\n"
    TRIAL_PMU "armv8_pmuv3_0/type: 10\n"
    TRIAL_PMU "armv8_pmuv3_0/cpus: 0-3\n"
    TRIAL_PMU "armv8_pmuv3_0/format/event: config:0-15\n"
    TRIAL_PMU "armv8_pmuv3_0/format/long: config1:0\n"
    TRIAL_PMU "armv8_pmuv3_0/events/cpu_cycles: event=0x0011\n";

const char trial_guest[] = COMMON
    "/proc/cpuinfo: vendor_id : AuthenticAMD\n"
    "/proc/cpuinfo: flags : hypervisor\n"
    "/sys/kernel/tracing/events/sched/sched_switch/id: 316\n"
    "/sys/kernel/tracing/events/raw_syscalls/sys_enter/id: 22\n"
    "/libpfm/tables: amd64_fam19h_zen4 amd64_rapl perf perf_raw\n";

/* clang-format on */

struct trial trial;

void trial_stop(void)
{
    resolution_clear(&trial.last);
    resolver_free(trial.resolver);
    machine_free(trial.machine);
    sysfs_free(trial.sysfs);
    free(trial.text);
    trial = (struct trial){0};
}

void trial_start(const char *machine, const char *more, const char *tables)
{
    char *text = text_format("%s%s", machine, more);
    struct diags diags = {0};
    struct strings names = {0};

    trial_stop();
    trial.sysfs = sysfs_parse("trial", text, &diags);
    ck_assert_ptr_nonnull(trial.sysfs);
    trial.machine = machine_new(trial.sysfs, NULL);
    strings_split(&names, tables, " ");
    trial.resolver = resolver_new(trial.machine, &names);
    strings_clear(&names);
    diags_clear(&diags);
    free(text);
}

bool trial_has_x86_tables(void)
{
    struct libpfm_tables tables = {0};
    bool found = false;

    libpfm_start(false, &tables);
    array_each (table, &tables)
        found |= strcmp(table->name, "amd64_fam19h_zen4") == 0;
    free(tables.at);
    if (!found)
        puts("SKIP: libpfm's x86 names resolve (this libpfm lacks the tables)");
    fflush(stdout);
    return found;
}

static void describe(const struct encoding *encoding)
{
    const struct event_attr *attr = &encoding->attr;
    size_t words = COUNT_OF(attr->config);

    text_append(&trial.text, "%s%s %" PRIu32, trial.text ? " + " : "", encoding->pmu->name,
                attr->type);
    while (words > 1 && !attr->config[words - 1])
        words--;
    for (size_t i = 0; i < words; i++)
        text_append(&trial.text, "%c0x%" PRIx64, i ? ',' : ':', attr->config[i]);
    if (attr->exclude)
        text_append(&trial.text, " -");
    for (unsigned bit = 0; bit < 6; bit++)
        if (attr->exclude & 1U << bit)
            text_append(&trial.text, "%c", "ukhIHG"[bit]);
    if (encoding->only_cpu >= 0)
        text_append(&trial.text, " @%d", encoding->only_cpu);
}

const char *trial_resolve(const char *line)
{
    struct resolver_request request = trial.request;
    struct strings words = {0};

    strings_split(&words, line, " ");
    struct strings parameters = {words.at + 1, words.count - 1};
    request.spelling = words.at[0];
    request.parameters = &parameters;
    resolution_clear(&trial.last);
    free(trial.text);
    trial.text = NULL;
    trial.error = resolver_resolve(trial.resolver, &request, &trial.last);
    ck_assert_msg(trial.error ? trial.error < 0 && trial.last.why && !trial.last.encodings.count
                              : !trial.last.why && trial.last.encodings.count,
                  "%s: neither an encoding nor a cause", line);
    array_each (encoding, &trial.last.encodings)
        describe(encoding);
    strings_clear(&words);
    return trial.error ? trial.last.why : trial.text;
}
