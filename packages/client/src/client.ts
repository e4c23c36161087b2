import { randomUUID } from 'node:crypto';
import {
  COMMAND_NAMES,
  commands,
  MeshError,
  readParams,
  type CommandName,
  type ParamsInput,
  type Result,
} from '@agent-cpr/protocol';
import { checkCall } from './check-call.ts';
import type { Cron } from './cron/types.ts';
import type { Ping } from './fleet/survey.ts';
import type { Fleet, FleetOptions, WatchFleetOptions } from './fleet/types.ts';
import type { RecoverOptions, Recovery } from './ladder/types.ts';
import { lazyGroups } from './lazy.ts';
import type { Ops } from './ops/types.ts';
import type { Peers } from './peers/types.ts';
import { parseReply, readReply, resultOf, type AnyReply } from './reply.ts';
import type { Router } from './router.ts';
import type { Via } from './routes.ts';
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

type CamelCase<Name extends string> = Name extends `${infer First}-${infer Rest}`
  ? `${First}${Capitalize<CamelCase<Rest>>}`
  : Name;

/** A method for each recovery command: `restart-gateway` is `restartGateway`. */
type CommandMethods = { [Name in CommandName as CamelCase<Name>]: Method<Name> };

export interface Client extends CommandMethods {
  /** Returns the reply as it came, also a refusal. Throws a MeshError when there is no reply, or nothing was sent. */
  call<Name extends CommandName>(agent: string, command: Name, ...rest: CallArguments<Name>): Promise<AnyReply<Name>>;
  /** As `call`, but returns the reply's text, in which integers beyond 2^53 keep their digits. */
  callRaw(
    agent: string,
    command: CommandName,
    params?: Record<string, unknown>,
    options?: CallOptions,
  ): Promise<string>;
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
  return {
    call: async (agent, command, ...[params, options]) =>
      parseReply(agent, await callRaw(agent, command, params, options)) as AnyReply<typeof command>,
    callRaw,
    ...commandMethods(callRaw),
    async recover(agent, options = {}) {
      const { session, via, timeoutMs } = options;
      checkCall(agent, 'ping', {}, { via, timeoutMs });
      if (session !== undefined) readParams('kill-session', { session_id: session });
      const reach = { callRaw, routes: router.routesTo(agent, via), sender: router.provenSender };
      return (await import('./ladder/recover.ts')).recover(reach, agent, options);
    },
    ...fleetMethods(router, (agent, timeoutMs) => callRaw(agent, 'ping', {}, { timeoutMs, via: 'nats' })),
    ...lazyGroups(router),
    close: () => router.close(),
  };
}

function commandMethods(callRaw: Client['callRaw']): CommandMethods {
  const methods = COMMAND_NAMES.map((command) => [
    command.replace(/-(.)/g, (_, initial: string) => initial.toUpperCase()),
    async (agent: string, params?: Record<string, unknown>, options?: CallOptions) =>
      resultOf(agent, command, await callRaw(agent, command, params, options)),
  ]);
  return Object.fromEntries(methods) as CommandMethods;
}

function fleetMethods(router: Router, ping: Ping): Pick<Client, 'fleet' | 'watchFleet'> {
  return {
    fleet: async (options) => (await import('./fleet.ts')).readFleet(await router.mesh(), ping, options),
    async *watchFleet(options) {
      yield* (await import('./fleet.ts')).watchFleet(await router.mesh(), ping, options);
    },
  };
}

/** A daemon that does not know dry_run would ignore it, and do the real thing. */
function requireDryRuns(agent: string, pong: string): void {
  if (readReply('ping', parseReply(agent, pong)).kind === 'foreign')
    throw new MeshError('foreign_reply', `${agent} runs an older daemon, which has no dry run. Nothing was changed.`, {
      nextStep: `Upgrade it with \`cpr install\` on ${agent}'s host.`,
    });
}
