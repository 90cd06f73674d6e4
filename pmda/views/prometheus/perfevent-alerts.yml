# Alerts on the perfevent agent, as pmproxy exports it.
groups:
  - name: perfevent-alerts
    rules:
      - alert: PerfeventNotCounting
        expr: |
          perfevent_status_event_counting == 0
            unless on (job, instance, hostname) perfevent_status_reservation_count > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instname }} is configured on {{ $labels.hostname }} but not counting"
          description: "pminfo -f perfevent.status.event.reason gives the cause and the remedy."
      - alert: PerfeventMultiplexed
        expr: perfevent_status_event_share < 0.25
        for: 5m
        labels:
          severity: info
        annotations:
          summary: "{{ $labels.instname }} is counted {{ $value | humanizePercentage }} of the time on {{ $labels.hostname }}"
          description: "Its values are rough estimates. pmdaperfevent --check shows which events take turns."
      - alert: PerfeventConfigurationErrors
        expr: perfevent_status_config_errors > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "perfevent.conf has errors on {{ $labels.hostname }}"
          description: "pminfo -f perfevent.status.config.messages gives each with its place and remedy."
