import type { Config } from '@agent-cpr/config';
import { signatureOf } from '@agent-cpr/files';
import {
  apiServerOf,
  checkKey,
  findHermes,
  findOwnerChat,
  hasSendCommand,
  hermesConfigFiles,
  homeChannels,
  howToAddRoute,
  observeGateway,
  readHermesConfig,
  showRouteOf,
  type Activity,
  type ApiServer,
  type HermesConfig,
  type OwnerChat,
  type Place,
} from '@agent-cpr/hermes';
import type { BridgeSettings } from '@agent-cpr/peers';
import { foreignEnvironment } from '@agent-cpr/proc';
import { MeshError } from '@agent-cpr/protocol';

/** The way to the owner's chat, as it is now. */
export interface Reach extends Place {
  api: ApiServer;
  chat: OwnerChat;
}

/** This agent's Hermes home, which is only ever read. Both methods throw what stands in the way of a turn. */
export class HermesHome {
  readonly #gateway: Config['gateway'];
  readonly #settings: BridgeSettings['hermes'];
  #read: { signature: string; config: HermesConfig } | undefined;
  #hasSend: Promise<boolean> | undefined;

  constructor({ gateway }: Config, settings: BridgeSettings['hermes']) {
    this.#gateway = gateway;
    this.#settings = settings;
  }

  async reach(): Promise<Reach> {
    if (this.#gateway.kind !== 'hermes')
      throw new MeshError('config', 'The gateway is not Hermes.', { nextStep: 'Set bridge.backend.command.' });
    const { home, bin } = this.#gateway;
    const signature = await signatureOf(hermesConfigFiles(home));
    if (this.#read?.signature !== signature) this.#read = { signature, config: await readHermesConfig(home) };
    const { config } = this.#read;
    const env = foreignEnvironment();
    const api = apiServerOf(config, env);
    const chat = await findOwnerChat(home, homeChannels(config, env), this.#settings.chat);
    return { home, bin: findHermes(home, bin, [env.PATH]), config, env, api, chat };
  }

  async check(): Promise<Activity> {
    const reach = await this.reach();
    const activity = await observeGateway(reach.home, reach.api);
    await checkKey(reach.api);
    if (activity === 'unknown' && !this.#settings.allow_overlap)
      throw new MeshError(
        'config',
        "This Hermes does not say when it is answering, so a peer's turn cannot wait for the owner's.",
        {
          nextStep: 'Upgrade Hermes to 0.17 or later, or set bridge.hermes.allow_overlap to true.',
        },
      );
    const why = this.#settings.show ? await this.#whyNotShown(reach, activity === 'unknown') : undefined;
    if (why)
      throw new MeshError('config', `Exchanges cannot be shown in the owner's chat. ${why}`, {
        nextStep: `${howToAddRoute(reach.chat)} Or set bridge.hermes.show to false.`,
      });
    return activity;
  }

  async #whyNotShown(reach: Reach, isOld: boolean): Promise<string | undefined> {
    const route = showRouteOf(reach);
    if (route.kind === 'none') return route.why;
    // Asking takes seconds, and every Hermes that reports its turns has the command.
    if (route.kind === 'webhook' || !isOld) return undefined;
    return (await (this.#hasSend ??= hasSendCommand(reach))) ? undefined : 'This Hermes has no `hermes send`.';
  }
}
