#include "event/vendor_entry.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>

enum {
    MSR_OFFCORE_RSP_0 = 0x1a6,
    MSR_LOAD_LATENCY = 0x3f6,
    MSR_FRONTEND = 0x3f7,
    UNCORE_FIXED_EVENT = 0xff,
};

/* The units that are not simply "uncore_" and their name. */
static const struct {
    const char *unit;
    const char *pmu;
} units[] = {
    {"cpu", "cpu"},
    {"cpu_core", "cpu_core"},
    {"cpu_atom", "cpu_atom"},
    {"cpu_lowpower", "cpu_lowpower"},
    {"CBO", "uncore_cbox"},
    {"HAC_CBO", "uncore_hac_cbox"},
    {"SBO", "uncore_sbox"},
    {"QPI LL", "uncore_qpi"},
    {"UPI LL", "uncore_upi"},
    {"iMPH-U", "uncore_arb"},
    {"iMC_DCLK", "uncore_imc"},
    {"iMC_UCLK", "uncore_mc_uclk"},
    {"L3PMC", "amd_l3"},
    {"DFPMC", "amd_df"},
    {"UMCPMC", "amd_umc"},
    {"CPU-M-CF", "cpum_cf"},
    {"ali_drw", "ali_drw"},
    {"arm_cmn", "arm_cmn"},
    {"imx8_ddr", "imx8_ddr"},
    {"imx9_ddr", "imx9_ddr"},
    {"PAI-CRYPTO", "pai_crypto"},
    {"PAI-EXT", "pai_ext"},
};

/* The fields that are one term each. */
static const struct {
    const char *key;
    const char *term;
} plain_fields[] = {
    {"EdgeDetect", "edge"},       {"Invert", "inv"},
    {"AnyThread", "any"},         {"Equal", "eq"},
    {"PortMask", "ch_mask"},      {"FCMask", "fc_mask"},
    {"RdWrMask", "rdwrmask"},     {"EnAllCores", "enallcores"},
    {"SliceId", "sliceid"},       {"EnAllSlices", "enallslices"},
    {"ThreadMask", "threadmask"},
};

/* Intel gives its fixed counters no usable code. These are the codes that the kernel puts there. */
static const struct {
    const char *name;
    uint64_t event;
    uint64_t umask;
} fixed_events[] = {
    {"INST_RETIRED.ANY", 0xc0, 0},      {"CPU_CLK_UNHALTED.THREAD", 0x3c, 0},
    {"CPU_CLK_UNHALTED.CORE", 0x3c, 0}, {"CPU_CLK_UNHALTED.THREAD_ANY", 0x3c, 0},
    {"CPU_CLK_UNHALTED.REF", 0, 3},     {"CPU_CLK_UNHALTED.REF_TSC", 0, 3},
    {"INST_RETIRED.PREC_DIST", 0, 1},   {"TOPDOWN.SLOTS", 0, 4},
};

/* One entry being encoded. After the first error the remaining steps do nothing. */
struct job {
    struct query *query;
    const json_t *entry;
    const struct pmu *pmu;
    struct fields *fields;
    int error;
};

const char *vendor_entry_text(const json_t *entry, const char *key)
{
    const char *text = json_string_value(json_object_get(entry, key));

    return text && *text && strcasecmp(text, "na") != 0 && strcasecmp(text, "null") != 0 ? text
                                                                                         : NULL;
}

char *vendor_entry_pmu(const char *unit)
{
    const char *comma = strchr(unit, ',');

    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (strcasecmp(unit, units[i].unit) == 0)
            return text_copy(units[i].pmu);
    /* hisi_sccl,l3c stands for hisi_sccl1_l3c0 and its siblings. */
    char *pmu = comma ? text_format("%.*s*_%s*", (int)(comma - unit), unit, comma + 1)
                      : text_format("uncore_%s", unit);
    for (char *at = pmu; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return pmu;
}

static void refuse(struct job *job, const char *why)
{
    if (!job->error)
        job->error = query_fail(job->query, -EINVAL, "%s", why);
}

/* 0 if absent. Of a list of alternatives, such as "0xB7, 0xBB", the first. */
static uint64_t number(struct job *job, const char *key)
{
    const json_t *field = json_object_get(job->entry, key);
    uint64_t value = 0;

    if (!field || json_is_null(field))
        return 0;
    if (json_is_integer(field) && json_integer_value(field) >= 0)
        return (uint64_t)json_integer_value(field);
    const char *text = vendor_entry_text(job->entry, key);
    if (!text && json_is_string(field))
        return 0;
    char *first = text ? text_copy_n(text, strcspn(text, ",")) : NULL;
    if ((!first || !text_to_u64(text_trim(first), &value)) && !job->error)
        job->error = query_fail(job->query, -EINVAL, "its %s is not a number", key);
    free(first);
    return value;
}

static void set(struct job *job, const char *term, uint64_t value)
{
    if (value && !job->error)
        job->error = terms_set(job->query, job->pmu, term, value, job->fields);
}

static bool says(const struct job *job, const char *key, const char *prefix)
{
    const char *text = vendor_entry_text(job->entry, key);

    return text && query_after(text, prefix);
}

static void set_fixed_core(struct job *job)
{
    const char *name = vendor_entry_text(job->entry, "EventName");

    for (size_t i = 0; i < COUNT_OF(fixed_events); i++) {
        if (name && strcasecmp(name, fixed_events[i].name) == 0) {
            set(job, "event", fixed_events[i].event);
            set(job, "umask", fixed_events[i].umask);
            return;
        }
    }
    refuse(job, "it has a fixed counter whose code is not known");
}

static void set_code(struct job *job)
{
    bool fixed = says(job, "Counter", "fixed") || says(job, "CounterType", "fixed");
    uint64_t event = number(job, "EventCode") | number(job, "ExtSel") << 8;
    uint64_t umask = number(job, "UMask");

    /* Where there are port and class masks, UMaskExt only repeats them. */
    if (!number(job, "PortMask") && !number(job, "FCMask"))
        umask |= number(job, "UMaskExt") << 8;
    if (says(job, "CounterType", "freerun")) {
        refuse(job, "the file gives no code for this free-running counter");
    } else if (json_object_get(job->entry, "ConfigCode")) {
        set(job, "config", number(job, "ConfigCode"));
    } else if (fixed && job->pmu->class != PMU_CORE) {
        set(job, "event", UNCORE_FIXED_EVENT);
    } else if (fixed ||
               (job->pmu->class == PMU_CORE && !json_object_get(job->entry, "EventCode"))) {
        set_fixed_core(job);
    } else {
        /* POWER's codes are whole config words, and some PMUs have no term for them. */
        set(job, terms_format(job->pmu, "event") ? "event" : "config", event);
        set(job, "umask", umask);
    }
}

static void set_extra_register(struct job *job)
{
    const char *codes = vendor_entry_text(job->entry, "EventCode");
    uint64_t index = number(job, "MSRIndex");
    uint64_t value = number(job, "MSRValue");

    if (index == MSR_OFFCORE_RSP_0 && value)
        set(job, "offcore_rsp", value);
    else if (index == MSR_FRONTEND)
        set(job, "frontend", value);
    else if (index == MSR_LOAD_LATENCY)
        refuse(job, "it counts only while it is sampled");
    else if (index == MSR_OFFCORE_RSP_0 || (!index && codes && strchr(codes, ',')))
        refuse(job, "it needs a request and a response, which the file does not give");
    else if (index && !job->error)
        job->error = query_fail(job->query, -EINVAL,
                                "it needs MSR 0x%" PRIx64 ", which no term selects", index);
}

static void set_filter(struct job *job)
{
    const char *filter = vendor_entry_text(job->entry, "Filter");

    if (!filter || job->error)
        return;
    if (strchr(filter, '='))
        job->error = terms_set_list(job->query, job->pmu, filter, job->fields);
    else if (strcasecmp(filter, "Filter1") == 0 && number(job, "FILTER_VALUE"))
        set(job, "config1", number(job, "FILTER_VALUE") << 32);
    else
        refuse(job, "it needs a filter whose value the file does not give");
}

int vendor_entry_encode(struct query *query, const json_t *entry, const struct pmu *pmu,
                        struct fields *fields)
{
    struct job job = {.query = query, .entry = entry, .pmu = pmu, .fields = fields};

    if (vendor_entry_text(entry, "Compat"))
        refuse(&job, "it holds for some revisions of the PMU only");
    set_code(&job);
    set(&job, terms_format(pmu, "thresh") ? "thresh" : "cmask", number(&job, "CounterMask"));
    for (size_t i = 0; i < COUNT_OF(plain_fields); i++)
        set(&job, plain_fields[i].term, number(&job, plain_fields[i].key));
    set_extra_register(&job);
    set_filter(&job);
    return job.error;
}
