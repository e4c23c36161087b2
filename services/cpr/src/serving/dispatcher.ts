import type { Config } from '@agent-cpr/config';
import {
  commands,
  isCommandName,
  isRecord,
  LIMITS,
  MeshError,
  readParams,
  replyErrorOf,
  UNPROVEN,
  type CommandName,
  type DecodedRequest,
  type FailureReply,
  type Reply,
  type Request,
  type Result,
  type SuccessReply,
} from '@agent-cpr/protocol';
import { type Logger, Throttle } from '@agent-cpr/runtime';
import { currentRedactor, type Agent } from '../agent.ts';
import { commandEvent } from '../events.ts';
import { ping, type Call, type Handlers } from '../handlers.ts';
import { outcomeOf } from '../outcomes.ts';

export function isAllowed(allow: Config['allow'], sender: string, command: CommandName): boolean {
  return !allow || (Object.hasOwn(allow, sender) && (allow[sender]?.includes(command) ?? false));
}

/** Turns a decoded request into its one reply, however it arrived. It never throws. */
export class Dispatcher {
  readonly #agent: Agent;
  readonly #handlers: Handlers;
  readonly #log: Logger;
  readonly #throttle = new Throttle();
  readonly #recordedRefusals = new Throttle();
  readonly #open = new Set<Promise<Reply>>();
  #pong: SuccessReply<'ping'>;
  #refusals = { loggedAtMs: -Infinity, unlogged: 0 };

  constructor(agent: Agent, handlers: Handlers, log: Logger) {
    this.#agent = agent;
    this.#handlers = handlers;
    this.#log = log;
    this.#pong = { ok: true, agent: agent.config.name, command: 'ping', result: agent.secrets.redactor.value(ping()) };
  }

  /** Pings and refusals are answered at once, without a promise. `owner` is someone with a shell here, whom `allow` does not bind. */
  dispatch(
    decoded: DecodedRequest,
    sender: string,
    { owner = false, arrivedMs = Date.now() } = {},
  ): Reply | Promise<Reply> {
    try {
      if ('error' in decoded) throw decoded.error;
      const { request } = decoded;
      const { name, allow } = this.#agent.config;
      if (sender === UNPROVEN) this.#agent.plainCallers.note(request.source ?? '', request.command, arrivedMs);
      if (!owner && !isAllowed(allow, sender, request.command)) throw forbidden(name, sender, request.command);
      const params = readParams(request.command, request.params, request.body);
      if (request.command === 'ping') return this.#currentPong();

      const release = this.#throttle.admit(sender, performance.now());
      if (!release) throw tooMany(sender);
      const reply = this.#run(request, params, {
        command: request.command,
        sender,
        id: request.id,
        label: request.source,
        arrivedMs,
      }).finally(() => {
        release();
        this.#open.delete(reply);
      });
      this.#open.add(reply);
      return reply;
    } catch (error) {
      return this.refuse(decoded.command, sender, error);
    }
  }

  refuse(command: string | null, sender: string, error: unknown): FailureReply {
    const refused = this.#agent.secrets.redactor.value({ command, error: replyErrorOf(error) });
    const isChange = command !== null && isCommandName(command) && commands[command].effect !== 'reads';
    const release = isChange && this.#recordedRefusals.admit('', performance.now());
    if (release)
      void this.#agent.events
        .record(commandEvent({ command, sender }, { ok: false, error: refused.error }), 'refusals')
        .then(release);
    // One line a second, so that a flood does not fill the disk.
    if (performance.now() - this.#refusals.loggedAtMs < 1000) this.#refusals.unlogged += 1;
    else {
      this.#log.warn(
        { command, sender, code: refused.error.code, unlogged: this.#refusals.unlogged },
        refused.error.message,
      );
      this.#refusals = { loggedAtMs: performance.now(), unlogged: 0 };
    }
    return { ok: false, agent: this.#agent.config.name, ...refused };
  }

  /** Resolves when every request that was admitted has its reply. */
  async settled(): Promise<void> {
    await Promise.allSettled(this.#open);
  }

  #currentPong(): Reply {
    const uptimeS = Math.floor(process.uptime());
    if (this.#pong.result.uptime_s !== uptimeS)
      this.#pong = { ...this.#pong, result: { ...this.#pong.result, uptime_s: uptimeS } };
    return this.#pong;
  }

  async #handle(command: CommandName, params: unknown, call: Call): Promise<unknown> {
    const handle = (): Promise<unknown> => this.#handlers[command](params as never, call);
    // A repair looks its id up itself, once it has the lock.
    return commands[command].effect === 'changes' ? this.#agent.outcomes.once(call, handle) : handle();
  }

  async #run({ command, source }: Request, params: unknown, call: Call): Promise<Reply> {
    const who = { command, sender: call.sender, source };
    const isChange = commands[command].effect !== 'reads' && !(isRecord(params) && params.dry_run === true);
    if (isChange) this.#log.info(who, 'Change asked for.');
    const raw = await outcomeOf(this.#handle(command, params, call));
    const outcome = (await currentRedactor(this.#agent)).value(raw);
    if (isChange) await this.#agent.events.record(commandEvent(call, outcome));
    const fields = { ...who, took_ms: Date.now() - call.arrivedMs };
    const agent = this.#agent.config.name;
    if (outcome.ok) {
      this.#log.info(fields, 'Done.');
      return { ok: true, agent, command, result: outcome.result as Result<CommandName> };
    }
    this.#log.warn({ ...fields, code: outcome.error.code }, outcome.error.message);
    return { ok: false, agent, command, error: outcome.error };
  }
}

function forbidden(agent: string, sender: string, command: CommandName): MeshError {
  const who = sender === UNPROVEN ? 'A sender that is not proven' : sender;
  return new MeshError('forbidden', `${who} may not run ${command} on ${agent}.`, {
    nextStep: `List it under allow.${sender} in ${agent}'s config, or send as someone who may.`,
  });
}

function tooMany(sender: string): MeshError {
  return new MeshError(
    'busy',
    `Too many requests from ${sender}: the limit is ${LIMITS.requestsPerSecond} a second, and ${LIMITS.requestsInFlight} at once.`,
    {
      nextStep: 'Wait a moment, then try again.',
    },
  );
}
