import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ownProgram } from '@agent-cpr/proc';
import { stringify } from 'yaml';
import { HOSTS, type HostName } from '../schedule.ts';
import { ADDRESSES, RESTART_BUDGET, SECRETS } from '../settings.ts';
import type { Host } from './host.ts';
import { FORGE_REPO, OUTSIDE_URL } from './outside.ts';
import { succeed } from './shell.ts';
import type { Witness } from './witness.ts';

export const OWNER = 'owner';
export const GATE = 'issues';

export const hermesHomeOf = (host: Host): string => join(host.home, '.hermes');
/** The gate has a key and a folder of its own, as it would have as another user. */
export const gateHomeOf = (host: Host): string => join(host.home, 'gate');

function write(file: string, text: string): void {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  writeFileSync(file, text, { mode: 0o600 });
}

/** What a user would type into the config, with times short enough for a night of minutes. Returns its `hermes`. */
export async function furnish(host: Host, witness: Witness, restarts: number): Promise<string> {
  await host.run([...ownProgram('practice'), 'create-home', hermesHomeOf(host)]);
  const bin = witness.hermesProgram(host.name, join(hermesHomeOf(host), 'bin/hermes'));
  const config = {
    gateway: { bin, stop_grace: '2s', start_timeout: '20s', stable_for: '1s', health_timeout: '3s' },
    watch: { every: '1s', restarts, per: `${RESTART_BUDGET.perMs}ms`, grace: '20s' },
    targets: { outside: { webhook: { url: `${OUTSIDE_URL}/hook`, secret: SECRETS.webhook } } },
    alerts: ['outside'],
    orchestrator: { lease: '5s', lost_after: '20s', restart_server: true },
    bridge: { backend: { command: witness.backendScript() } },
    ...(host.name === 'clomp' && { web: { host: ADDRESSES.clomp, token: SECRETS.web } }),
  };
  write(join(host.home, 'cpr/config.yaml'), stringify(config));
  return bin;
}

/** The steps of docs/cluster.md for three servers, and keys for the owner's laptop and a gate. */
export async function formMesh(hosts: Record<HostName, Host>, ownerHome: string): Promise<void> {
  const cpr = ownProgram('cpr');
  const { rune, clomp, zed } = hosts;
  const invitation = (name: string): string => join(rune.home, `${name}.invite`);
  await rune.run([...cpr, 'init', '--name', 'rune', '--cluster', HOSTS.map((name) => ADDRESSES[name]).join(',')]);
  await rune.run([...cpr, 'invite', OWNER, '--role', 'operator']);
  await rune.run([...cpr, 'invite', GATE, '--role', 'gate']);
  await rune.run([...cpr, 'invite', 'clomp', '--server', ADDRESSES.clomp]);
  await rune.run([...cpr, 'invite', 'zed', '--server', ADDRESSES.zed]);
  await rune.run([...cpr, 'invite', 'clomp']);
  await clomp.run([...cpr, 'join', invitation('clomp')]);
  await zed.run([...cpr, 'join', invitation('zed')]);
  await zed.run([...cpr, 'join', invitation(GATE)], { CPR_HOME: gateHomeOf(zed) });
  await succeed([...cpr, 'join', invitation(OWNER)], { HOME: ownerHome, CPR_HOME: ownerHome });

  const forge = { url: OUTSIDE_URL, token_file: 'token', repo: FORGE_REPO };
  write(join(gateHomeOf(zed), 'gates/token'), SECRETS.forge);
  write(join(gateHomeOf(zed), `gates/${GATE}.yaml`), stringify({ kind: 'issues', forge, senders: { [OWNER]: ['*'] } }));
}
