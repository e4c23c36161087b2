# Alert rules for the metrics of `cpr serve web`, scraped as the job agent-cpr. See docs/metrics.md.
groups:
  - name: agent-cpr
    rules:
      - alert: CprWebDown
        expr: up{job="agent-cpr"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: 'Prometheus cannot scrape {{ $labels.instance }}, so no other rule here can fire.'
      - alert: CprDataStale
        expr: cpr_web_data_stale == 1
        for: 3m
        labels: { severity: critical }
        annotations:
          summary: 'The {{ $labels.part }} of the mesh cannot be read. Run cpr doctor.'
      - alert: CprDaemonSilent
        expr: cpr_daemon_up == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: 'The daemon of {{ $labels.agent }} is not heard. Run cpr recover {{ $labels.agent }}.'
      - alert: CprGatewayDown
        expr: cpr_gateway_up == 0 unless cpr_agent_held == 1
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: 'The gateway of {{ $labels.agent }} is down. Run cpr status {{ $labels.agent }}.'
      - alert: CprGatewayFlapping
        expr: sum without (outcome) (increase(cpr_gateway_restarts_total{cause="healing"}[1h])) > 2.5
        labels: { severity: warning }
        annotations:
          summary: 'The gateway of {{ $labels.agent }} keeps being restarted. Run cpr logs {{ $labels.agent }}.'
      - alert: CprSchedulerNotReady
        expr: cpr_scheduler_ready == 0 unless cpr_halted == 1
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: 'Jobs will not fire. Run cpr cron status.'
      - alert: CprHalted
        expr: cpr_halted == 1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: 'The mesh is still halted.'
      - alert: CprJobFailing
        expr: cpr_job_failing == 1 unless cpr_job_paused == 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.job_name }} failed. Run cpr cron runs {{ $labels.job_name }}.'
      - alert: CprRunsMissed
        expr: increase(cpr_runs_total{outcome=~"missed|lost"}[1h]) > 0
        labels: { severity: warning }
        annotations:
          summary: 'A run was {{ $labels.outcome }} in the last hour.'
      - alert: CprRunsLate
        expr: increase(cpr_run_lateness_seconds_count[30m]) - ignoring (le) increase(cpr_run_lateness_seconds_bucket{le=~"300([.]0)?"}[30m]) > 0
        labels: { severity: warning }
        annotations:
          summary: 'A run started more than five minutes late.'
      - alert: CprDeliveryFailed
        expr: increase(cpr_delivery_failures_total[1h]) > 0
        labels: { severity: warning }
        annotations:
          summary: 'The output of a run was not delivered.'
      - alert: CprSpendNearLimit
        expr: cpr_spend_today_dollars > 0.8 * cpr_spend_limit_dollars
        labels: { severity: warning }
        annotations:
          summary: 'More than 80% of the daily budget is spent.'
      - alert: CprCriticalFindings
        expr: cpr_findings{severity="critical"} > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.source }} has critical findings. Run cpr ops findings.'
