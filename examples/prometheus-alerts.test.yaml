# promtool test rules examples/prometheus-alerts.test.yaml
rule_files: [prometheus-alerts.yaml]
tests:
  - name: CprWebDown fires
    interval: 1m
    input_series:
      - { series: 'up{job="agent-cpr",instance="mink"}', values: 0x30 }
    alert_rule_test:
      - alertname: CprWebDown
        eval_time: 18m
        exp_alerts:
          - exp_labels: { job: agent-cpr, instance: mink, severity: critical }
            exp_annotations: { summary: 'Prometheus cannot scrape mink, so no other rule here can fire.' }
  - name: CprDataStale fires
    interval: 1m
    input_series:
      - { series: 'cpr_web_data_stale{part="fleet"}', values: 1x30 }
    alert_rule_test:
      - alertname: CprDataStale
        eval_time: 18m
        exp_alerts:
          - exp_labels: { part: fleet, severity: critical }
            exp_annotations: { summary: 'The fleet of the mesh cannot be read. Run cpr doctor.' }
  - name: CprDaemonSilent fires
    interval: 1m
    input_series:
      - { series: 'cpr_daemon_up{agent="rune"}', values: 0x30 }
    alert_rule_test:
      - alertname: CprDaemonSilent
        eval_time: 18m
        exp_alerts:
          - exp_labels: { agent: rune, severity: critical }
            exp_annotations: { summary: 'The daemon of rune is not heard. Run cpr recover rune.' }
  - name: CprGatewayDown fires
    interval: 1m
    input_series:
      - { series: 'cpr_gateway_up{agent="rune"}', values: 0x30 }
    alert_rule_test:
      - alertname: CprGatewayDown
        eval_time: 18m
        exp_alerts:
          - exp_labels: { agent: rune, severity: critical }
            exp_annotations: { summary: 'The gateway of rune is down. Run cpr status rune.' }
  - name: CprGatewayFlapping fires
    interval: 1m
    input_series:
      - { series: 'cpr_gateway_restarts_total{agent="rune",cause="healing",outcome="ok"}', values: 0+1x30 }
    alert_rule_test:
      - alertname: CprGatewayFlapping
        eval_time: 18m
        exp_alerts:
          - exp_labels: { agent: rune, cause: healing, severity: warning }
            exp_annotations: { summary: 'The gateway of rune keeps being restarted. Run cpr logs rune.' }
  - name: CprSchedulerNotReady fires
    interval: 1m
    input_series:
      - { series: 'cpr_scheduler_ready', values: 0x30 }
    alert_rule_test:
      - alertname: CprSchedulerNotReady
        eval_time: 18m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations: { summary: 'Jobs will not fire. Run cpr cron status.' }
  - name: CprHalted fires
    interval: 1m
    input_series:
      - { series: 'cpr_halted', values: 1x30 }
    alert_rule_test:
      - alertname: CprHalted
        eval_time: 18m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: 'The mesh is still halted.' }
  - name: CprJobFailing fires
    interval: 1m
    input_series:
      - { series: 'cpr_job_failing{job_name="backup"}', values: 1x30 }
    alert_rule_test:
      - alertname: CprJobFailing
        eval_time: 18m
        exp_alerts:
          - exp_labels: { job_name: backup, severity: warning }
            exp_annotations: { summary: 'backup failed. Run cpr cron runs backup.' }
  - name: CprRunsMissed fires
    interval: 1m
    input_series:
      - { series: 'cpr_runs_total{outcome="missed"}', values: 0x10 1x20 }
    alert_rule_test:
      - alertname: CprRunsMissed
        eval_time: 18m
        exp_alerts:
          - exp_labels: { outcome: missed, severity: warning }
            exp_annotations: { summary: 'A run was missed in the last hour.' }
  - name: CprRunsLate fires
    interval: 1m
    input_series:
      - { series: 'cpr_run_lateness_seconds_count', values: 0+2x30 }
      - { series: 'cpr_run_lateness_seconds_bucket{le="300"}', values: 0+1x30 }
    alert_rule_test:
      - alertname: CprRunsLate
        eval_time: 18m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: 'A run started more than five minutes late.' }
  - name: CprDeliveryFailed fires
    interval: 1m
    input_series:
      - { series: 'cpr_delivery_failures_total', values: 0x10 1x20 }
    alert_rule_test:
      - alertname: CprDeliveryFailed
        eval_time: 18m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: 'The output of a run was not delivered.' }
  - name: CprSpendNearLimit fires
    interval: 1m
    input_series:
      - { series: 'cpr_spend_today_dollars', values: 9x30 }
      - { series: 'cpr_spend_limit_dollars', values: 10x30 }
    alert_rule_test:
      - alertname: CprSpendNearLimit
        eval_time: 18m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: 'More than 80% of the daily budget is spent.' }
  - name: CprCriticalFindings fires
    interval: 1m
    input_series:
      - { series: 'cpr_findings{source="kube",severity="critical"}', values: 2x30 }
    alert_rule_test:
      - alertname: CprCriticalFindings
        eval_time: 18m
        exp_alerts:
          - exp_labels: { source: kube, severity: warning }
            exp_annotations: { summary: 'kube has critical findings. Run cpr ops findings.' }
  - name: A mesh that is well, held or paused raises nothing
    interval: 1m
    input_series:
      - { series: 'up{job="agent-cpr",instance="mink"}', values: 1x30 }
      - { series: 'cpr_web_data_stale{part="fleet"}', values: 0x30 }
      - { series: 'cpr_daemon_up{agent="rune"}', values: 1x30 }
      - { series: 'cpr_gateway_up{agent="rune"}', values: 1x15 0x2 1x12 }
      - { series: 'cpr_gateway_restarts_total{agent="rune",cause="healing",outcome="ok"}', values: 0x10 1x20 }
      - { series: 'cpr_scheduler_ready', values: 1x30 }
      - { series: 'cpr_halted', values: 0x30 }
      - { series: 'cpr_job_failing{job_name="backup"}', values: 0x30 }
      - { series: 'cpr_runs_total{outcome="missed"}', values: 1x30 }
      - { series: 'cpr_run_lateness_seconds_count', values: 0+1x30 }
      - { series: 'cpr_delivery_failures_total', values: 1x30 }
      - { series: 'cpr_spend_today_dollars', values: 7x30 }
      - { series: 'cpr_findings{source="kube",severity="critical"}', values: 0x30 }
      - { series: 'cpr_run_lateness_seconds_bucket{le="300"}', values: 0+1x30 }
      - { series: 'cpr_spend_limit_dollars', values: 10x30 }
      - { series: 'cpr_gateway_up{agent="clomp"}', values: 0x30 }
      - { series: 'cpr_agent_held{agent="clomp"}', values: 1x30 }
      - { series: 'cpr_job_failing{job_name="old"}', values: 1x30 }
      - { series: 'cpr_job_paused{job_name="old"}', values: 1x30 }
    promql_expr_test:
      - { expr: 'ALERTS{alertstate="firing"}', eval_time: 18m, exp_samples: [] }
