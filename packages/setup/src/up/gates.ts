import { join } from 'node:path';
import { loadConfig } from '@agent-cpr/config';
import { ownProgram } from '@agent-cpr/proc';
import { MeshError, messageOf } from '@agent-cpr/protocol';
import { warningsIn } from '../daemon-log.ts';
import { doesGateAnswer, gatesHere, settingsOfGate } from '../ops/gates.ts';
import { admitIdentities } from '../ops/identities.ts';
import type { Child } from './children.ts';
import { serviceEnvironment, serviceFlags } from './service-settings.ts';
import type { Stage } from './stage.ts';

const ASK_TIMEOUT_MS = 3000;

/** Each gate that has a file here. A fault in one must not cost the user the other services, unless gates were asked for by name. */
export async function startGates(stage: Stage): Promise<Child[]> {
  const started: Child[] = [];
  const names = await gatesHere(stage.config);
  if (names.length === 0 && stage.flags.only !== undefined)
    stage.say('No gate is started, since there is no gates/NAME.yaml beside the config.');
  for (const name of names)
    try {
      started.push(await startGate(stage, name));
    } catch (error) {
      if (!(error instanceof MeshError) || stage.flags.only !== undefined) throw error;
      stage.say(`The gate ${name} is not running. ${error.message} \`cpr serve gate ${name}\` tries it alone.`);
    }
  return started;
}

async function startGate(stage: Stage, name: string): Promise<Child> {
  const { config, flags, venue } = stage;
  await settingsOfGate(config, name);
  if (venue.mesh) await admitIdentities(config, [{ name, role: 'gate' }]);
  const servers = venue.servers.join(',');
  const env = serviceEnvironment(stage);
  const child = await stage.children.start({
    label: `the gate ${name}`,
    command: [...ownProgram('gate'), '--name', name, ...serviceFlags(stage)],
    env,
    logFile: join(stage.folder, `${name}.log`),
  });
  const caller = await loadConfig({ config: flags.config, nats: servers }, env);
  await stage.children.awaitReady(child, () =>
    doesGateAnswer(caller, name, ASK_TIMEOUT_MS).then((does) => (does ? undefined : 'it does not answer'), messageOf),
  );
  for (const warning of await warningsIn(child.logFile)) stage.say(`The gate ${name} says: ${warning}`);
  return child;
}
