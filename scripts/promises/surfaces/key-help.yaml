# What an editor says of each key. The longest ending of a key's path that is found here counts. Defaults come from the code.

# Wherever they occur
sender: The name to send as.
creds: The path of a NATS creds file.
nkey: The path of a file with a user's seed.
user: The user to log in as.
password: Its password. Write ${VAR} to keep it in the .env file.
token: The token. Write ${VAR} to keep it in the .env file.
token_file: A file that holds the token, alone on one line.
ca_file: A PEM file with an authority of your own.
model: The model's name, as the agent spells it.
provider: The model's provider.
agent: 'hermes, claude, opencode, pi, or { command: COMMAND }.'
agent.command: A shell command that reads the prompt on stdin.
usd_per_day: What may be spent in a day, in dollars.
timeout: How long it may take.

# config.yaml
config.name: The agent's name in subjects. Your user name by default.
config.nats: The NATS servers, and this agent's login.
nats.servers: URLs. A tls:// URL refuses a server without TLS.
nats.ca: The path of the server's authority, as PEM.
nats.cert: The path of a client certificate.
nats.key: The path of that certificate's key.
config.operator: The login that cpr uses for a person's commands.
config.gateway: The program that the daemon keeps alive. See docs/configuration.md.
gateway.kind: hermes, or service for any other program.
gateway.home: Hermes' home. ~/.hermes by default.
gateway.bin: The Hermes program. hermes on PATH by default.
gateway.unit: The systemd unit that runs the gateway.
gateway.start: The command that starts a service without a unit.
gateway.pid_file: Where such a service writes its pid.
gateway.check: A command that must exit 0 before the gateway is stopped or started.
gateway.log_file: What cpr logs shows.
gateway.health_url: No answer, or status 500 and above, means unresponsive.
gateway.probe: A command that exits 0 while the gateway answers.
gateway.heartbeat_file: A file that the gateway keeps touching.
gateway.heartbeat_max_age: How old that file may get.
gateway.telegram_queue: Watch for Telegram updates that nobody fetches. true, or a block.
telegram_queue.enabled: Whether to watch.
telegram_queue.token: The bot's token. A service needs it.
api_url: The address of Telegram's Bot API.
telegram_queue.stuck_for: How long updates may wait.
gateway.config_file: A service's config, which a rollback restores.
gateway.health_timeout: How long a health check may take.
gateway.stop_grace: The time between SIGTERM and SIGKILL.
gateway.start_timeout: How long a new process may take to be healthy.
gateway.stable_for: How long it must then stay up.
config.watch: Checks and healing. See docs/healing.md.
watch.every: How often the gateway is checked.
watch.failures: Failed checks that confirm a fault.
watch.heal: Whether to restart a dead or deaf gateway unasked.
watch.restarts: The restart budget, shared with restarts that people ask for.
watch.per: The time over which that budget counts.
watch.rollback: Whether healing may go back to the last config that ran healthy.
watch.long_turn: How long to wait for an unresponsive gateway that has a turn in flight.
watch.grace: How long a peer may be silent.
watch.reboot_grace: The same, after its host has said that it is shutting down.
config.allow: For each sender, all, or a list of commands, recovery, jobs and own-jobs. One that is not listed may do nothing.
config.peers: The agents to watch, and other routes to them. See docs/ladder.md.
peers.*.grace: How long it may be silent, where that differs from watch.grace.
peers.*.ssh: HOST, USER@HOST, USER@HOST:PORT, or a block.
ssh.host: HOST, USER@HOST or USER@HOST:PORT.
ssh.port: The port of its SSH server.
ssh.identity_file: The path of a private key.
ssh.config_file: The path of an ssh config.
ssh.options: Options of ssh, such as ProxyJump.
peers.*.kubectl: A pod's name, TYPE/NAME, or a block.
kubectl.pod: A pod's name, or TYPE/NAME such as deploy/clomp.
kubectl.namespace: The pod's namespace.
kubectl.container: The container in it.
kubectl.context: A context of your kubeconfig.
ssh.command: How to start agent-cpr there.
kubectl.command: How to start agent-cpr there.
config.messages: Limits on peer messages. See docs/peers.md.
messages.expire_after: How long a task waits for its receiver, up to 7d.
messages.per_minute: Messages from one sender to one receiver.
messages.per_day: Messages from one caller of a bridge's endpoint.
messages.hops: Turns in a chain, each caused by the one before.
messages.turns: Turns in one context.
config.targets: Where alerts and output can go, by name. See docs/alerts.md.
config.alerts: The names of the targets that get alerts.
config.dead_man: A URL to call at a steady rate, or a block.
dead_man.url: The URL to call.
dead_man.every: How often.
config.orchestrator: The orchestrator's login and timing. See docs/scheduling.md.
orchestrator.lease: How long a silent leader keeps the lead.
orchestrator.lost_after: How long a worker may be silent before its runs count as lost.
orchestrator.replicas: How many servers keep a copy of the store.
orchestrator.restart_server: Whether something starts this host's server again when it is ended.
config.worker: This host's worker. See docs/worker.md.
worker.concurrency: How many runs at once.
worker.pass_env: Variables of the worker's, or of the .env file, that runs may have.
config.budget: What all jobs together may spend.
config.bridge: Hands peers' messages to this agent. See docs/bridge.md.
bridge.backend: hermes, or a block with a command.
backend.kind: hermes, or command.
backend.command: A line for /bin/sh, or a list of a program and its arguments.
backend.stdin: The sender's text as it was sent, or framed as a prompt for a model.
backend.json: The task as JSON on stdin, and a result as JSON on stdout.
backend.workdir: Where it runs. The config's folder by default.
bridge.hermes: Settings of the Hermes backend. See docs/bridge-hermes.md.
hermes.chat: PLATFORM:CHAT_ID, with :THREAD if it has one. The home channel by default.
hermes.show: Whether each exchange is shown in that chat.
hermes.allow_overlap: Take messages on a Hermes that does not report its turns.
bridge.accept: The mesh senders who may start a turn, or all.
bridge.private: Files and folders whose text must not leave.
bridge.private_memory: Whether Hermes' memory files are private too.
bridge.turn_timeout: A longer turn is stopped, and fails.
bridge.description: Shown to peers. Up to 1,000 characters.
bridge.skills: Up to 50 names of skills to show to peers.
bridge.port: Opens the A2A endpoint. 0 takes a free port.
bridge.host: Where the endpoint listens. Any but loopback needs callers.
bridge.public_url: The address on its card.
bridge.card_name: The name on its card.
bridge.callers: A name and a token for each caller of the endpoint.
bridge.push_allow: Where push notifications may go.
bridge.only_v1: Serve A2A 1.0 alone.
bridge.agents: Peers that are not on the mesh. See docs/a2a-remote.md.
agents.*.url: Its A2A endpoint.
agents.*.description: What it is for.
bridge.allow_unconfigured_urls: Whether a URL that is not among the agents may be called.
bridge.allow_urls: Private or plain-http addresses that such a URL may have.
config.web: The page and the metrics. See docs/web.md.
web.host: The address to listen on. Any but loopback needs a token.
web.port: The port. 0 takes a free one.
web.public_url: The address in the browser, behind a proxy. It has no path.
web.token: 24 to 512 printable characters. openssl rand -hex 24 makes one.
web.actions: Offer restart, hold, run now and the other actions.
web.as: The identity whose key it uses.

# A target in config.yaml
target.option: An option of this target's kind. It may stand in that kind's block too.
target.webhook: Posts JSON. A URL, or a block.
target.ntfy: A topic's URL or name, or a block.
target.telegram: '{ token: TOKEN, chat: CHAT }.'
target.discord: A webhook's URL, or a block.
target.slack: A webhook's URL, or a block.
target.file: The path of a file to append to.
target.command: A command that reads the text on stdin, or a block.
target.peer: The name of an agent to tell.
url: The address.
webhook.headers: Headers to send with each request.
webhook.secret: Signs each request.
ntfy.topic: The topic, unless the URL has it.
telegram.chat: A chat's number, or "@channel".
thread: The thread in that chat.
file.path: The file to append to.
command.run: A shell command, or a list of a program and its arguments.
peer.agent: The agent to tell.

# Job files
jobs: Each job under its name. See docs/jobs.md.
job.schedule: When it runs, such as every 5m, weekdays at 9am, a cron line or a time.
job.timezone: An IANA name. UTC by default.
job.host: The worker that runs it. Any by default.
job.script: A shell command. With a prompt, it runs first and its output joins the prompt.
job.prompt: Given to the agent in a fresh session.
job.skills: Skills to load.
job.toolsets: The tools that it may use.
job.workdir: Where it runs. Jobs that name the same folder run one at a time.
job.env: Variables for the run. They are stored and shown, so keep secrets out.
job.hermes_home: The Hermes home to run in and deliver through.
job.script_style: With hermes, script is a file in the Hermes home's scripts folder.
job.after: Jobs that must succeed first.
job.after_timeout: How long a run waits for them.
job.max_age: Lets one upstream success feed several runs, while it is at most this old.
job.context_from: Jobs whose latest output this run is given.
job.deliver: 'Where the output goes: local, origin, all, a target of the config, or one of Hermes.'
job.origin: The chat that the target origin means.
origin.agent: The agent whose chat it is.
origin.platform: Such as telegram.
origin.chat: The chat's id.
job.overlap: What to do when a slot comes while a run is going.
job.catch_up: After an outage, run the latest slot once, all of them, or none.
job.timeout: After this long, the run's whole process tree is ended.
job.retries: Further attempts after a failure.
job.repeat: How many runs to start in all. 0 is for ever.
job.run_as: Another user of that host.
job.identity: A key on that host with which the run may call the mesh.
job.budget: Checked before each run that has a prompt.
job.paused: Left out, it keeps what cpr cron pause and resume have set.
job.team: Agents that harden a folder of repositories. See docs/teams.md.
team.projects: The folder of repositories, on the worker.
team.members: 1 to 8, by name.
members.*.role: Its name by default. Any but builder and reviewer needs a task.
members.*.task: What it is to do.
kit: A file with the template of the prompt.
team.exclude: Projects to leave out. * stands for any text.
team.fallback: What to use when a login is refused or a CLI is missing.
fallback.retry_after_ticks: How many ticks pass before the usual agent is tried again.
team.models: The model policy.
models.deny: Patterns that no member's model may fit.
models.at_most: For each pattern, how many members' models may fit it.
team.credentials: Names of the worker's variables that members get.
target_commits: The commits to make before going on to the next project.
push: Push the hardening branch, fast-forward upstream, or keep the work on the worker.
branch: The hardening branch.
team.max_usd: What one session may spend.
team.max_sessions: How many sessions in a row one project may have.
team.last_look: How long the reviewer has once the target is reached.
team.max_silence: How long a member may print and send nothing.
team.test_timeout: For the set-up command, and for each run of the tests.
team.overrides: Settings by project.
overrides.*.setup: The set-up command, or none.
overrides.*.test: The test command, or none.

# ops.yaml
ops.state_folder: Baselines, and each source's latest result.
ops.reports_folder: Where reports go without a gate.
ops.gates: The gate for each kind of write. See docs/gates.md.
gates.issues: The gate for reports.
gates.posts: The gate for posts.
gates.branches: The gate for branches.
ops.forge: A Gitea or Forgejo to read, with a read-only token.
forge.owners: Whose repos to look at.
ops.facts: Where hosts' facts come from. See docs/facts.md.
facts.folder: Holds HOST.json for each host that does not push.
facts.hosts: Those that must have facts.
facts.max_age: When facts are stale.
ops.compliance: See docs/ops-compliance.md.
compliance.timezone: The zone that everything must have. That of most hosts by default.
compliance.log_drivers: The allowed Docker log drivers. A fix sets the first.
compliance.log_options: The options that a fix gives that driver.
compliance.log_max_size: The max-size that a fix gives a json-file log.
compliance.required_branches: Branches that each repo must have.
compliance.required_files: Files that each repo's default branch must have.
ignore: Subjects to leave out. * stands for any text.
ops.fix: For cpr ops fix, on a workstation only. This token can write.
ops.kubernetes: The cluster to read. See docs/ops-kubernetes.md.
kubernetes.name: What reports call it.
kubernetes.kubeconfig: In place of url, token_file and ca_file.
kubernetes.context: Its current context by default.
kubernetes.ignore_namespaces: Left out of workloads and events.
kubernetes.grace: How long a pod or claim may wait, or a Deployment be unavailable.
look_back: How far back to look.
kubernetes.events_min: How often a warning must occur.
kubernetes.page_size: Objects in one request.
ops.kubescape: The scan of the cluster.
kubescape.enabled: Whether to scan when a cluster is named.
kubescape.program: Its name or path.
kubescape.frameworks: Such as [nsa, mitre].
kubescape.artifacts_folder: Controls saved by kubescape download artifacts.
kubescape.baseline_days: How long a failure is remembered.
ops.digest: See docs/ops-digest.md.
digest.skip: Sources to leave out.
digest.disks: How full a disk may be.
disks.warning: In percent.
disks.critical: In percent.
digest.logs: A Graylog to ask for counts of errors.
logs.query: What counts as an error.
logs.streams: The streams to search.
logs.errors_max: For each source.
logs.expect: Sources that must have logged something.
digest.edge: Endpoints and their certificates.
edge.endpoints: Up to 200 URLs, or tls://HOST:PORT.
edge.ok_statuses: Besides those below 400.
edge.certificate_warning: How long before its end a certificate is a warning.
edge.certificate_critical: How long before its end it is critical.
digest.ci: Checks on default branches.
ci.repos: As OWNER/NAME. Every repo of forge.owners by default.
digest.kubescape: The summary of the latest scan.
kubescape.max_age: When that scan is old.
digest.jobs: Jobs that failed or are late.
jobs.late_after: When a job is late.
digest.gateways: Gateways that are down.
gateways.expect: Besides the agents that the config names.
digest.scripts: Up to 50 sources of your own, by name.
scripts.*.command: Prints one JSON object on a line for each finding.
scripts.*.env: Its variables.
ops.kanban: The Hermes board for the docs agents. See docs/ops-docs.md.
kanban.board: The board, which must exist.
kanban.home: Hermes' home. The gateway's by default.
kanban.bin: The Hermes program. The gateway's by default.
kanban.stale_after: When an open card is stale.
ops.docs: Turns briefs into posts. See docs/ops-docs.md.
docs.briefs: The folder of briefs.
docs.assignee: A Hermes profile to give new cards to.
docs.posts_folder: Where posts go with no gate.
docs.style_file: Your own instructions for the model.
docs.revisions: How often a refusal goes back to the model.
docs.cards_per_run: How many cards one run does.
docs.model: The model that writes.
model.name: The model's name on that server.
model.allow_public: Allows a model that is not local.
model.max_tokens: For one answer, with its reasoning.
ops.drift: Checks posts against the facts.
drift.folder: The folder of posts.
drift.repo: Or a repo on the forge, as OWNER/NAME.
drift.path: The posts' folder in that repo.
drift.retired_hosts: Hosts that are gone.

# gates/NAME.yaml
gate.kind: What it publishes.
gate.forge: Where it publishes. Without it, the gate writes Markdown files.
forge.repo: As OWNER/NAME.
gate.senders: For each sender, its report names, post files or branches. * stands for any text.
gate.repos: For branches, as OWNER/NAME or OWNER/*.
gate.adopt: Issues to take over, by report name.
gate.posts_folder: The folder in the repo.
gate.max_bytes: The size of a text.
gate.public: Check as for a public repo, even when it is private.
gate.private_hosts: More names to keep out of a public repo.
gate.lint_off: Lint rules to leave out, such as MD040.
gate.gitleaks: The program. Found on PATH by default.
gate.check: A check of your own.
gate.state_folder: The lock and the queue.
gate.output_folder: Where files go without a forge.
