# Written by `npm run promises`. docs/stability.md explains it.

=: catalog
a2a:
  =: command
  --as?: string
  --config?: string
  --json?: switch
  --nats?: string
  --project?: string
a2a ack:
  =: command
  --as: string
  --message?: integer
  argument 1: integer
a2a clear:
  =: command
  --yes?: switch
a2a heartbeat:
  =: command
  --as: string
  --status?: '"active" | "error" | "idle" | "working"'
a2a heartbeat-check:
  =: command
  --grace?: number
  --json?: switch
a2a init: command
a2a list:
  =: command
  --json?: switch
a2a peek:
  =: command
  --json?: switch
  --limit?: integer
a2a pending-acks:
  =: command
  --as: string
  --json?: switch
a2a project: command
a2a recv:
  =: command
  --all?: switch
  --as: string
  --include-self?: switch
  --json?: switch
  --limit?: integer
  --peek?: switch
  --priority-min?: '"1" | "2" | "3" | "4"'
  --since?: number
  --timeout?: as --wait
  --wait?: number
a2a register:
  =: command
  --as?: as --id
  --cli?: string
  --id?: string
  --pid?: integer
  --prompt?: string
  --role?: string
  --upsert?: switch
  argument 1: string
a2a search:
  =: command
  --fts?: switch
  --json?: switch
  --limit?: integer
  --query?: string
  argument 1: string
a2a send:
  =: command
  --as?: as --from
  --body?: string
  --from: string
  --json?: switch
  --message?: as --body
  --priority?: '"1" | "2" | "3" | "4"'
  --require-ack?: switch
  --thread?: string
  --to?: string
  --ttl?: integer
  argument 1: string
  argument 2: string
a2a stats:
  =: command
  --json?: switch
a2a status:
  =: command
  --as: string
  --json?: switch
  --state?: '"active" | "blocked" | "done" | "idle"'
  argument 1: '"active" | "blocked" | "done" | "idle"'
a2a task-claim:
  =: command
  --as: string
  --task?: integer
  argument 1: integer
a2a task-complete:
  =: command
  --as: string
  --result?: string
  --task?: integer
  argument 1: integer
a2a task-create:
  =: command
  --assigned-to?: string
  --depends-on?: integers
  --description?: string
  --json?: switch
  --priority?: '"1" | "2" | "3" | "4"'
  --title?: string
  argument 1: string
a2a task-list:
  =: command
  --assigned-to?: string
  --json?: switch
  --status?: '"approved" | "blocked" | "done" | "in_progress" | "planned" | "review_pending"'
a2a task-release:
  =: command
  --as: string
  --force?: switch
  --task?: integer
  argument 1: integer
a2a task-status:
  =: command
  --as?: string
  --state?: '"approved" | "blocked" | "done" | "in_progress" | "planned" | "review_pending"'
  --task?: integer
  argument 1: integer
  argument 2: '"approved" | "blocked" | "done" | "in_progress" | "planned" | "review_pending"'
a2a thread:
  =: command
  --json?: switch
  --thread?: string
  argument 1: string
a2a unregister:
  =: command
  --as?: as --id
  --id?: string
  argument 1: string
a2a wait:
  =: command
  --as: string
  --count?: integer
  --since?: number
  --timeout?: number
a2a-spawn:
  =: command
  --cli: '"claude" | "opencode" | "pi"'
  --id: string
  --kit-file: string
  --log?: string
  --max-budget-usd?: string
  --model?: string
  --project?: string
  --provider?: string
  --run-as?: string
  --timeout?: string
agent-cpr:
  =: command
  --as?: string
  --config?: string
  --help?: switch
  --hermes-home?: string
  --nats?: string
  --once?: switch
  --version?: switch
  -V?: switch
  -h?: switch
  argument 1?: string
cpr:
  =: command
  --as?: string
  --config?: string
  --json?: switch
  --nats?: string
  --timeout?: string
  --version?: switch
  -V?: switch
cpr a2a:
  =: command
  argument 1?: several | string
cpr a2a-spawn:
  =: command
  argument 1?: several | string
cpr adopt:
  =: command
  --confirm?: switch
  --force?: switch
  --name?: string
  --undo?: switch
cpr alert-test:
  =: command
  argument 1?: several | string
cpr ask: &cprtell
  =: command
  --context?: string
  --expected-action?: string
  --expires?: string
  --id?: string
  --intent?: string
  --reply-to?: string
  --task?: string
  argument 1: string
  argument 2: string
cpr backup:
  =: command
  --force?: switch
  argument 1: string
cpr check-mcp:
  =: command
  --server?: string
  --via?: '"kubectl" | "local" | "nats" | "ssh"'
  argument 1: several | string
cpr completion:
  =: command
  argument 1: '"bash" | "fish" | "zsh"'
cpr conversations: command
cpr conversations export:
  =: command
  --output?: string
  argument 1?: string
cpr conversations import:
  =: command
  --agent?: string
  --dry-run?: switch
  --rename?: several | string
  argument 1?: string
cpr conversations list: command
cpr conversations search:
  =: command
  --limit?: string
  --peer?: string
  argument 1: string
cpr conversations show:
  =: command
  --limit?: string
  argument 1: string
cpr cron: command
cpr cron add:
  =: command
  --after?: string
  --after-timeout?: string
  --agent?: string
  --agent-command?: string
  --budget?: string
  --catch-up?: string
  --context-from?: string
  --deliver?: string
  --dry-run?: switch
  --env?: string
  --hermes-home?: string
  --host?: string
  --identity?: string
  --max-age?: string
  --model?: string
  --origin?: string
  --overlap?: string
  --paused?: switch
  --prompt?: string
  --provider?: string
  --repeat?: string
  --retries?: string
  --run-as?: string
  --run-timeout?: string
  --schedule?: string
  --script?: string
  --script-style?: string
  --skills?: string
  --timezone?: string
  --toolsets?: string
  --workdir?: string
  argument 1: string
cpr cron apply:
  =: command
  --dry-run?: switch
  --prune?: switch
  argument 1: string
cpr cron cancel:
  =: command
  argument 1: string
  argument 2?: string
cpr cron export: command
cpr cron import:
  =: command
  --dry-run?: switch
  --hermes-home?: string
  --host?: string
  argument 1: string
cpr cron list: command
cpr cron next:
  =: command
  --count?: string
  --from?: string
  --tz?: string
  argument 1: string
cpr cron output:
  =: command
  --follow?: switch
  argument 1: string
  argument 2?: string
cpr cron pause:
  =: command
  argument 1: string
cpr cron remove:
  =: command
  argument 1: string
cpr cron resume:
  =: command
  argument 1: string
cpr cron run:
  =: command
  --wait?: switch
  argument 1: string
cpr cron runs:
  =: command
  --limit?: string
  argument 1: string
cpr cron show:
  =: command
  argument 1: string
cpr cron status: command
cpr doctor: command
cpr events:
  =: command
  --agent?: string
  --follow?: switch
  --limit?: string
  --mesh?: switch
  --since?: string
cpr facts: command
cpr facts forget:
  =: command
  argument 1: string
cpr facts push:
  =: command
  --dry-run?: switch
  --host?: string
cpr facts show:
  =: command
  --ops?: string
  argument 1?: string
cpr fleet:
  =: command
  --watch?: switch
cpr halt:
  =: command
  --local?: switch
  --reason?: string
cpr hermes-plugin: command
cpr hold:
  =: command
  --for?: string
  --id?: string
  --via?: '"kubectl" | "local" | "nats" | "ssh"'
  argument 1: several | string
cpr init:
  =: command
  --advertise?: string
  --cluster?: string
  --guest?: switch
  --listen?: string
  --name?: string
  --no-guest?: switch
  --port?: string
  --print-permissions?: switch
  --tls?: switch
  --update-permissions?: switch
cpr install:
  =: command
  --hermes-home?: string
  --name?: string
  --wait?: string
cpr invite:
  =: command
  --orchestrator?: switch
  --out?: string
  --role?: string
  --server?: string
  argument 1: string
cpr join:
  =: command
  argument 1: string
cpr kill-session:
  =: command
  --dry-run?: switch
  --id?: string
  --via?: '"kubectl" | "local" | "nats" | "ssh"'
  argument 1: string
  argument 2: string
cpr link:
  =: command
  argument 1?: string; default="~/.local/bin"
cpr logs:
  =: command
  --lines?: string
  --via?: '"kubectl" | "local" | "nats" | "ssh"'
  argument 1: several | string
cpr mcp: command
cpr ops:
  =: command
  --ops?: string
cpr ops ack:
  =: command
  --for: string
  --why: string
  argument 1: string
cpr ops findings:
  =: command
  --all?: switch
  --source?: string
cpr ops fix:
  =: command
  --dry-run?: switch
  --token-file?: string
  argument 1: string
cpr ops forget:
  =: command
  argument 1: string
cpr ops install:
  =: command
  --dry-run?: switch
cpr ops run:
  =: command
  --dry-run?: switch
  --input?: string
  argument 1: string
cpr peers: command
cpr ping:
  =: command
  --via?: '"kubectl" | "local" | "nats" | "ssh"'
  argument 1: several | string
cpr publish-post:
  =: command
  --gate?: string
  --ops?: string
  argument 1: string
cpr read-config:
  =: command
  --via?: '"kubectl" | "local" | "nats" | "ssh"'
  argument 1: string
  argument 2?: string
cpr recover:
  =: command
  --confirm?: switch
  --session?: string
  --via?: '"kubectl" | "local" | "nats" | "ssh"'
  argument 1: string
cpr release:
  =: command
  --id?: string
  --via?: '"kubectl" | "local" | "nats" | "ssh"'
  argument 1: several | string
cpr report-issue:
  =: command
  --gate?: string
  --ops?: string
  argument 1: string
  argument 2: string
cpr restart-gateway:
  =: command
  --confirm?: switch
  --force?: switch
  --id?: string
  --via?: '"kubectl" | "local" | "nats" | "ssh"'
  argument 1: several | string
cpr restore:
  =: command
  argument 1: string
cpr restore-session:
  =: command
  --id?: string
  --via?: '"kubectl" | "local" | "nats" | "ssh"'
  argument 1: string
  argument 2: string
cpr resume:
  =: command
  --local?: switch
cpr revoke:
  =: command
  argument 1: string
cpr rollback-config:
  =: command
  --confirm?: switch
  --id?: string
  --via?: '"kubectl" | "local" | "nats" | "ssh"'
  argument 1: several | string
cpr serve: command
cpr serve bridge:
  =: command
  --insecure?: switch
  --name?: string
cpr serve gate:
  =: command
  --insecure?: switch
  argument 1: string
cpr serve orchestrator: command
cpr serve web:
  =: command
  --actions?: switch
  --port?: string
cpr serve worker:
  =: command
  --insecure?: switch
  --name?: string
cpr sessions:
  =: command
  --limit?: string
  --via?: '"kubectl" | "local" | "nats" | "ssh"'
  argument 1: several | string
cpr status:
  =: command
  --via?: '"kubectl" | "local" | "nats" | "ssh"'
  argument 1: several | string
cpr task:
  =: command
  --cancel?: switch
  --wait?: switch
  argument 1: string
cpr team: command
cpr team history:
  =: command
  --limit?: string
  --project?: string
  argument 1?: string
cpr team import:
  =: command
  --dry-run?: switch
  --job?: string
  argument 1: string
cpr team logs:
  =: command
  --follow?: switch
  --member?: string
  --run?: string
  argument 1?: string
cpr team status:
  =: command
  argument 1?: string
cpr team stop:
  =: command
  --skip?: switch
  argument 1?: string
cpr tell: *cprtell
cpr uninstall:
  =: command
  --confirm?: switch
  --purge?: switch
cpr up:
  =: command
  --only?: string
  --port?: string
  --practice?: switch
cpr upgrade:
  =: command
  --wait?: string
