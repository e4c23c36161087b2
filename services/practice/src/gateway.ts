import { existsSync } from 'node:fs';
import { sleep } from '@agent-cpr/proc';
import { MeshError, messageOf } from '@agent-cpr/protocol';
import { startApiServer } from './api-server.ts';
import { openLog, type Log } from './log.ts';
import { readSettings, type Settings } from './settings.ts';
import { StateFiles } from './state-files.ts';
import { openDatabase, Store } from './store.ts';

const EXIT_RESTART_WANTED = 75;
const STOP_SIGNALS = ['SIGTERM', 'SIGINT', 'SIGUSR1'] as const;
type StopSignal = (typeof STOP_SIGNALS)[number];

export interface Gateway {
  home: string;
  settings: Settings;
  files: StateFiles;
  store: Store;
  log: Log;
}

export async function runGateway(home: string, args: string[]): Promise<void> {
  if (!existsSync(home))
    throw new MeshError('failed', `There is no home at ${home}.`, { nextStep: 'Make one with create-home.' });
  const settings = await readSettings(home);
  const { faults } = settings;
  const log = openLog(home, faults.version);
  const files = new StateFiles(home, args);
  await files.claim();
  log('INFO', 'Starting the practice gateway');
  if (settings.isConfigBroken) log('WARNING', 'config.yaml cannot be parsed; using the defaults');
  const db = await openDatabase(home, faults.version).catch((error: unknown) => {
    log('WARNING', `The session store is unavailable: ${messageOf(error)}`);
    return undefined;
  });
  const gateway: Gateway = { home, settings, files, log, store: new Store(home, faults.version, db) };
  const isStopping = handleSignals(gateway);
  // With no API server, nothing else would keep the process alive.
  setInterval(() => undefined, 3_600_000);

  await sleep(faults.start_delay_ms);
  crashIfToldTo(gateway);
  for (const name of settings.platforms) if (!isStopping()) await connectPlatform(gateway, name);
  if (isStopping()) return;
  log('INFO', 'Gateway running');
  files.report({ gateway_state: 'running' });
  if (faults.exit_after_ms !== undefined) setTimeout(() => crash(gateway, faults.exit_message), faults.exit_after_ms);
}

function crashIfToldTo(gateway: Gateway): void {
  const { exit_at_start, exit_message, crash_on_session: id } = gateway.settings.faults;
  if (exit_at_start) crash(gateway, exit_message);
  if (id === undefined || !gateway.store.has(id)) return;
  const traceback = 'Traceback (most recent call last):\n  File "gateway/run.py", line 1, in resume_sessions';
  crash(gateway, `Gateway crashed while resuming a chat\n${traceback}\nValueError: cannot load session ${id}`);
}

/** A crash leaves the state file saying whatever it said last. */
function crash({ log, files }: Gateway, message: string): never {
  log('ERROR', message);
  console.error(message);
  files.removePidFile();
  process.exit(1);
}

async function connectPlatform(gateway: Gateway, name: string): Promise<void> {
  const { settings, files, log } = gateway;
  if (settings.faults.failed_platforms.includes(name)) {
    log('WARNING', `No adapter available for ${name}: its library is not installed`);
    return;
  }
  try {
    if (name === 'api_server') await startApiServer(gateway);
    files.reportPlatform(name, 'connected');
    log('INFO', `${name} connected`);
  } catch (error) {
    files.reportPlatform(name, 'retrying', messageOf(error));
    log('ERROR', `${name} failed to connect: ${messageOf(error)}`);
  }
}

/** Returns a function that tells whether a stop has begun. */
function handleSignals(gateway: Gateway): () => boolean {
  let isStopping = false;
  for (const signal of STOP_SIGNALS)
    process.on(signal, () => {
      gateway.log('WARNING', `Shutdown context: signal=${signal}`);
      if (isStopping || (signal === 'SIGTERM' && gateway.settings.faults.ignore_sigterm)) return;
      isStopping = true;
      void drainAndExit(gateway, signal);
    });
  return () => isStopping;
}

async function drainAndExit({ settings, files, store, log }: Gateway, signal: StopSignal): Promise<void> {
  const { version, drain_ms, failed_platforms } = settings.faults;
  const restart_requested = signal === 'SIGUSR1';
  files.report({ gateway_state: 'draining', restart_requested, active_agents: drain_ms > 0 ? 1 : 0 });
  await sleep(drain_ms);
  for (const name of settings.platforms)
    if (!failed_platforms.includes(name)) files.reportPlatform(name, 'disconnected');
  store.close();
  // 0.17 takes a bare SIGTERM for an accident, and leaves `running` behind.
  files.report({ gateway_state: signal === 'SIGTERM' && version === '0.17' ? 'running' : 'stopped', active_agents: 0 });
  files.removePidFile();
  log('INFO', 'Gateway stopped');
  process.exit(restart_requested ? EXIT_RESTART_WANTED : signal === 'SIGINT' && version === '0.17' ? 0 : 1);
}
