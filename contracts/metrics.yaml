# Written by `npm run promises`. docs/stability.md explains it.

=: catalog
cpr_agent_held:
  =: gauge
  agent: label
cpr_daemon_up:
  =: gauge
  agent: label
cpr_delivery_failures_total: counter
cpr_findings:
  =: gauge
  severity: label
  source: label
cpr_findings_checked_timestamp_seconds:
  =: gauge
  source: label
cpr_gateway_recovery_seconds: histogram
cpr_gateway_restarts_total:
  =: counter
  agent: label
  cause: label
  outcome: label
cpr_gateway_up:
  =: gauge
  agent: label
cpr_halted: gauge
cpr_heartbeat_age_seconds:
  =: gauge
  agent: label
cpr_job_failing:
  =: gauge
  job_name: label
cpr_job_last_success_timestamp_seconds:
  =: gauge
  job_name: label
cpr_job_next_run_timestamp_seconds:
  =: gauge
  job_name: label
cpr_job_paused:
  =: gauge
  job_name: label
cpr_run_lateness_seconds: histogram
cpr_runs_total:
  =: counter
  outcome: label
cpr_scheduler_ready: gauge
cpr_spend_limit_dollars: gauge
cpr_spend_today_dollars: gauge
cpr_spend_unknown_runs: gauge
cpr_web_build_info:
  =: gauge
  version: label
cpr_web_data_stale:
  =: gauge
  part: label
cpr_web_last_read_timestamp_seconds:
  =: gauge
  part: label
cpr_web_names_left_out:
  =: gauge
  kind: label
cpr_workers_live: gauge
