/* The getters that the table of metrics names. struct metric states their contract. */
#pragma once

#include "pmda/metrics.h"

typedef bool getter(struct query *query, size_t at, pmAtomValue *value);

getter get_value, get_dutycycle, get_raw_count, get_raw_enabled, get_raw_running;
getter get_cpu, get_socket, get_host, get_cgroup;
getter get_version, get_active, get_derived_active;
getter get_event_counting, get_event_state, get_event_reason, get_event_cpus, get_event_share;
getter get_config_loads, get_config_failed_loads, get_config_errors, get_config_message;
getter get_pmu_type, get_pmu_events, get_pmu_cpus;
getter get_reservation_count, get_reservation_total, get_reservation_holder;
getter get_cgroup_count, get_cgroup_refused, get_ratio_withheld;
