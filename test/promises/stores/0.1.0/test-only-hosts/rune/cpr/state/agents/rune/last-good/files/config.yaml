# A practice home. Every secret in it is fake.
model:
  provider: custom
  default: practice-model
  api_key: sk-FAKESECRET-0123456789
platforms:
  telegram:
    enabled: true
    token: "7000000001:FAKESECRET-practice-telegram"
  api_server:
    enabled: true
    extra:
      host: 127.0.0.1
      port: 45565
      key: FAKESECRET-practice-api-key-0123456789
mcp_servers:
  clock:
    command: "/tmp/cpr-test-only-S4sm1X/rune/.hermes/bin/hermes"
    args: [serve-mcp]
    env:
      CLOCK_TOKEN: FAKESECRET-practice-mcp
# Faults to practise on, read at each start. A file named hang-health in this folder
# makes /health hang until the next start.
practice:
  version: "0.17"
  # start_delay_ms: 5000
  # drain_ms: 10000
  # ignore_sigterm: true
  # health_needs_key: true
  # exit_at_start: true
  # exit_after_ms: 1000
  # failed_platforms: [telegram]
  # crash_on_session: SESSION_ID
