import { loadConfig } from '@agent-cpr/config';
import { readUpTo } from '@agent-cpr/files';
import { sendRequest } from '@agent-cpr/http';
import { pollUntil } from '@agent-cpr/proc';
import { isRecord, MeshError, parseJson, systemCodeOf, type Result } from '@agent-cpr/protocol';
import { needsBridge } from '../../bridge.ts';
import { install } from '../../install/install.ts';
import { control, isOwnUnit, jobUnitName, reachManager } from '../../install/manager.ts';
import { whenHermesIsIdle } from '../hermes-work.ts';
import type { Site } from '../mover.ts';
import type { Progress } from './detail.ts';
import { endpointOf, readPluginSettings, type Endpoint } from './settings.ts';

const BRIDGE_UNIT = jobUnitName('bridge');
const ASK_TIMEOUT_MS = 3000;
const CARD_BYTES_MAX = 1024 * 1024;
const ANSWER_WAIT_MS = 30_000;
const REPAIR_WAIT_MS = 600_000;
const PROBE_EVERY_MS = 50;
const CALL_EVERY_MS = 500;

type Holder = 'plugin' | 'bridge' | 'nobody' | 'unknown';

/** Has the gateway let go of the port and the bridge take it. Returns notes. */
export async function handOver(endpoint: Endpoint, progress: Progress, site: Site): Promise<string[]> {
  const { port } = endpoint;
  if (!site.hasUnits) {
    const { isRunning, notes } = await refreshGateway(progress, site);
    const holder = await holderOf(endpoint);
    if (holder === 'plugin') throw notTaken(endpoint, holder);
    return holder === 'bridge'
      ? [...notes, `The bridge answers on port ${port}.`, ...(await whyMessagesWait(site, isRunning))]
      : [
          ...notes,
          `Nothing answers on port ${port} now. Restart \`cpr up\`, or whatever runs the bridge, and it will.`,
        ];
  }
  await fitUnits(site);
  let isOver = false;
  const restart = refreshGateway(progress, site).finally(() => (isOver = true));
  // The bridge stores what it is sent, so it need not wait for the new gateway.
  const isFree = async (): Promise<boolean> => isOver || (await holderOf(endpoint)) === 'nobody';
  const taking = pollUntil(isFree, Infinity, PROBE_EVERY_MS).then(() => takePort(endpoint, site));
  await Promise.allSettled([restart, taking]);
  const { isRunning, notes } = await restart;
  return [...notes, await taking, ...(await whyMessagesWait(site, isRunning))];
}

/** The other way, once the files are back. */
export async function handBack(progress: Progress, site: Site): Promise<string[]> {
  const plugin = await readPluginSettings(progress.detail.home);
  const endpoint = endpointOf(plugin);
  const { port } = endpoint;
  if (site.hasUnits) {
    if (await fitUnits(site)) await control('restart', BRIDGE_UNIT);
  } else if (plugin.isOn && (await holderOf(endpoint)) === 'bridge') {
    await progress.note({ gateway: 'current' });
    return [
      `The bridge still holds port ${port}. To give it back to the plugin, restart \`cpr up\`, or whatever runs ` +
        `the bridge, and then run \`cpr restart-gateway ${site.config.name} --confirm\`.`,
    ];
  }
  if (
    site.isForced &&
    !(await requireDaemon(site).then(
      () => true,
      () => false,
    ))
  ) {
    await progress.note({ gateway: 'current' });
    return ['The daemon does not answer. If the gateway runs, restart it yourself, and it will load the plugin.'];
  }
  const { isRunning, notes } = await refreshGateway(progress, site);
  if (!plugin.isOn) return [...notes, "The plugin stays off, because Hermes' settings were changed after the move."];
  if (!isRunning) return [`The gateway does not run. The plugin will answer on port ${port} once it is started.`];
  const holder = await awaitHolder(endpoint, 'plugin', site);
  return [
    ...notes,
    holder === 'plugin'
      ? `The plugin answers on port ${port} again.`
      : `The plugin is on again, but does not answer on port ${port}. Look for [A2A] in Hermes' logs/agent.log.`,
  ];
}

/** Throws unless the daemon, which restarts the gateway, answers. */
export async function requireDaemon(site: Site): Promise<void> {
  await site.client.ping(site.config.name, {}, { timeoutMs: site.timeoutMs });
}

/** Restarts a gateway that runs on older files. */
async function refreshGateway(progress: Progress, site: Site): Promise<{ isRunning: boolean; notes: string[] }> {
  const isRunning = (await statusAtRest(site)).gateway.pid !== null;
  const { gateway, home } = progress.detail;
  const mustRestart = gateway === 'restarting' || (gateway === 'stale' && isRunning);
  const notes = mustRestart ? await whenHermesIsIdle(home, site, () => restartGateway(progress, site)) : [];
  await progress.note({ gateway: 'current' });
  return { isRunning: isRunning || mustRestart, notes };
}

/** Returns the daemon's warnings, as when the old process had to be killed. */
async function restartGateway(progress: Progress, { client, config, say }: Site): Promise<string[]> {
  await progress.note({ gateway: 'restarting' });
  say(`Restarting the gateway of ${config.name}.`);
  return (await client.restartGateway(config.name, { confirm: true, force: true })).warnings;
}

/** The daemon goes on with a restart whose caller was killed. */
async function statusAtRest({ client, config, timeoutMs }: Site): Promise<Result<'status'>> {
  const ask = async (): Promise<Result<'status'> | false> => {
    const status = await client.status(config.name, {}, { timeoutMs });
    return status.last_repair?.outcome !== 'running' && status;
  };
  const status = await pollUntil(ask, REPAIR_WAIT_MS, CALL_EVERY_MS);
  if (status) return status;
  throw new MeshError('busy', `A repair of ${config.name} is still running.`, {
    nextStep: 'Try again when it has ended.',
  });
}

/**
 * Returns whether the bridge has a unit. An install restarts the worker too, which would end its runs,
 * so there is one only when that unit must come or go.
 */
async function fitUnits({ flags, timeoutMs }: Site): Promise<boolean> {
  const isNeeded = await needsBridge(await loadConfig(flags));
  const isInstalled = await isOwnUnit({ folder: (await reachManager()).unitFolder, name: BRIDGE_UNIT });
  if (isNeeded !== isInstalled) await install({ ...flags, timeoutMs });
  return isNeeded;
}

async function takePort(endpoint: Endpoint, site: Site): Promise<string> {
  const startedMs = performance.now();
  const before = await holderOf(endpoint);
  if (before === 'bridge') return `The bridge answers on port ${endpoint.port}.`;
  if (before !== 'nobody') throw notTaken(endpoint, before);
  await control('restart', BRIDGE_UNIT);
  const holder = await awaitHolder(endpoint, 'bridge', site);
  if (holder !== 'bridge') throw notTaken(endpoint, holder);
  const seconds = Math.ceil((performance.now() - startedMs) / 1000);
  return `The bridge answers on port ${endpoint.port}. It took ${seconds} s to open it.`;
}

function notTaken({ port }: Endpoint, holder: Holder): MeshError {
  if (holder === 'nobody')
    return new MeshError('failed', `The bridge has not opened port ${port}.`, {
      nextStep: `\`journalctl --user-unit ${BRIDGE_UNIT}\` says why.`,
    });
  const who = holder === 'plugin' ? 'A Hermes process that loaded the plugin' : 'Another program';
  return new MeshError('failed', `${who} still holds port ${port}.`, {
    nextStep: `End it: \`ss -ltnp 'sport = :${port}'\` names it.`,
  });
}

/** Both serve a card with no token. The plugin's is older than `supportedInterfaces`. */
async function holderOf({ origin }: Endpoint): Promise<Holder> {
  try {
    const signal = AbortSignal.timeout(ASK_TIMEOUT_MS);
    const response = await sendRequest(new URL('/.well-known/agent.json', origin), { signal });
    const card = parseJson((await readUpTo(response, CARD_BYTES_MAX))?.toString() ?? '');
    if (!isRecord(card)) return 'unknown';
    return 'supportedInterfaces' in card ? 'bridge' : card.protocol === 'a2a' ? 'plugin' : 'unknown';
  } catch (error) {
    return systemCodeOf(error) === 'ECONNREFUSED' ? 'nobody' : 'unknown';
  }
}

async function awaitHolder(endpoint: Endpoint, wanted: Holder, { timeoutMs }: Site): Promise<Holder> {
  const isThere = async (): Promise<boolean> => (await holderOf(endpoint)) === wanted;
  return (await pollUntil(isThere, timeoutMs ?? ANSWER_WAIT_MS, PROBE_EVERY_MS)) ? wanted : holderOf(endpoint);
}

/** Empty once the bridge says that it can hand messages to the agent. */
async function whyMessagesWait({ client, config, timeoutMs }: Site, isGatewayRunning: boolean): Promise<string[]> {
  if (!isGatewayRunning) return ['The gateway does not run, and was not started. Messages wait for it.'];
  let problem = 'The orchestrator has not heard from it.';
  const isReady = async (): Promise<boolean> => {
    const peers = await client.peers.list({ timeoutMs: ASK_TIMEOUT_MS }).catch(() => []);
    const peer = peers.find(({ name }) => name === config.name);
    problem = peer?.problem ?? problem;
    return peer?.state === 'up' && peer.problem === undefined;
  };
  if (await pollUntil(isReady, timeoutMs ?? ANSWER_WAIT_MS, CALL_EVERY_MS)) return [];
  return [`The bridge stores messages, but they wait. ${problem}`];
}
