import { expandPath, type Config } from '@agent-cpr/config';
import { signatureOf } from '@agent-cpr/files';
import { findHermes, hermesConfigFiles, readHermesConfig, type HermesConfig } from '@agent-cpr/hermes';
import { createRedactor, secretsInEnvironment, type Redactor } from '@agent-cpr/redact';
import type { Service } from '@agent-cpr/runtime';

const HOMES_MAX = 64;

export interface Hermes {
  home: string;
  bin: string | undefined;
}

interface Home {
  settings: HermesConfig;
  /** It knows that home's secrets, and the worker's. */
  redactor: Redactor;
}

/** The home that a job names, else that of this host's gateway. With `userHome`, that user's own is the default. */
export function hermesOf({ gateway }: Config, named: string | undefined, userHome?: string): Hermes {
  const own = gateway.kind === 'hermes' && userHome === undefined ? gateway.home : '~/.hermes';
  const variables = { HOME: userHome ?? process.env.HOME };
  const home = expandPath(named ?? own, expandPath('~', '/', variables), variables);
  return {
    home,
    // Looked up when it is needed, which for most scripts is never.
    get bin() {
      return findHermes(home, gateway.kind === 'hermes' ? gateway.bin : undefined, [process.env.PATH]);
    },
  };
}

/** The settings of Hermes homes, read again when their files change. */
export class Homes {
  readonly #service: Service;
  readonly #known = new Map<string, { signature: string; config: Config; home: Promise<Home> }>();

  constructor(service: Service) {
    this.#service = service;
  }

  async read(path: string): Promise<Home> {
    const signature = await signatureOf(hermesConfigFiles(path));
    const { config } = this.#service;
    const known = this.#known.get(path);
    if (known?.signature === signature && known.config === config) return known.home;
    const home = readHermesConfig(path).then((settings) => ({
      settings,
      redactor: createRedactor([...config.secrets, ...secretsInEnvironment(process.env), ...settings.secrets]),
    }));
    if (this.#known.size >= HOMES_MAX) this.#known.clear();
    this.#known.set(path, { signature, config, home });
    return home;
  }
}

/** Another user may have a Hermes of their own, and may not reach the worker's. */
export function hermesFor({ gateway }: Config, { runAs, hermes }: { runAs?: string; hermes: Hermes }): Hermes {
  return runAs === undefined ? hermes : { home: hermes.home, bin: gateway.kind === 'hermes' ? gateway.bin : undefined };
}
