import { randomUUID } from 'node:crypto';
import {
  commands,
  isCommandName,
  isName,
  LIMITS,
  MeshError,
  NAME_RULE,
  readParams,
  UNPROVEN,
  type CommandName,
  type ParamsInput,
  type Result,
} from '@agent-cpr/protocol';
import { lazyCron } from './cron/lazy.ts';
import type { Cron } from './cron/types.ts';
import type { Ping } from './fleet/survey.ts';
import type { Fleet, FleetOptions, WatchFleetOptions } from './fleet/types.ts';
import type { RecoverOptions, Recovery } from './ladder/types.ts';
import { lazyOps } from './ops/lazy.ts';
import type { Ops } from './ops/types.ts';
import { lazyPeers } from './peers/lazy.ts';
import type { Peers } from './peers/types.ts';
import { excerpt, parseReply, readReply, type AnyReply } from './reply.ts';
import type { Router } from './router.ts';
import { ROUTES, type Via } from './routes.ts';
import { lazyTeams } from './team/lazy.ts';
import type { Teams } from './team/types.ts';

export interface CallOptions {
  /** How long to wait for the reply. Each command has its own default. */
  timeoutMs?: number;
  /** For 24 hours, the retry of a mutating command with the same id gets the first outcome. Random by default. */
  id?: string;
  /** The route for this call, instead of the client's own. */
  via?: Via;
  /** On a route other than NATS: the sender to whom `allow` is applied, instead of the client's own. */
  sender?: string;
}

/** Params may be left out when the command needs none. */
type CallArguments<Name extends CommandName> =
  Record<string, never> extends ParamsInput<Name>
    ? [params?: ParamsInput<Name>, options?: CallOptions]
    : [params: ParamsInput<Name>, options?: CallOptions];

/** Returns the command's result, or throws a MeshError. */
type Method<Name extends CommandName> = (agent: string, ...rest: CallArguments<Name>) => Promise<Result<Name>>;

export interface Client {
  /** Returns the reply as it came, also a refusal. Throws a MeshError when there is no reply, or nothing was sent. */
  call<Name extends CommandName>(agent: string, command: Name, ...rest: CallArguments<Name>): Promise<AnyReply<Name>>;
  /** As `call`, but returns the reply's text, in which integers beyond 2^53 keep their digits. */
  callRaw(
    agent: string,
    command: CommandName,
    params?: Record<string, unknown>,
    options?: CallOptions,
  ): Promise<string>;
  ping: Method<'ping'>;
  status: Method<'status'>;
  restartGateway: Method<'restart-gateway'>;
  /** Goes back to the last config that ran healthy, keeps the rejected one, and restarts the gateway. */
  rollbackConfig: Method<'rollback-config'>;
  killSession: Method<'kill-session'>;
  restoreSession: Method<'restore-session'>;
  sessions: Method<'sessions'>;
  readConfig: Method<'read-config'>;
  checkMcp: Method<'check-mcp'>;
  logs: Method<'logs'>;
  hold: Method<'hold'>;
  release: Method<'release'>;
  /** Climbs the ladder: by any route that answers, finds what is wrong and, with `confirm`, repairs it. */
  recover(agent: string, options?: RecoverOptions): Promise<Recovery>;
  /** Every agent that answers a roll call, and every one that should have. Needs NATS. */
  fleet(options?: FleetOptions): Promise<Fleet>;
  /** The same, and again twice a second, also while the server is away. */
  watchFleet(options?: WatchFleetOptions): AsyncGenerator<Fleet>;
  /** Jobs, their runs, halt and backup. Needs NATS and an orchestrator. */
  cron: Cron;
  /** The rotations and sessions of team jobs. Needs the same. */
  team: Teams;
  /** Messages to other agents, and their answers. Needs the same. */
  peers: Peers;
  ops: Ops;
  /** Ends the connection. Calls that are still waiting fail with `no_server`. */
  close(): Promise<void>;
}

export function createClient(router: Router): Client {
  const callRaw: Client['callRaw'] = async (agent, command, params = {}, options = {}) => {
    checkCall(agent, command, params, options);
    const isDryRun = params.dry_run === true && 'dry_run' in commands[command].params.shape;
    if (isDryRun) requireDryRuns(agent, await callRaw(agent, 'ping', {}, options));
    const mutates = commands[command].effect !== 'reads' && !isDryRun;
    const { source } = router;
    return router.send(options.via, {
      agent,
      request: { command, params, source, id: mutates ? (options.id ?? randomUUID()) : undefined },
      timeoutMs: options.timeoutMs ?? commands[command].timeoutMs,
      isPatient: options.timeoutMs !== undefined,
      mutates,
      sender: options.sender,
    });
  };
  const method =
    <Name extends CommandName>(command: Name): Method<Name> =>
    async (agent, ...[params, options]) =>
      resultOf(agent, command, await callRaw(agent, command, params, options));

  return {
    call: async (agent, command, ...[params, options]) =>
      parseReply(agent, await callRaw(agent, command, params, options)) as AnyReply<typeof command>,
    callRaw,
    ping: method('ping'),
    status: method('status'),
    restartGateway: method('restart-gateway'),
    rollbackConfig: method('rollback-config'),
    killSession: method('kill-session'),
    restoreSession: method('restore-session'),
    sessions: method('sessions'),
    readConfig: method('read-config'),
    checkMcp: method('check-mcp'),
    logs: method('logs'),
    hold: method('hold'),
    release: method('release'),
    async recover(agent, options = {}) {
      const { session, via, timeoutMs } = options;
      checkCall(agent, 'ping', {}, { via, timeoutMs });
      if (session !== undefined) readParams('kill-session', { session_id: session });
      const reach = { callRaw, routes: router.routesTo(agent, via), sender: router.provenSender };
      return (await import('./ladder/recover.ts')).recover(reach, agent, options);
    },
    ...fleetMethods(router, (agent, timeoutMs) => callRaw(agent, 'ping', {}, { timeoutMs, via: 'nats' })),
    cron: lazyCron(router),
    team: lazyTeams(router),
    peers: lazyPeers(router),
    ops: lazyOps(router),
    close: () => router.close(),
  };
}

function fleetMethods(router: Router, ping: Ping): Pick<Client, 'fleet' | 'watchFleet'> {
  return {
    fleet: async (options) => (await import('./fleet.ts')).readFleet(await router.mesh(), ping, options),
    async *watchFleet(options) {
      yield* (await import('./fleet.ts')).watchFleet(await router.mesh(), ping, options);
    },
  };
}

/** Params are checked here as well as by the daemon, because an older daemon may not check them. */
function checkCall(agent: string, command: string, params: unknown, { timeoutMs, id, via, sender }: CallOptions): void {
  if (typeof agent !== 'string' || !isName(agent))
    throw new MeshError('usage', `${JSON.stringify(agent)} cannot be an agent's name.`, {
      nextStep: `A name is ${NAME_RULE}.`,
    });
  if (!isCommandName(command)) throw new MeshError('usage', `There is no command ${JSON.stringify(command)}.`);
  if (timeoutMs !== undefined && !(timeoutMs >= 1)) throw new MeshError('usage', 'timeoutMs must be 1 or more.');
  if (id !== undefined && (id === '' || id.length > LIMITS.idChars))
    throw new MeshError('usage', `An id has 1 to ${LIMITS.idChars} characters.`);
  if (via !== undefined && !ROUTES.includes(via))
    throw new MeshError('usage', `via must be one of ${ROUTES.join(', ')}.`);
  if (sender !== undefined && sender !== UNPROVEN && !isName(sender))
    throw new MeshError('usage', `A sender is ${NAME_RULE}.`);
  readParams(command, params);
  if (Buffer.byteLength(JSON.stringify(params)) > LIMITS.requestBytes)
    throw new MeshError('bad_request', `The request is over ${LIMITS.requestBytes / 1024} KiB.`);
}

/** A daemon that does not know dry_run would ignore it, and do the real thing. */
function requireDryRuns(agent: string, pong: string): void {
  if (readReply('ping', parseReply(agent, pong)).kind === 'foreign')
    throw new MeshError('foreign_reply', `${agent} runs an older daemon, which has no dry run. Nothing was changed.`, {
      nextStep: `Upgrade it with \`cpr install\` on ${agent}'s host.`,
    });
}

function resultOf<Name extends CommandName>(agent: string, command: Name, text: string): Result<Name> {
  const reading = readReply(command, parseReply(agent, text));
  if (reading.kind === 'result') return reading.result;
  if (reading.kind === 'error') throw reading.error;
  const cause = reading.reply;
  if (!reading.ok) throw new MeshError('failed', `${command} failed on ${agent}: ${excerpt(text)}`, { cause });
  throw new MeshError(
    'foreign_reply',
    `${agent} reported no failure, but its reply has another form: ${excerpt(text)}`,
    {
      nextStep: 'Use call(), which returns any reply as it came.',
      cause,
    },
  );
}
