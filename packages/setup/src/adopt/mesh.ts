import { callerSettings, DEFAULT_SERVER, hasLogin, type Config } from '@agent-cpr/config';
import * as z from 'zod';
import { jobServiceProblem } from '../ask-jobs.ts';
import { install } from '../install/install.ts';
import {
  control,
  DAEMON_UNIT,
  isLingering,
  isOwnUnit,
  lingerCommand,
  reachManager,
  TARGET_UNIT,
} from '../install/manager.ts';
import { runsServer } from '../install/server-unit.ts';
import { uninstall } from '../install/uninstall.ts';
import { LOOPBACK } from '../mesh/addresses.ts';
import { init } from '../mesh/init.ts';
import { freeServerPort } from '../mesh/listening.ts';
import { surveyHost, type Host } from './host.ts';
import type { Found, Mover, Obstacle, Site } from './mover.ts';

const detailSchema = z.object({
  name: z.string(),
  /** Where a new mesh is to listen, when one is made. */
  port: z.number().optional(),
  /** Whether the daemon goes to the config's server, from that of the older one. */
  changesServer: z.boolean(),
  /** Undefined where there is no older daemon. */
  wasRunning: z.boolean().optional(),
});
type Detail = z.infer<typeof detailSchema>;

/** What it takes to have a mesh on this host, and what would then still keep jobs and messages from moving. */
export interface MeshPlan {
  found?: Found<Detail>;
  obstacle?: Obstacle;
}

/** The services, in place of an older daemon if there is one. */
export const meshMover: Mover<Detail> = {
  kind: 'services',
  detail: detailSchema,

  async find({ flags }) {
    const { found } = await planMesh(await surveyHost(flags));
    return found ? [found] : [];
  },

  async move({ name, port, changesServer }, { flags, timeoutMs, say }) {
    const notes = port === undefined ? [] : (await init({ config: flags.config, name, port })).notes;
    await install({ ...flags, name, leavesOldServer: changesServer, timeoutMs, say });
    return notes;
  },

  async undo({ wasRunning }, { flags, timeoutMs, say }) {
    const folder = (await reachManager()).unitFolder;
    const isOwn = await Promise.all([TARGET_UNIT, DAEMON_UNIT].map((name) => isOwnUnit({ folder, name })));
    const left = isOwn.includes(true) ? await uninstall({ config: flags.config, timeoutMs, say }) : undefined;
    // An install that was killed may have stopped it, and not yet put another in its place.
    if (wasRunning) await control('start', DAEMON_UNIT);
    const stillRunning = left?.still_running ?? [];
    return [
      stillRunning.length === 0
        ? 'The services are gone.'
        : `The units are gone, but these still run: pid ${stillRunning.map(({ pid }) => pid).join(', ')}. \`cpr uninstall\` tries again.`,
      ...(left?.warnings ?? []),
      "The mesh's config, keys and history stay until `cpr uninstall --purge`.",
    ];
  },
};

/** Brings back services that were uninstalled: only they know which slots ran, and can restart the gateway. */
export async function reinstall({ flags, timeoutMs, say }: Pick<Site, 'flags' | 'timeoutMs' | 'say'>): Promise<void> {
  const host = await surveyHost(flags);
  const { found } = await planMesh(host);
  if (!host.isMember || !found || found.obstacle) return;
  say('The services were uninstalled. Starting them until all is put back. If they cannot start, add --force.');
  await install({ ...flags, name: found.detail.name, leavesOldServer: true, timeoutMs, say });
}

export async function planMesh(host: Host): Promise<MeshPlan> {
  const { config, noManager, hasUnits, isMember, oldDaemon } = host;
  const problem = await jobServiceProblem(config, 'worker', true);
  const detail = { name: config.name, changesServer: isMember, wasRunning: oldDaemon?.isRunning };
  const found = { subject: oldDaemon?.file ?? config.paths.configFile, actions: [], warnings: [], detail };
  const stays = (obstacle: Obstacle): Found<Detail> | undefined => oldDaemon && { ...found, obstacle };

  if (noManager) {
    const next_step = `Start a mesh with \`cpr up\`, or systemd with \`${lingerCommand()}\`. Then try again.`;
    const reason = `No mesh runs jobs here, and none can be installed. ${noManager.reason}`;
    return { found: stays(noManager), obstacle: problem && { reason, next_step } };
  }
  if (hasUnits) {
    if (!problem) return {};
    if (!isMember) return { obstacle: await lacksJobs(config) };
    return { obstacle: { reason: `The mesh runs no jobs here. ${problem.message}`, next_step: 'cpr doctor' } };
  }
  if (!problem && (!oldDaemon || (await runsServer(config)) || !isMember)) {
    const reason = 'A mesh runs here outside systemd, and the units would collide with it.';
    return { found: stays({ reason, next_step: 'Stop `cpr up`, and try again.' }) };
  }

  const namesServer = config.nats.servers.join() !== DEFAULT_SERVER || hasLogin(callerSettings(config));
  const hasOwnServer = oldDaemon !== undefined || namesServer;
  const obstacle = !isMember && hasOwnServer ? await lacksJobs(config) : undefined;
  if (obstacle && !oldDaemon) return { obstacle };
  const port = isMember || hasOwnServer ? undefined : await freeServerPort();
  return { found: { ...found, ...describe(host, port), detail: { ...detail, port } }, obstacle };
}

function describe({ config, oldDaemon }: Host, port: number | undefined): Pick<Found<Detail>, 'actions' | 'warnings'> {
  const servers = port === undefined ? config.nats.servers.join(', ') : `nats://${LOOPBACK}:${port}`;
  const oldServers = oldDaemon?.servers?.join(', ') ?? servers;
  const oldName = oldDaemon?.name ?? config.name;
  return {
    actions: [
      ...(port === undefined ? [] : [`Make a mesh at ${servers}, with healing turned on, as \`cpr init\` does.`]),
      ...(oldDaemon ? ['Stop this daemon. A copy of the older unit is kept.'] : []),
      `Run ${config.name} at ${servers} under systemd, as \`cpr install\` does.`,
    ],
    warnings: [
      ...(oldServers === servers && oldName === config.name
        ? []
        : [`Bots that ask for ${oldName} at ${oldServers} will get no answer. Give them the tools of \`cpr mcp\`.`]),
      ...(isLingering() ? [] : [`The services will stop at your last logout, until you run \`${lingerCommand()}\`.`]),
    ],
  };
}

async function lacksJobs({ name, nats }: Config): Promise<Obstacle> {
  return {
    reason: `${name} stays on your server at ${nats.servers.join(', ')}, which is not set up for jobs and messages: they need JetStream and logins.`,
    next_step: `For a new server, run \`cpr init --name ${name} --port ${await freeServerPort()}\`, or \`cpr join\` a mesh. To keep yours, see docs/existing-nats.md. Then try again.`,
  };
}
