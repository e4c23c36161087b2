import type { Server } from 'node:http';
import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { connectWith } from '@agent-cpr/client';
import { WEB_PORT, webFolder, webRecordFile, type WebRecord } from '@agent-cpr/config';
import { makePrivateFolder, writeAtomically } from '@agent-cpr/files';
import { isLoopback, listen, portOf, urlOf } from '@agent-cpr/http';
import { packageRoot } from '@agent-cpr/proc';
import { EXIT, VERSION } from '@agent-cpr/protocol';
import { createRedactor, secretsInEnvironment } from '@agent-cpr/redact';
import { beginLifetime, createLog, exitWithError, reportReady } from '@agent-cpr/runtime';
import { operatorOf, ownToken } from './access.ts';
import { loadAssets } from './http/assets.ts';
import { Doorkeeper } from './http/doorkeeper.ts';
import { WEB_LIMITS } from './http/limits.ts';
import { Site } from './http/site.ts';
import { Metrics } from './metrics/metrics.ts';
import { Model } from './model/model.ts';
import { loadOptions, type Options } from './options.ts';

export async function main(args: string[]): Promise<never> {
  // An open page makes steady garbage, for which V8 would add 32 MiB of young heap.
  setFlagsFromString('--semi-space-growth-factor=1');
  try {
    await serveUntilStopped(await loadOptions(args));
    process.exit(EXIT.done);
  } catch (error) {
    exitWithError('web', error);
  }
}

async function serveUntilStopped(options: Options): Promise<void> {
  const { config, settings } = options;
  await makePrivateFolder(webFolder(config.paths));
  const actsAs = settings.actions ? await operatorOf(config) : null;
  const own = settings.actions && settings.token === undefined ? await ownToken(config) : undefined;
  const token = settings.token ?? own?.token;
  const secrets = [...config.secrets, ...secretsInEnvironment(process.env), ...(token ? [token] : [])];
  const log = createLog({ service: 'web' }, { redactor: createRedactor(secrets) });
  const { stopped } = beginLifetime(log);
  // The page matters most when the server is away, so it starts without one.
  const client = await connectWith(config, { lazy: true });
  const assets = await loadAssets(join(packageRoot(), 'dist', 'web'));
  const following = new AbortController();
  const frames = new Model({ client, config, actsAs, signal: following.signal });
  const metrics = new Metrics(client);

  const server = await openServer(options);
  const url = urlOf(settings, server);
  const isSecure = /^https:/i.test(url);
  const doorkeeper = token === undefined ? undefined : new Doorkeeper(token, { port: portOf(server), isSecure });
  const site = new Site({ settings, doorkeeper, assets, frames, metrics, client, log });
  server.on('request', (request, response) => void site.receive(request, response));
  server.on('error', (error) => log.error(`Could not take a connection: ${error.message}`));

  const record: WebRecord = { pid: process.pid, url, token_file: own?.file };
  await writeAtomically(webRecordFile(config.paths), JSON.stringify(record));
  log.info({ version: VERSION, acts_as: actsAs }, `The page is at ${url}`);
  if (own) log.info(`Actions ask for what is in ${own.file}`);
  if (!isLoopback(settings.host) && !isSecure)
    log.warn('This is plain HTTP, which the network can read. Use a private network, or a proxy with TLS.');
  reportReady(log, `The page is at ${url}`);

  await stopped;
  log.info('Stopping.');
  server.close().closeAllConnections();
  metrics.stop();
  following.abort();
  await client.close();
}

function openServer({ settings: { host, port = WEB_PORT }, takesAnyPort }: Options): Promise<Server> {
  const nextStep = 'Stop what listens there, or choose another with --port, web.port or web.host.';
  const opening = listen({ host, port }, WEB_LIMITS, nextStep);
  return takesAnyPort ? opening.catch(() => listen({ host, port: 0 }, WEB_LIMITS, nextStep)) : opening;
}
