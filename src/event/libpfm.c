#include "event/libpfm.h"

#include <errno.h>
#include <perfmon/pfmlib_perf_event.h>

/* Table numbers have ten bits. A newer library than its header has tables past PFM_PMU_MAX. */
enum {
    TABLE_LIMIT = 1 << 10
};

static void set_environment(bool live)
{
    const char *disabled = getenv("LIBPFM_DISABLED_PMUS");
    /* generic.c stands in for perf and perf_raw, which open every tracepoint when they start. */
    char *list = text_format("perf,%s", disabled ? disabled : "");

    setenv("LIBPFM_DISABLED_PMUS", list, 1);
    free(list);
    setenv("LIBPFM_ENCODE_INACTIVE", "1", 1);
    /* ix86arch has no events unless it is active. It is the last x86 table, so none is hidden. */
    if (!live)
        setenv("LIBPFM_FORCE_PMU", "ix86arch", 1);
}

void libpfm_start(bool live, struct libpfm_tables *tables)
{
    static bool started;

    if (!started)
        set_environment(live);
    else if (live)
        pfm_terminate(); /* uncore drivers are modules, and may have come since */
    started = true;
    if (pfm_initialize() != PFM_SUCCESS)
        return;
    for (int id = 0; id < TABLE_LIMIT; id++) {
        pfm_pmu_info_t info = {.size = sizeof(info)};

        if (pfm_get_pmu_info((pfm_pmu_t)id, &info) != PFM_SUCCESS ||
            info.type == PFM_PMU_TYPE_OS_GENERIC)
            continue;
        array_add(tables, (struct libpfm_table){
                              .name = info.name,
                              .description = info.desc,
                              .first_event = info.first_event,
                              .core = info.type == PFM_PMU_TYPE_CORE,
                              .detected = info.is_present,
                          });
    }
}

struct libpfm_event libpfm_event(int event)
{
    pfm_event_info_t info = {.size = sizeof(info)};

    if (pfm_get_event_info(event, PFM_OS_NONE, &info) != PFM_SUCCESS)
        return (struct libpfm_event){"", "", -1};
    return (struct libpfm_event){info.name, info.desc ? info.desc : "", pfm_get_event_next(event)};
}

void libpfm_masks(int event, bool modifiers, struct libpfm_masks *masks)
{
    for (int at = 0;; at++) {
        pfm_event_attr_info_t info = {.size = sizeof(info)};

        if (pfm_get_event_attr_info(event, at, PFM_OS_NONE, &info) != PFM_SUCCESS)
            return;
        if ((info.type == PFM_ATTR_UMASK) != modifiers)
            array_add(masks, (struct catalog_mask){info.name, info.desc ? info.desc : ""});
    }
}

static int translate(int error, const char **why)
{
    *why = pfm_strerror(error);
    switch (error) {
    case PFM_SUCCESS:
        return 0;
    case PFM_ERR_NOTFOUND:
        return -ENOENT;
    case PFM_ERR_ATTR:
        return -ESRCH;
    case PFM_ERR_UMASK:
        return -ENODATA;
    case PFM_ERR_NOTSUPP:
        return -ENOTSUP;
    default:
        return -EINVAL;
    }
}

int libpfm_encode(const char *text, struct libpfm_encoding *encoding, const char **why)
{
    /* Without the size, libpfm copies back the first 64 bytes only and config2 is lost. */
    struct perf_event_attr attr = {.size = sizeof(attr)};
    char *complete = NULL;
    pfm_perf_encode_arg_t arg = {.attr = &attr, .fstr = &complete, .size = sizeof(arg)};
    int error = pfm_get_os_event_encoding(text, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT_EXT, &arg);

    *encoding = (struct libpfm_encoding){
        .attr.type = attr.type,
        .attr.config = {attr.config, attr.config1, attr.config2},
        .attr.exclude =
            (attr.exclude_user ? EXCLUDE_USER : 0U) | (attr.exclude_kernel ? EXCLUDE_KERNEL : 0U) |
            (attr.exclude_hv ? EXCLUDE_HV : 0U) | (attr.exclude_host ? EXCLUDE_HOST : 0U) |
            (attr.exclude_guest ? EXCLUDE_GUEST : 0U),
        .event = arg.idx,
        .sampling = attr.precise_ip,
        .complete = complete,
    };
    return translate(error, why);
}

int libpfm_encode_registers(const char *text, struct libpfm_encoding *encoding, const char **why)
{
    *encoding = (struct libpfm_encoding){0};
    pfm_pmu_encode_arg_t arg = {
        .codes = encoding->attr.config,
        .count = COUNT_OF(encoding->attr.config),
        .fstr = &encoding->complete,
        .size = sizeof(arg),
    };
    int error = pfm_get_os_event_encoding(text, PFM_PLM0 | PFM_PLM3, PFM_OS_NONE, &arg);

    encoding->event = arg.idx;
    return translate(error, why);
}
