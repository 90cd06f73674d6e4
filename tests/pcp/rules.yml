# For promtool test rules.
rule_files:
  - ../../pmda/views/prometheus/perfevent-ratios.yml
  - ../../pmda/views/prometheus/perfevent-alerts.yml
evaluation_interval: 1m

tests:
  - name: a busy cgroup has a ratio, a true 0 is kept, and an idle cgroup has none
    interval: 1m
    input_series:
      - {series: 'perfevent_cgroup_cycles{cgroup="/busy"}', values: 0+600x6}
      - {series: 'perfevent_cgroup_instructions{cgroup="/busy"}', values: 0+1200x6}
      - {series: 'perfevent_cgroup_llc_misses{cgroup="/busy"}', values: 5+0x6}
      - {series: 'perfevent_cgroup_cycles{cgroup="/idle"}', values: 70+0x6}
      - {series: 'perfevent_cgroup_instructions{cgroup="/idle"}', values: 90+0x6}
      - {series: 'perfevent_cgroup_llc_misses{cgroup="/idle"}', values: 5+0x6}
    promql_expr_test:
      - expr: cgroup:perfevent_ipc:rate5m
        eval_time: 6m
        exp_samples: [{labels: 'cgroup:perfevent_ipc:rate5m{cgroup="/busy"}', value: 2}]
      - expr: cgroup:perfevent_mpki_llc:rate5m
        eval_time: 6m
        exp_samples: [{labels: 'cgroup:perfevent_mpki_llc:rate5m{cgroup="/busy"}', value: 0}]
      - expr: cgroup:perfevent_mpki_branch:rate5m
        eval_time: 6m
        exp_samples: []

  - name: a 2 GHz machine that is busy a quarter of the time at 3 GHz
    interval: 1m
    input_series:
      - {series: perfevent_host_clock, values: 0+60e9x6}
      - {series: perfevent_host_tsc, values: 0+120e9x6}
      - {series: perfevent_host_ref_cycles, values: 0+30e9x6}
      - {series: perfevent_host_cycles, values: 0+45e9x6}
      - {series: perfevent_host_energy_package_joules, values: 0+7200x6}
    promql_expr_test:
      - expr: round(host:perfevent_frequency:rate5m)
        eval_time: 6m
        exp_samples: [{value: 3e9}]
      - expr: round(host:perfevent_busy:rate5m * 100)
        eval_time: 6m
        exp_samples: [{value: 25}]
      - expr: round(host:perfevent_watts_package:rate5m)
        eval_time: 6m
        exp_samples: [{value: 120}]

  - name: a restart of the agent does not disturb a ratio
    interval: 1m
    input_series:
      - {series: perfevent_host_cycles, values: 9000+600x3 600+600x3}
      - {series: perfevent_host_instructions, values: 50000+1200x3 1200+1200x3}
    promql_expr_test:
      - expr: round(host:perfevent_ipc:rate5m * 1000)
        eval_time: 6m
        exp_samples: [{value: 2000}]

  - name: alerts fire for lasting trouble, and not for a reservation or a moment
    interval: 1m
    input_series:
      - {series: 'perfevent_status_event_counting{hostname="a",instname="broken"}', values: 0+0x6}
      - {series: 'perfevent_status_event_counting{hostname="a",instname="well"}', values: 1+0x6}
      - {series: 'perfevent_status_event_counting{hostname="a",instname="moment"}', values: 1+0x4 0 0}
      - {series: 'perfevent_status_reservation_count{hostname="a"}', values: 0+0x6}
      - {series: 'perfevent_status_event_counting{hostname="b",instname="yielded"}', values: 0+0x6}
      - {series: 'perfevent_status_reservation_count{hostname="b"}', values: 1+0x6}
      - {series: 'perfevent_status_event_share{hostname="a",instname="heavy"}', values: 0.2+0x6}
      - {series: 'perfevent_status_event_share{hostname="a",instname="light"}', values: 0.5+0x6}
      - {series: 'perfevent_status_config_errors{hostname="a"}', values: 1+0x6}
      - {series: 'perfevent_status_config_errors{hostname="b"}', values: 0+0x6}
    alert_rule_test:
      - alertname: PerfeventNotCounting
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, hostname: a, instname: broken}
            exp_annotations:
              summary: broken is configured on a but not counting
              description: pminfo -f perfevent.status.event.reason gives the cause and the remedy.
      - alertname: PerfeventMultiplexed
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: info, hostname: a, instname: heavy}
            exp_annotations:
              summary: heavy is counted 20% of the time on a
              description: Its values are rough estimates. pmdaperfevent --check shows which events take turns.
      - alertname: PerfeventConfigurationErrors
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, hostname: a}
            exp_annotations:
              summary: perfevent.conf has errors on a
              description: pminfo -f perfevent.status.config.messages gives each with its place and remedy.
