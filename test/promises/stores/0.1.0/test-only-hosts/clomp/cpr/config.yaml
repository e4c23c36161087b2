bridge: { backend: { command: cat } }
name: clomp
nats:
  servers: [tls://127.0.0.1:32923]
  ca: tls/ca.pem
  nkey: keys/clomp.nk
  sender: clomp
watch:
  heal: true
allow:
  unproven: [ping, status]
  operator: all
  rune: recovery
  clomp: recovery
peers:
  rune: {}
