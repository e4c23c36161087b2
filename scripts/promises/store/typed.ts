// What the store's user typed.

/** `cpr init` adds the rest. */
export const CONFIG = `name: rune
gateway: { home: ~/.hermes, bin: ~/.hermes/bin/hermes, stable_for: 100ms, health_timeout: 20s }
watch: { every: 500ms, heal: false, restarts: 7, per: 1h, grace: 1h }
targets:
  # Fails until that folder is made, so its alerts stay in the outbox.
  pager: { command: 'test -d ~/pager && echo "$CPR_NOTICE_ID" >> ~/pager/ids' }
  hook: { webhook: 'http://127.0.0.1:9/unused', secret: '\${HOOK_SECRET}' }
alerts: [pager]
orchestrator: { lost_after: 1h }
worker: { concurrency: 3 }
budget: { usd_per_day: $20 }
messages: { expire-after: 2d }
bridge:
  backend: { command: 'read -r text; [ "$text" != hang ] || { touch ~/turn-began; sleep 600; }; echo "Heard: $text"' }
`;

export const DOT_ENV = 'HOOK_SECRET=FAKESECRET-test-only\n';

export const JOBS = `jobs:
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
`;

export const OPS = `digest:
  skip: [fact-age, units, containers, proxmox, logs, edge, ci, kubescape-summary, jobs, gateways]
  disks: { warning: 80% }
`;

export const GATE = `kind: issues
senders: { operator: ['*'] }
`;

export const FACTS = {
  version: 1,
  host: 'rune',
  timezone: 'Europe/Berlin',
  disks: [
    { path: '/', used_bytes: 82e9, free_bytes: 18e9 },
    { path: '/srv', used_bytes: 99e9, free_bytes: 1e9 },
  ],
};
