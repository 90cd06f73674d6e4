/* How large a configuration may be. perfevent.conf(5) states each of these. */
#pragma once

/* Past one of these, the configuration is refused whole. */
enum {
    CONFIG_FILE_MIB_MAX = 4,
    CONFIG_TOTAL_MIB_MAX = 16,
    CONFIG_DEPTH_MAX = 8,
    CONFIG_INCLUDES_MAX = 1024, /* include lines, and the files that their patterns match */
    CONFIG_LINES_MAX = 131072,  /* other than comments and empty lines */
    CONFIG_EVENTS_MAX = 32768,
    CONFIG_TERMS_MAX = 65536,    /* of derived and portable metrics, with $NAME expanded */
    CONFIG_SETTINGS_MAX = 65536, /* words in headers and on keyword lines */
    CONFIG_SET_NAMES_MAX = 2048, /* in set headers and on use lines */
    CONFIG_DEFINITIONS_MAX = 4096,
    CONFIG_METRICS_MAX = 512,
    CONFIG_LISTED_CPUS_MAX = 8 << 20, /* over all CPU lists, once for each event */
};

/* Past one of these, the line is refused. */
enum {
    CONFIG_LINE_BYTES_MAX = 16384,
    CONFIG_WORD_BYTES_MAX = 1024, /* an event's spelling, or a name */
    CONFIG_GROUP_MAX = 250,       /* the kernel layer opens no larger group */
    CONFIG_DEFINITION_TERMS_MAX = 256,
    CONFIG_CGROUPS_MAX = 65536,
};

enum {
    CONFIG_CGROUPS_DEFAULT = 256
};
