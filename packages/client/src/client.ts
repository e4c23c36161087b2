import { randomUUID } from 'node:crypto';
import {
  commands,
  isCommandName,
  isName,
  LIMITS,
  MeshError,
  NAME_RULE,
  readParams,
  type CommandName,
  type ParamsInput,
  type Result,
} from '@agent-cpr/protocol';
import type { Ping } from './fleet/survey.ts';
import type { Fleet, FleetOptions, WatchFleetOptions } from './fleet/types.ts';
import type { Mesh } from './mesh.ts';
import { excerpt, parseReply, readReply, type AnyReply } from './reply.ts';
import type { Transport } from './transport.ts';

export interface CallOptions {
  /** How long to wait for the reply. Each command has its own default. */
  timeoutMs?: number;
  /** For 24 hours, the retry of a mutating command with the same id gets the first outcome. Random by default. */
  id?: string;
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
  rollbackConfig: Method<'rollback-config'>;
  killSession: Method<'kill-session'>;
  restoreSession: Method<'restore-session'>;
  sessions: Method<'sessions'>;
  readConfig: Method<'read-config'>;
  checkMcp: Method<'check-mcp'>;
  logs: Method<'logs'>;
  hold: Method<'hold'>;
  release: Method<'release'>;
  /** Every agent that answers a roll call, and every one that should have. Needs NATS. */
  fleet(options?: FleetOptions): Promise<Fleet>;
  /** The same, and again twice a second, also while the server is away. */
  watchFleet(options?: WatchFleetOptions): AsyncGenerator<Fleet>;
  /** Ends the connection. Calls that are still waiting fail with `no_server`. */
  close(): Promise<void>;
}

/** `source` is the label that daemons log for this caller. */
export function createClient(transport: Transport, source: string, mesh?: Mesh): Client {
  const callRaw: Client['callRaw'] = async (agent, command, params = {}, options = {}) => {
    checkCall(agent, command, params, options);
    const isDryRun = params.dry_run === true && 'dry_run' in commands[command].params.shape;
    if (isDryRun) requireDryRuns(agent, await callRaw(agent, 'ping', {}, { timeoutMs: options.timeoutMs }));
    const mutates = commands[command].effect !== 'reads' && !isDryRun;
    return transport.send({
      agent,
      request: { command, params, source, id: mutates ? (options.id ?? randomUUID()) : undefined },
      timeoutMs: options.timeoutMs ?? commands[command].timeoutMs,
      isPatient: options.timeoutMs !== undefined,
      mutates,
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
    ...fleetMethods(mesh, (agent, timeoutMs) => callRaw(agent, 'ping', {}, { timeoutMs })),
    close: () => transport.close(),
  };
}

function fleetMethods(mesh: Mesh | undefined, ping: Ping): Pick<Client, 'fleet' | 'watchFleet'> {
  const needMesh = (): Mesh => {
    if (mesh) return mesh;
    throw new MeshError('usage', 'The fleet can be seen only over NATS.');
  };
  return {
    fleet: async (options) => (await import('./fleet.ts')).readFleet(needMesh(), ping, options),
    async *watchFleet(options) {
      yield* (await import('./fleet.ts')).watchFleet(needMesh(), ping, options);
    },
  };
}

/** Params are checked here as well as by the daemon, because an older daemon may not check them. */
function checkCall(agent: string, command: string, params: unknown, { timeoutMs, id }: CallOptions): void {
  if (typeof agent !== 'string' || !isName(agent))
    throw new MeshError('usage', `${JSON.stringify(agent)} cannot be an agent's name.`, {
      nextStep: `A name is ${NAME_RULE}.`,
    });
  if (!isCommandName(command)) throw new MeshError('usage', `There is no command ${JSON.stringify(command)}.`);
  if (timeoutMs !== undefined && !(timeoutMs >= 1)) throw new MeshError('usage', 'timeoutMs must be 1 or more.');
  if (id !== undefined && (id === '' || id.length > LIMITS.idChars))
    throw new MeshError('usage', `An id has 1 to ${LIMITS.idChars} characters.`);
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
