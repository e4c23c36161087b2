import type { Config } from '@agent-cpr/config';
import { signatureOf } from '@agent-cpr/files';
import { hermesConfigFiles, readHermesConfig, type HermesConfig } from '@agent-cpr/hermes';
import type { Environment } from '@agent-cpr/proc';
import { createRedactor, secretsInEnvironment, type Redactor } from '@agent-cpr/redact';

const SECRETS_MAX = 5000;

/** The one redactor, kept in step with the gateway's config and environment. */
export class Secrets {
  redactor: Redactor;
  readonly #home: string | undefined;
  /** Replaced secrets stay in it: the logs still hold them. */
  #known: string[];
  #hermes: { signature: string; config: Promise<HermesConfig> } | undefined;
  #lastEnv: Environment | undefined;

  constructor({ gateway, secrets }: Config) {
    this.#home = gateway.kind === 'hermes' ? gateway.home : undefined;
    this.#known = [...secrets, ...secretsInEnvironment(process.env)];
    this.redactor = createRedactor(this.#known);
  }

  /** The gateway's config, parsed again only when one of its files has changed. */
  async hermesConfig(): Promise<HermesConfig> {
    const home = this.#home;
    if (home === undefined) throw new Error('This gateway is not a Hermes.');
    const signature = await signatureOf(hermesConfigFiles(home));
    if (this.#hermes?.signature !== signature) {
      const config = readHermesConfig(home).then((read) => {
        this.learn(read.secrets);
        return read;
      });
      this.#hermes = { signature, config };
    }
    return this.#hermes.config;
  }

  /** The redactor, once it knows what is in the gateway's files now. */
  async refresh(gatewayEnv: Environment): Promise<Redactor> {
    if (gatewayEnv !== this.#lastEnv) this.learn(secretsInEnvironment(gatewayEnv));
    this.#lastEnv = gatewayEnv;
    if (this.#home !== undefined) await this.hermesConfig();
    return this.redactor;
  }

  learn(secrets: readonly string[]): void {
    const known = new Set(this.#known);
    if (secrets.every((secret) => known.has(secret))) return;
    this.#known = [...new Set([...secrets, ...known])].slice(0, SECRETS_MAX);
    this.redactor = createRedactor(this.#known);
  }
}
