# Ratios of the perfevent agent's counters. Generated from pmda/views/ratios.txt in its source.
groups:
  - name: perfevent-ratios
    rules:
      - record: cpu:perfevent_ipc:rate5m
        expr: rate(perfevent_cpu_instructions[5m]) / (rate(perfevent_cpu_cycles[5m]) > 0)
      - record: socket:perfevent_ipc:rate5m
        expr: rate(perfevent_socket_instructions[5m]) / (rate(perfevent_socket_cycles[5m]) > 0)
      - record: host:perfevent_ipc:rate5m
        expr: rate(perfevent_host_instructions[5m]) / (rate(perfevent_host_cycles[5m]) > 0)
      - record: cgroup:perfevent_ipc:rate5m
        expr: rate(perfevent_cgroup_instructions[5m]) / (rate(perfevent_cgroup_cycles[5m]) > 0)
      - record: cpu:perfevent_busy:rate5m
        expr: rate(perfevent_cpu_ref_cycles[5m]) / (rate(perfevent_cpu_tsc[5m]) > 0)
      - record: socket:perfevent_busy:rate5m
        expr: rate(perfevent_socket_ref_cycles[5m]) / (rate(perfevent_socket_tsc[5m]) > 0)
      - record: host:perfevent_busy:rate5m
        expr: rate(perfevent_host_ref_cycles[5m]) / (rate(perfevent_host_tsc[5m]) > 0)
      - record: cpu:perfevent_frequency:rate5m
        expr: rate(perfevent_cpu_cycles[5m]) / (rate(perfevent_cpu_ref_cycles[5m]) > 0) * rate(perfevent_cpu_tsc[5m]) / (rate(perfevent_cpu_clock[5m]) > 0) * 1e9
      - record: socket:perfevent_frequency:rate5m
        expr: rate(perfevent_socket_cycles[5m]) / (rate(perfevent_socket_ref_cycles[5m]) > 0) * rate(perfevent_socket_tsc[5m]) / (rate(perfevent_socket_clock[5m]) > 0) * 1e9
      - record: host:perfevent_frequency:rate5m
        expr: rate(perfevent_host_cycles[5m]) / (rate(perfevent_host_ref_cycles[5m]) > 0) * rate(perfevent_host_tsc[5m]) / (rate(perfevent_host_clock[5m]) > 0) * 1e9
      - record: cgroup:perfevent_frequency:rate5m
        expr: rate(perfevent_cgroup_cycles[5m]) / (rate(perfevent_cgroup_clock[5m]) > 0) * 1e9
      - record: cpu:perfevent_average_frequency:rate5m
        expr: rate(perfevent_cpu_cycles[5m]) / (rate(perfevent_cpu_clock[5m]) > 0) * 1e9
      - record: socket:perfevent_average_frequency:rate5m
        expr: rate(perfevent_socket_cycles[5m]) / (rate(perfevent_socket_clock[5m]) > 0) * 1e9
      - record: host:perfevent_average_frequency:rate5m
        expr: rate(perfevent_host_cycles[5m]) / (rate(perfevent_host_clock[5m]) > 0) * 1e9
      - record: cpu:perfevent_flops:rate5m
        expr: rate(perfevent_cpu_flops[5m])
      - record: socket:perfevent_flops:rate5m
        expr: rate(perfevent_socket_flops[5m])
      - record: host:perfevent_flops:rate5m
        expr: rate(perfevent_host_flops[5m])
      - record: cgroup:perfevent_flops:rate5m
        expr: rate(perfevent_cgroup_flops[5m])
      - record: cpu:perfevent_mpki_branch:rate5m
        expr: 1000 * rate(perfevent_cpu_branch_misses[5m]) / (rate(perfevent_cpu_instructions[5m]) > 0)
      - record: socket:perfevent_mpki_branch:rate5m
        expr: 1000 * rate(perfevent_socket_branch_misses[5m]) / (rate(perfevent_socket_instructions[5m]) > 0)
      - record: host:perfevent_mpki_branch:rate5m
        expr: 1000 * rate(perfevent_host_branch_misses[5m]) / (rate(perfevent_host_instructions[5m]) > 0)
      - record: cgroup:perfevent_mpki_branch:rate5m
        expr: 1000 * rate(perfevent_cgroup_branch_misses[5m]) / (rate(perfevent_cgroup_instructions[5m]) > 0)
      - record: cpu:perfevent_mpki_l1d:rate5m
        expr: 1000 * rate(perfevent_cpu_l1d_misses[5m]) / (rate(perfevent_cpu_instructions[5m]) > 0)
      - record: socket:perfevent_mpki_l1d:rate5m
        expr: 1000 * rate(perfevent_socket_l1d_misses[5m]) / (rate(perfevent_socket_instructions[5m]) > 0)
      - record: host:perfevent_mpki_l1d:rate5m
        expr: 1000 * rate(perfevent_host_l1d_misses[5m]) / (rate(perfevent_host_instructions[5m]) > 0)
      - record: cgroup:perfevent_mpki_l1d:rate5m
        expr: 1000 * rate(perfevent_cgroup_l1d_misses[5m]) / (rate(perfevent_cgroup_instructions[5m]) > 0)
      - record: cpu:perfevent_mpki_l1i:rate5m
        expr: 1000 * rate(perfevent_cpu_l1i_misses[5m]) / (rate(perfevent_cpu_instructions[5m]) > 0)
      - record: socket:perfevent_mpki_l1i:rate5m
        expr: 1000 * rate(perfevent_socket_l1i_misses[5m]) / (rate(perfevent_socket_instructions[5m]) > 0)
      - record: host:perfevent_mpki_l1i:rate5m
        expr: 1000 * rate(perfevent_host_l1i_misses[5m]) / (rate(perfevent_host_instructions[5m]) > 0)
      - record: cgroup:perfevent_mpki_l1i:rate5m
        expr: 1000 * rate(perfevent_cgroup_l1i_misses[5m]) / (rate(perfevent_cgroup_instructions[5m]) > 0)
      - record: cpu:perfevent_mpki_l2:rate5m
        expr: 1000 * rate(perfevent_cpu_l2_misses[5m]) / (rate(perfevent_cpu_instructions[5m]) > 0)
      - record: socket:perfevent_mpki_l2:rate5m
        expr: 1000 * rate(perfevent_socket_l2_misses[5m]) / (rate(perfevent_socket_instructions[5m]) > 0)
      - record: host:perfevent_mpki_l2:rate5m
        expr: 1000 * rate(perfevent_host_l2_misses[5m]) / (rate(perfevent_host_instructions[5m]) > 0)
      - record: cgroup:perfevent_mpki_l2:rate5m
        expr: 1000 * rate(perfevent_cgroup_l2_misses[5m]) / (rate(perfevent_cgroup_instructions[5m]) > 0)
      - record: cpu:perfevent_mpki_llc:rate5m
        expr: 1000 * rate(perfevent_cpu_llc_misses[5m]) / (rate(perfevent_cpu_instructions[5m]) > 0)
      - record: socket:perfevent_mpki_llc:rate5m
        expr: 1000 * rate(perfevent_socket_llc_misses[5m]) / (rate(perfevent_socket_instructions[5m]) > 0)
      - record: host:perfevent_mpki_llc:rate5m
        expr: 1000 * rate(perfevent_host_llc_misses[5m]) / (rate(perfevent_host_instructions[5m]) > 0)
      - record: cgroup:perfevent_mpki_llc:rate5m
        expr: 1000 * rate(perfevent_cgroup_llc_misses[5m]) / (rate(perfevent_cgroup_instructions[5m]) > 0)
      - record: cpu:perfevent_mpki_dtlb:rate5m
        expr: 1000 * rate(perfevent_cpu_dtlb_misses[5m]) / (rate(perfevent_cpu_instructions[5m]) > 0)
      - record: socket:perfevent_mpki_dtlb:rate5m
        expr: 1000 * rate(perfevent_socket_dtlb_misses[5m]) / (rate(perfevent_socket_instructions[5m]) > 0)
      - record: host:perfevent_mpki_dtlb:rate5m
        expr: 1000 * rate(perfevent_host_dtlb_misses[5m]) / (rate(perfevent_host_instructions[5m]) > 0)
      - record: cgroup:perfevent_mpki_dtlb:rate5m
        expr: 1000 * rate(perfevent_cgroup_dtlb_misses[5m]) / (rate(perfevent_cgroup_instructions[5m]) > 0)
      - record: cpu:perfevent_mpki_itlb:rate5m
        expr: 1000 * rate(perfevent_cpu_itlb_misses[5m]) / (rate(perfevent_cpu_instructions[5m]) > 0)
      - record: socket:perfevent_mpki_itlb:rate5m
        expr: 1000 * rate(perfevent_socket_itlb_misses[5m]) / (rate(perfevent_socket_instructions[5m]) > 0)
      - record: host:perfevent_mpki_itlb:rate5m
        expr: 1000 * rate(perfevent_host_itlb_misses[5m]) / (rate(perfevent_host_instructions[5m]) > 0)
      - record: cgroup:perfevent_mpki_itlb:rate5m
        expr: 1000 * rate(perfevent_cgroup_itlb_misses[5m]) / (rate(perfevent_cgroup_instructions[5m]) > 0)
      - record: cpu:perfevent_topdown_retiring:rate5m
        expr: rate(perfevent_cpu_topdown_retiring[5m]) / (rate(perfevent_cpu_topdown_slots[5m]) > 0)
      - record: socket:perfevent_topdown_retiring:rate5m
        expr: rate(perfevent_socket_topdown_retiring[5m]) / (rate(perfevent_socket_topdown_slots[5m]) > 0)
      - record: host:perfevent_topdown_retiring:rate5m
        expr: rate(perfevent_host_topdown_retiring[5m]) / (rate(perfevent_host_topdown_slots[5m]) > 0)
      - record: cgroup:perfevent_topdown_retiring:rate5m
        expr: rate(perfevent_cgroup_topdown_retiring[5m]) / (rate(perfevent_cgroup_topdown_slots[5m]) > 0)
      - record: cpu:perfevent_topdown_bad_speculation:rate5m
        expr: rate(perfevent_cpu_topdown_bad_speculation[5m]) / (rate(perfevent_cpu_topdown_slots[5m]) > 0)
      - record: socket:perfevent_topdown_bad_speculation:rate5m
        expr: rate(perfevent_socket_topdown_bad_speculation[5m]) / (rate(perfevent_socket_topdown_slots[5m]) > 0)
      - record: host:perfevent_topdown_bad_speculation:rate5m
        expr: rate(perfevent_host_topdown_bad_speculation[5m]) / (rate(perfevent_host_topdown_slots[5m]) > 0)
      - record: cgroup:perfevent_topdown_bad_speculation:rate5m
        expr: rate(perfevent_cgroup_topdown_bad_speculation[5m]) / (rate(perfevent_cgroup_topdown_slots[5m]) > 0)
      - record: cpu:perfevent_topdown_frontend_bound:rate5m
        expr: rate(perfevent_cpu_topdown_frontend_bound[5m]) / (rate(perfevent_cpu_topdown_slots[5m]) > 0)
      - record: socket:perfevent_topdown_frontend_bound:rate5m
        expr: rate(perfevent_socket_topdown_frontend_bound[5m]) / (rate(perfevent_socket_topdown_slots[5m]) > 0)
      - record: host:perfevent_topdown_frontend_bound:rate5m
        expr: rate(perfevent_host_topdown_frontend_bound[5m]) / (rate(perfevent_host_topdown_slots[5m]) > 0)
      - record: cgroup:perfevent_topdown_frontend_bound:rate5m
        expr: rate(perfevent_cgroup_topdown_frontend_bound[5m]) / (rate(perfevent_cgroup_topdown_slots[5m]) > 0)
      - record: cpu:perfevent_topdown_backend_bound:rate5m
        expr: rate(perfevent_cpu_topdown_backend_bound[5m]) / (rate(perfevent_cpu_topdown_slots[5m]) > 0)
      - record: socket:perfevent_topdown_backend_bound:rate5m
        expr: rate(perfevent_socket_topdown_backend_bound[5m]) / (rate(perfevent_socket_topdown_slots[5m]) > 0)
      - record: host:perfevent_topdown_backend_bound:rate5m
        expr: rate(perfevent_host_topdown_backend_bound[5m]) / (rate(perfevent_host_topdown_slots[5m]) > 0)
      - record: cgroup:perfevent_topdown_backend_bound:rate5m
        expr: rate(perfevent_cgroup_topdown_backend_bound[5m]) / (rate(perfevent_cgroup_topdown_slots[5m]) > 0)
      - record: cpu:perfevent_topdown_smt_contention:rate5m
        expr: rate(perfevent_cpu_topdown_smt_contention[5m]) / (rate(perfevent_cpu_topdown_slots[5m]) > 0)
      - record: socket:perfevent_topdown_smt_contention:rate5m
        expr: rate(perfevent_socket_topdown_smt_contention[5m]) / (rate(perfevent_socket_topdown_slots[5m]) > 0)
      - record: host:perfevent_topdown_smt_contention:rate5m
        expr: rate(perfevent_host_topdown_smt_contention[5m]) / (rate(perfevent_host_topdown_slots[5m]) > 0)
      - record: cgroup:perfevent_topdown_smt_contention:rate5m
        expr: rate(perfevent_cgroup_topdown_smt_contention[5m]) / (rate(perfevent_cgroup_topdown_slots[5m]) > 0)
      - record: cpu:perfevent_topdown_heavy_operations:rate5m
        expr: rate(perfevent_cpu_topdown_heavy_operations[5m]) / (rate(perfevent_cpu_topdown_slots[5m]) > 0)
      - record: socket:perfevent_topdown_heavy_operations:rate5m
        expr: rate(perfevent_socket_topdown_heavy_operations[5m]) / (rate(perfevent_socket_topdown_slots[5m]) > 0)
      - record: host:perfevent_topdown_heavy_operations:rate5m
        expr: rate(perfevent_host_topdown_heavy_operations[5m]) / (rate(perfevent_host_topdown_slots[5m]) > 0)
      - record: cgroup:perfevent_topdown_heavy_operations:rate5m
        expr: rate(perfevent_cgroup_topdown_heavy_operations[5m]) / (rate(perfevent_cgroup_topdown_slots[5m]) > 0)
      - record: cpu:perfevent_topdown_light_operations:rate5m
        expr: rate(perfevent_cpu_topdown_light_operations[5m]) / (rate(perfevent_cpu_topdown_slots[5m]) > 0)
      - record: socket:perfevent_topdown_light_operations:rate5m
        expr: rate(perfevent_socket_topdown_light_operations[5m]) / (rate(perfevent_socket_topdown_slots[5m]) > 0)
      - record: host:perfevent_topdown_light_operations:rate5m
        expr: rate(perfevent_host_topdown_light_operations[5m]) / (rate(perfevent_host_topdown_slots[5m]) > 0)
      - record: cgroup:perfevent_topdown_light_operations:rate5m
        expr: rate(perfevent_cgroup_topdown_light_operations[5m]) / (rate(perfevent_cgroup_topdown_slots[5m]) > 0)
      - record: cpu:perfevent_topdown_branch_mispredicts:rate5m
        expr: rate(perfevent_cpu_topdown_branch_mispredicts[5m]) / (rate(perfevent_cpu_topdown_slots[5m]) > 0)
      - record: socket:perfevent_topdown_branch_mispredicts:rate5m
        expr: rate(perfevent_socket_topdown_branch_mispredicts[5m]) / (rate(perfevent_socket_topdown_slots[5m]) > 0)
      - record: host:perfevent_topdown_branch_mispredicts:rate5m
        expr: rate(perfevent_host_topdown_branch_mispredicts[5m]) / (rate(perfevent_host_topdown_slots[5m]) > 0)
      - record: cgroup:perfevent_topdown_branch_mispredicts:rate5m
        expr: rate(perfevent_cgroup_topdown_branch_mispredicts[5m]) / (rate(perfevent_cgroup_topdown_slots[5m]) > 0)
      - record: cpu:perfevent_topdown_machine_clears:rate5m
        expr: rate(perfevent_cpu_topdown_machine_clears[5m]) / (rate(perfevent_cpu_topdown_slots[5m]) > 0)
      - record: socket:perfevent_topdown_machine_clears:rate5m
        expr: rate(perfevent_socket_topdown_machine_clears[5m]) / (rate(perfevent_socket_topdown_slots[5m]) > 0)
      - record: host:perfevent_topdown_machine_clears:rate5m
        expr: rate(perfevent_host_topdown_machine_clears[5m]) / (rate(perfevent_host_topdown_slots[5m]) > 0)
      - record: cgroup:perfevent_topdown_machine_clears:rate5m
        expr: rate(perfevent_cgroup_topdown_machine_clears[5m]) / (rate(perfevent_cgroup_topdown_slots[5m]) > 0)
      - record: cpu:perfevent_topdown_fetch_latency:rate5m
        expr: rate(perfevent_cpu_topdown_fetch_latency[5m]) / (rate(perfevent_cpu_topdown_slots[5m]) > 0)
      - record: socket:perfevent_topdown_fetch_latency:rate5m
        expr: rate(perfevent_socket_topdown_fetch_latency[5m]) / (rate(perfevent_socket_topdown_slots[5m]) > 0)
      - record: host:perfevent_topdown_fetch_latency:rate5m
        expr: rate(perfevent_host_topdown_fetch_latency[5m]) / (rate(perfevent_host_topdown_slots[5m]) > 0)
      - record: cgroup:perfevent_topdown_fetch_latency:rate5m
        expr: rate(perfevent_cgroup_topdown_fetch_latency[5m]) / (rate(perfevent_cgroup_topdown_slots[5m]) > 0)
      - record: cpu:perfevent_topdown_fetch_bandwidth:rate5m
        expr: rate(perfevent_cpu_topdown_fetch_bandwidth[5m]) / (rate(perfevent_cpu_topdown_slots[5m]) > 0)
      - record: socket:perfevent_topdown_fetch_bandwidth:rate5m
        expr: rate(perfevent_socket_topdown_fetch_bandwidth[5m]) / (rate(perfevent_socket_topdown_slots[5m]) > 0)
      - record: host:perfevent_topdown_fetch_bandwidth:rate5m
        expr: rate(perfevent_host_topdown_fetch_bandwidth[5m]) / (rate(perfevent_host_topdown_slots[5m]) > 0)
      - record: cgroup:perfevent_topdown_fetch_bandwidth:rate5m
        expr: rate(perfevent_cgroup_topdown_fetch_bandwidth[5m]) / (rate(perfevent_cgroup_topdown_slots[5m]) > 0)
      - record: cpu:perfevent_topdown_memory_bound:rate5m
        expr: rate(perfevent_cpu_topdown_memory_bound[5m]) / (rate(perfevent_cpu_topdown_slots[5m]) > 0)
      - record: socket:perfevent_topdown_memory_bound:rate5m
        expr: rate(perfevent_socket_topdown_memory_bound[5m]) / (rate(perfevent_socket_topdown_slots[5m]) > 0)
      - record: host:perfevent_topdown_memory_bound:rate5m
        expr: rate(perfevent_host_topdown_memory_bound[5m]) / (rate(perfevent_host_topdown_slots[5m]) > 0)
      - record: cgroup:perfevent_topdown_memory_bound:rate5m
        expr: rate(perfevent_cgroup_topdown_memory_bound[5m]) / (rate(perfevent_cgroup_topdown_slots[5m]) > 0)
      - record: cpu:perfevent_topdown_core_bound:rate5m
        expr: rate(perfevent_cpu_topdown_core_bound[5m]) / (rate(perfevent_cpu_topdown_slots[5m]) > 0)
      - record: socket:perfevent_topdown_core_bound:rate5m
        expr: rate(perfevent_socket_topdown_core_bound[5m]) / (rate(perfevent_socket_topdown_slots[5m]) > 0)
      - record: host:perfevent_topdown_core_bound:rate5m
        expr: rate(perfevent_host_topdown_core_bound[5m]) / (rate(perfevent_host_topdown_slots[5m]) > 0)
      - record: cgroup:perfevent_topdown_core_bound:rate5m
        expr: rate(perfevent_cgroup_topdown_core_bound[5m]) / (rate(perfevent_cgroup_topdown_slots[5m]) > 0)
      - record: cpu:perfevent_cpi_total:rate5m
        expr: rate(perfevent_cpu_cycles[5m]) / (rate(perfevent_cpu_instructions[5m]) > 0)
      - record: socket:perfevent_cpi_total:rate5m
        expr: rate(perfevent_socket_cycles[5m]) / (rate(perfevent_socket_instructions[5m]) > 0)
      - record: host:perfevent_cpi_total:rate5m
        expr: rate(perfevent_host_cycles[5m]) / (rate(perfevent_host_instructions[5m]) > 0)
      - record: cgroup:perfevent_cpi_total:rate5m
        expr: rate(perfevent_cgroup_cycles[5m]) / (rate(perfevent_cgroup_instructions[5m]) > 0)
      - record: cpu:perfevent_cpi_dispatch_stall:rate5m
        expr: rate(perfevent_cpu_cpi_dispatch_stall[5m]) / (rate(perfevent_cpu_instructions[5m]) > 0)
      - record: socket:perfevent_cpi_dispatch_stall:rate5m
        expr: rate(perfevent_socket_cpi_dispatch_stall[5m]) / (rate(perfevent_socket_instructions[5m]) > 0)
      - record: host:perfevent_cpi_dispatch_stall:rate5m
        expr: rate(perfevent_host_cpi_dispatch_stall[5m]) / (rate(perfevent_host_instructions[5m]) > 0)
      - record: cgroup:perfevent_cpi_dispatch_stall:rate5m
        expr: rate(perfevent_cgroup_cpi_dispatch_stall[5m]) / (rate(perfevent_cgroup_instructions[5m]) > 0)
      - record: cpu:perfevent_cpi_completion_stall:rate5m
        expr: rate(perfevent_cpu_cpi_completion_stall[5m]) / (rate(perfevent_cpu_instructions[5m]) > 0)
      - record: socket:perfevent_cpi_completion_stall:rate5m
        expr: rate(perfevent_socket_cpi_completion_stall[5m]) / (rate(perfevent_socket_instructions[5m]) > 0)
      - record: host:perfevent_cpi_completion_stall:rate5m
        expr: rate(perfevent_host_cpi_completion_stall[5m]) / (rate(perfevent_host_instructions[5m]) > 0)
      - record: cgroup:perfevent_cpi_completion_stall:rate5m
        expr: rate(perfevent_cgroup_cpi_completion_stall[5m]) / (rate(perfevent_cgroup_instructions[5m]) > 0)
      - record: cpu:perfevent_cpi_thread_blocked:rate5m
        expr: rate(perfevent_cpu_cpi_thread_blocked[5m]) / (rate(perfevent_cpu_instructions[5m]) > 0)
      - record: socket:perfevent_cpi_thread_blocked:rate5m
        expr: rate(perfevent_socket_cpi_thread_blocked[5m]) / (rate(perfevent_socket_instructions[5m]) > 0)
      - record: host:perfevent_cpi_thread_blocked:rate5m
        expr: rate(perfevent_host_cpi_thread_blocked[5m]) / (rate(perfevent_host_instructions[5m]) > 0)
      - record: cgroup:perfevent_cpi_thread_blocked:rate5m
        expr: rate(perfevent_cgroup_cpi_thread_blocked[5m]) / (rate(perfevent_cgroup_instructions[5m]) > 0)
      - record: cpu:perfevent_cpi_completing:rate5m
        expr: rate(perfevent_cpu_cpi_completing[5m]) / (rate(perfevent_cpu_instructions[5m]) > 0)
      - record: socket:perfevent_cpi_completing:rate5m
        expr: rate(perfevent_socket_cpi_completing[5m]) / (rate(perfevent_socket_instructions[5m]) > 0)
      - record: host:perfevent_cpi_completing:rate5m
        expr: rate(perfevent_host_cpi_completing[5m]) / (rate(perfevent_host_instructions[5m]) > 0)
      - record: cgroup:perfevent_cpi_completing:rate5m
        expr: rate(perfevent_cgroup_cpi_completing[5m]) / (rate(perfevent_cgroup_instructions[5m]) > 0)
      - record: cpu:perfevent_cpi_issue_stall:rate5m
        expr: rate(perfevent_cpu_cpi_issue_stall[5m]) / (rate(perfevent_cpu_instructions[5m]) > 0)
      - record: socket:perfevent_cpi_issue_stall:rate5m
        expr: rate(perfevent_socket_cpi_issue_stall[5m]) / (rate(perfevent_socket_instructions[5m]) > 0)
      - record: host:perfevent_cpi_issue_stall:rate5m
        expr: rate(perfevent_host_cpi_issue_stall[5m]) / (rate(perfevent_host_instructions[5m]) > 0)
      - record: cgroup:perfevent_cpi_issue_stall:rate5m
        expr: rate(perfevent_cgroup_cpi_issue_stall[5m]) / (rate(perfevent_cgroup_instructions[5m]) > 0)
      - record: cpu:perfevent_cpi_execution_stall:rate5m
        expr: rate(perfevent_cpu_cpi_execution_stall[5m]) / (rate(perfevent_cpu_instructions[5m]) > 0)
      - record: socket:perfevent_cpi_execution_stall:rate5m
        expr: rate(perfevent_socket_cpi_execution_stall[5m]) / (rate(perfevent_socket_instructions[5m]) > 0)
      - record: host:perfevent_cpi_execution_stall:rate5m
        expr: rate(perfevent_host_cpi_execution_stall[5m]) / (rate(perfevent_host_instructions[5m]) > 0)
      - record: cgroup:perfevent_cpi_execution_stall:rate5m
        expr: rate(perfevent_cgroup_cpi_execution_stall[5m]) / (rate(perfevent_cgroup_instructions[5m]) > 0)
      - record: cpu:perfevent_cpi_completion_blocked:rate5m
        expr: rate(perfevent_cpu_cpi_completion_blocked[5m]) / (rate(perfevent_cpu_instructions[5m]) > 0)
      - record: socket:perfevent_cpi_completion_blocked:rate5m
        expr: rate(perfevent_socket_cpi_completion_blocked[5m]) / (rate(perfevent_socket_instructions[5m]) > 0)
      - record: host:perfevent_cpi_completion_blocked:rate5m
        expr: rate(perfevent_host_cpi_completion_blocked[5m]) / (rate(perfevent_host_instructions[5m]) > 0)
      - record: cgroup:perfevent_cpi_completion_blocked:rate5m
        expr: rate(perfevent_cgroup_cpi_completion_blocked[5m]) / (rate(perfevent_cgroup_instructions[5m]) > 0)
      - record: socket:perfevent_bandwidth_read:rate5m
        expr: rate(perfevent_socket_memory_read_bytes[5m])
      - record: host:perfevent_bandwidth_read:rate5m
        expr: rate(perfevent_host_memory_read_bytes[5m])
      - record: socket:perfevent_bandwidth_write:rate5m
        expr: rate(perfevent_socket_memory_write_bytes[5m])
      - record: host:perfevent_bandwidth_write:rate5m
        expr: rate(perfevent_host_memory_write_bytes[5m])
      - record: socket:perfevent_bandwidth_total:rate5m
        expr: rate(perfevent_socket_memory_total_bytes[5m])
      - record: host:perfevent_bandwidth_total:rate5m
        expr: rate(perfevent_host_memory_total_bytes[5m])
      - record: socket:perfevent_watts_package:rate5m
        expr: rate(perfevent_socket_energy_package_joules[5m])
      - record: host:perfevent_watts_package:rate5m
        expr: rate(perfevent_host_energy_package_joules[5m])
      - record: socket:perfevent_watts_cores:rate5m
        expr: rate(perfevent_socket_energy_cores_joules[5m])
      - record: host:perfevent_watts_cores:rate5m
        expr: rate(perfevent_host_energy_cores_joules[5m])
      - record: socket:perfevent_watts_gpu:rate5m
        expr: rate(perfevent_socket_energy_gpu_joules[5m])
      - record: host:perfevent_watts_gpu:rate5m
        expr: rate(perfevent_host_energy_gpu_joules[5m])
      - record: socket:perfevent_watts_dram:rate5m
        expr: rate(perfevent_socket_energy_dram_joules[5m])
      - record: host:perfevent_watts_dram:rate5m
        expr: rate(perfevent_host_energy_dram_joules[5m])
      - record: socket:perfevent_watts_platform:rate5m
        expr: rate(perfevent_socket_energy_platform_joules[5m])
      - record: host:perfevent_watts_platform:rate5m
        expr: rate(perfevent_host_energy_platform_joules[5m])
