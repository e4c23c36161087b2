import { isDeepStrictEqual } from 'node:util';
import type { Config } from '@agent-cpr/config';
import { MeshError, nextStepOf, type Finding } from '@agent-cpr/protocol';
import { checkReload, notReloaded, RELOADED, type Logger } from '@agent-cpr/runtime';
import type { Agent } from './agent.ts';
import { openGateway } from './gateway/gateway.ts';

const RESTART_STEP = 'systemctl --user restart agent-cpr';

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

  /** Returns whether the agent now has the new config. */
  async reload(): Promise<boolean> {
    const agent = this.#agent;
    try {
      const config = await this.#load();
      await checkReload(agent.config, config, RESTART_STEP);
      requireSameGateway(agent.config, config);
      this.#apply(config);
    } catch (error) {
      const message = notReloaded(error);
      this.#rejected = [
        {
          code: 'reload_refused',
          severity: 'warning',
          message,
          next_step: nextStepOf(error) ?? 'Correct the file, and reload.',
        },
      ];
      this.#log.error(message);
      await agent.events.record({ kind: 'config', outcome: 'refused', message });
      return false;
    }
    this.#rejected = [];
    this.#log.info(RELOADED);
    await agent.events.record({ kind: 'config', outcome: 'ok', message: RELOADED });
    return true;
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

/** The state, the locks and the secrets belong to one gateway. */
function requireSameGateway(old: Config, next: Config): void {
  const homeOf = ({ gateway }: Config): string | undefined => (gateway.kind === 'hermes' ? gateway.home : undefined);
  if (homeOf(old) !== homeOf(next))
    throw new MeshError('config', "It changes the gateway's kind or home, which takes a restart.", {
      nextStep: RESTART_STEP,
    });
}
