name: rune
gateway: { home: ~/.hermes, bin: ~/.hermes/bin/hermes, stable_for: 100ms, health_timeout: 20s }
watch: { every: 500ms, heal: false, restarts: 7, per: 1h, grace: 1h }
targets:
  # Fails until that folder is made, so its alerts stay in the outbox.
  pager: { command: 'test -d ~/pager && echo "$CPR_NOTICE_ID" >> ~/pager/ids' }
  hook: { webhook: 'http://127.0.0.1:9/unused', secret: '${HOOK_SECRET}' }
alerts: [pager]
orchestrator: { lost_after: 1h }
worker: { concurrency: 3 }
budget: { usd_per_day: $20 }
messages: { expire-after: 2d }
bridge:
  backend: { command: 'read -r text; [ "$text" != hang ] || { touch ~/turn-began; sleep 600; }; echo "Heard: $text"' }
nats:
  servers: [tls://127.0.0.1:32923]
  ca: tls/ca.pem
  nkey: keys/rune.nk
  sender: rune
operator:
  nkey: keys/operator.nk
  sender: operator
allow:
  unproven: [ping, status]
  operator: all
  rune: recovery
  clomp: recovery
  laptop: all
peers:
  clomp: {}
