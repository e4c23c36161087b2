import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { listen } from '@agent-cpr/bus';
import { jobSubjects } from '@agent-cpr/calls';
import { ServiceLine } from '@agent-cpr/client';
import { createOutboundGuard, loadBridgeSettings, type BridgeSettings } from '@agent-cpr/peers';
import { isRecord, messageOf, parseJson, VERSION } from '@agent-cpr/protocol';
import { createRedactor, secretsInEnvironment } from '@agent-cpr/redact';
import { LocalHalt, lockStateFolder, type Service, type ServiceEvents } from '@agent-cpr/runtime';
import { Audit } from './audit.ts';
import type { Backend, BackendContext } from './backend.ts';
import { commandBackend } from './backends/command.ts';
import type { Bridge } from './bridge.ts';
import type { Endpoint, EndpointOptions } from './http/endpoint.ts';
import { closeInterrupted } from './interrupted.ts';
import { Journal } from './journal.ts';
import { Loop } from './loop.ts';
import { Presence } from './presence.ts';
import { watchRemoteAnswers } from './remote-answers.ts';
import { shownSkills } from './skills.ts';
import { TurnsTaken } from './turns-taken.ts';

const HINT_BYTES_MAX = 1024;

/** Puts a bridge together. `given` takes the place of the backend that the settings name. */
export async function startBridge(service: Service, given?: Backend): Promise<ServiceEvents> {
  const { config, log } = service;
  const line = new ServiceLine('bridge', service);
  const settings = await loadBridgeSettings(config);
  extendRedactor(service, settings);
  const folder = join(config.paths.stateDir, 'bridge');
  const lock = await lockStateFolder('bridge', folder);
  const bridge: Bridge = {
    service,
    settings,
    line,
    backend: given ?? (await backendFor({ config, settings, log })),
    guards: { ...createOutboundGuard({ ...config, bridge: settings }), redactor: service.redactor },
    journal: new Journal(join(folder, 'journal.jsonl'), log),
    turnsTaken: await TurnsTaken.open(join(folder, 'turns-taken.txt'), log),
    audit: new Audit(folder, log),
    localHalt: new LocalHalt(config, folder),
  };
  const unfinished = await closeInterrupted(bridge);
  const skills = await shownSkills(settings, log);
  const endpoint = await openEndpoint(bridge, skills, folder);
  const loop: Loop = new Loop(bridge, () => presence.beat());
  const presence = new Presence(bridge, loop, { url: endpoint?.url, description: settings.description, skills });
  if (unfinished) loop.resume(unfinished.token, unfinished.result);
  else loop.checkBackend();
  const stopWatching = watchRemoteAnswers(bridge);
  // `cpr up` and `cpr install` take this record to mean that the start is over.
  bridge.localHalt.showRunning(0);
  log.info({ version: VERSION, name: config.name, backend: bridge.backend.name, url: endpoint?.url }, 'Started.');

  return {
    opened(connection) {
      line.opened(connection);
      listen(connection, jobSubjects.mail(config.name), ({ data }) => {
        const hint = data.length <= HINT_BYTES_MAX && parseJson(Buffer.from(data).toString());
        const isStop = isRecord(hint) && hint.stop === true;
        if (isStop || loop.isMeshHalted) presence.beat();
        if (!isStop) loop.wake();
      });
    },
    up: () => void line.up(() => presence.beat()),
    down: () => line.down(),
    async reloaded() {
      extendRedactor(service, settings);
      if (
        !isDeepStrictEqual({ ...(await loadBridgeSettings(service.config)), secrets: [] }, { ...settings, secrets: [] })
      )
        log.warn('The bridge block has changed, and the old one stays in force. Restart the bridge.');
    },
    async stop() {
      stopWatching();
      await loop.stop();
      await endpoint?.close();
      presence.leave();
      await Promise.all([bridge.journal.sync(), bridge.audit.flush()]);
      bridge.journal.close();
      await lock.release();
    },
  };
}

/** The log must not show the secrets of the Hermes home either. */
function extendRedactor(service: Service, { secrets }: BridgeSettings): void {
  service.redactor = createRedactor([...service.config.secrets, ...secrets, ...secretsInEnvironment(process.env)]);
}

async function backendFor(context: BackendContext): Promise<Backend> {
  const { backend } = context.settings;
  if (backend.kind === 'command') return commandBackend(context, backend);
  return (await import('./backends/hermes.ts')).hermesBackend(context);
}

async function openEndpoint(
  { service: { config, log }, settings, line, guards, audit }: Bridge,
  skills: EndpointOptions['skills'],
  folder: string,
): Promise<Endpoint | undefined> {
  const { port } = settings;
  if (port === undefined) return undefined;
  const { startEndpoint } = await import('./http/endpoint.ts');
  const call = line.call.bind(line);
  try {
    return await startEndpoint({
      name: config.name,
      settings: { ...settings, port },
      skills,
      call,
      guards,
      audit,
      log,
      folder,
    });
  } catch (error) {
    if (!settings.isPortInherited) throw error;
    // The plugin, for which those variables were set, may still have the port.
    log.warn(`A2A_ENABLED asks for an endpoint, but only the mesh is served. ${messageOf(error)}`);
    return undefined;
  }
}
