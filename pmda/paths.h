/* Where the agent's files are, by PCP's configuration. The caller frees each path. */
#pragma once

char *paths_config(void);
/* The file that perfalloc locks. */
char *paths_lock(void);
char *paths_log(void);
/* The record of metric ids. */
char *paths_ids(void);
