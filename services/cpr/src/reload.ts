import { isDeepStrictEqual } from 'node:util';
import { checkLogin } from '@agent-cpr/bus';
import type { Config } from '@agent-cpr/config';
import { MeshError, messageOf, type Finding } from '@agent-cpr/protocol';
import type { Logger } from '@agent-cpr/runtime';
import type { Agent } from './agent.ts';
import { openGateway } from './gateway/gateway.ts';

/** Reads the config again. One that is at fault changes nothing, and shows in `status` until a good one replaces it. */
export class Reloader {
  readonly #agent: Agent;
  readonly #load: () => Promise<Config>;
  readonly #log: Logger;
  #rejected: Finding[] = [];

  constructor(agent: Agent, load: () => Promise<Config>, log: Logger) {
    this.#agent = agent;
    this.#load = load;
    this.#log = log;
    agent.notices.add(() => this.#rejected);
  }

  /** Returns the config that was replaced, or undefined when the new one was refused. */
  async reload(): Promise<Config | undefined> {
    const agent = this.#agent;
    const old = agent.config;
    try {
      const config = await this.#load();
      requireSamePatient(old, config);
      await checkLogin(config.nats);
      this.#apply(config);
    } catch (error) {
      const message = `The config was not reloaded, and the old one stays in force. ${messageOf(error)}`;
      this.#rejected = [
        {
          code: 'reload_refused',
          severity: 'warning',
          message,
          next_step: (error instanceof MeshError ? error.nextStep : undefined) ?? 'Correct the file, and reload.',
        },
      ];
      this.#log.error(message);
      await agent.events.record({ kind: 'config', outcome: 'refused', message });
      return undefined;
    }
    this.#rejected = [];
    this.#log.info('Reloaded the config.');
    await agent.events.record({ kind: 'config', outcome: 'ok', message: 'Reloaded the config.' });
    return old;
  }

  #apply(config: Config): void {
    const agent = this.#agent;
    agent.secrets.learn(config.secrets);
    if (!isDeepStrictEqual(config.gateway, agent.config.gateway)) {
      const { surroundings } = agent.gateway.observer;
      agent.gateway = openGateway(config, agent.state, () => agent.secrets.hermesConfig());
      agent.gateway.observer.surroundings = surroundings;
    }
    agent.config = config;
  }
}

/** The state, the locks and the secrets belong to one name and one gateway. */
function requireSamePatient(old: Config, next: Config): void {
  const homeOf = ({ gateway }: Config): string | undefined => (gateway.kind === 'hermes' ? gateway.home : undefined);
  // An editor or a deploy may have the file away for a moment, and no file would mean no allow list.
  if (old.hasFile && !next.hasFile)
    throw new MeshError('config', `${old.paths.configFile} is gone.`, { nextStep: 'Put it back, and reload.' });
  if (old.name !== next.name || homeOf(old) !== homeOf(next))
    throw new MeshError('config', "It changes the agent's name, or the gateway's kind or home.", {
      nextStep: 'systemctl --user restart agent-cpr',
    });
}
