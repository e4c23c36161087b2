import { loadConfig } from '@agent-cpr/config';
import { createClient, type Client } from './client.ts';
import type { MeshConfig } from './mesh.ts';
import { Router, type LinkOptions } from './router.ts';

/** What is left out comes from the environment, then from the config file, as for `cpr`. */
export interface ConnectOptions extends LinkOptions {
  /** The path of a config file. */
  config?: string;
  /** One NATS URL or several. */
  servers?: string | readonly string[];
  /** Replaces any other login. `creds` and `nkey` are paths of files. */
  login?: { creds: string } | { nkey: string } | { user: string; password: string } | { token: string };
  /** The name to send as, on the subjects that prove their sender. */
  sender?: string;
}

/** Connects to the mesh, or throws a MeshError that says why not. */
export async function connect(options: ConnectOptions = {}): Promise<Client> {
  const { servers, login } = options;
  const config = await loadConfig({
    config: options.config,
    nats: typeof servers === 'string' ? servers : servers?.join(','),
    as: options.sender,
  });
  if (!login) return connectWith(config, options);
  // The configured sender belongs to the configured login.
  const { servers: urls, ca, cert, key } = config.nats;
  const nats = { servers: urls, ca, cert, key, sender: options.sender, ...login };
  return connectWith({ ...config, nats, operator: undefined }, options);
}

/** As `connect`, with settings that are already loaded. It reads neither the environment nor a config file. */
export async function connectWith(config: MeshConfig, options: LinkOptions = {}): Promise<Client> {
  const router = new Router(config, options);
  if (!options.lazy && (options.via ?? 'nats') === 'nats') await router.mesh();
  return createClient(router);
}
