#include "pmda/paths.h"

#include "base/text.h"

#include <pcp/pmapi.h>

char *paths_config(void)
{
    return text_format("%s/perfevent/perfevent.conf", pmGetConfig("PCP_PMDAS_DIR"));
}

char *paths_lock(void)
{
    return text_format("%s/perfevent/perflock", pmGetConfig("PCP_PMDAS_DIR"));
}

char *paths_log(void)
{
    return text_format("%s/pmcd/perfevent.log", pmGetConfig("PCP_LOG_DIR"));
}

char *paths_ids(void)
{
    return text_format("%s/config/pmda/perfevent.ids", pmGetConfig("PCP_VAR_DIR"));
}
