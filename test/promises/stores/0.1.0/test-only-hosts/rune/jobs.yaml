jobs:
  report:
    schedule: 0 5 29 2 *
    timezone: Europe/Berlin
    script: echo "Grüße, $WHO"
    env: { WHO: world }
    deliver: [local]
    timeout: 5 minutes
  summary:
    schedule: every 300d
    prompt: Sum it up.
    agent: { command: echo All is well. }
    context_from: [report]
    budget: { usd_per_day: 2.5 }
  broken: { schedule: every 300d, script: echo No disk. >&2; exit 3, overlap: queue }
  resting: { schedule: every 5m, script: date, paused: true }
  slow: { schedule: every 300d, script: touch ~/run-began; sleep 600 }
  hardening:
    schedule: every 300d
    host: rune
    team:
      projects: ~/projects
      target_commits: 1
      push: none
      overrides: { alpha: { test: 'true' }, beta: { test: 'true' } }
      members:
        builder:
          agent:
            command: a2a send all Starting --from builder; echo x > new; git add new; git commit -qm "Add a file"
