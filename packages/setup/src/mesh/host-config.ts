import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import {
  agentStateFolder,
  loadConfig,
  type Config,
  type ConfigFlags,
  type Identity,
  type Mesh,
} from '@agent-cpr/config';
import { withoutVariables } from '@agent-cpr/proc';
import { commandsOf, MeshError, PEERS_MAX, UNPROVEN } from '@agent-cpr/protocol';
import type { ConfigEdit } from './config-edit.ts';

export type Member = Pick<Identity, 'name' | 'roles'>;

export const UP_HEADER = '# Written by `cpr up`.';
const LOGIN_KEYS = ['creds', 'nkey', 'user', 'token'];

/** The config as a service would see it, without this shell's server and login. */
export function savedConfig({ config, name }: ConfigFlags): Promise<Config> {
  const overriding = /^(NATS_(URL|CREDS|NKEY|USER|TOKEN|CA|CERT|KEY)|CPR_AS)$/;
  // The file may name one of those variables as ${VAR}.
  return loadConfig({ config, name }, withoutVariables(process.env, overriding)).catch(() =>
    loadConfig({ config, name }),
  );
}

export const isSameServers = (a: readonly string[], b: readonly string[]): boolean =>
  a.join().replaceAll('localhost', '127.0.0.1') === b.join().replaceAll('localhost', '127.0.0.1');

export const wasWrittenByUp = (edit: ConfigEdit): boolean => edit.original?.startsWith(UP_HEADER) ?? false;

/** Throws when the config belongs to a server of the user's own, from which nothing may move it unasked. */
export function requireNoOtherServer(edit: ConfigEdit, config: Config, urls: string[], nextStep: string): void {
  const hasLogin = LOGIN_KEYS.some((key) => edit.has(['nats', key]) || edit.has(['operator', key]));
  const isElsewhere = edit.has(['nats', 'servers']) && !isSameServers(config.nats.servers, urls);
  if (hasLogin || (isElsewhere && !wasWrittenByUp(edit)))
    throw new MeshError(
      'config',
      `${edit.path} already ${hasLogin ? 'has a login for' : 'points at'} ${config.nats.servers.join(', ')}. Nothing was changed.`,
      { nextStep },
    );
}

/** Sets the servers, unless the user has chosen others than the `earlier` ones that cpr wrote. */
export function pointAt(edit: ConfigEdit, config: Config, urls: string[], earlier: string[] | undefined): string[] {
  const { servers } = config.nats;
  const isSet = edit.has(['nats', 'servers']);
  if (isSet && isSameServers(servers, urls)) return [];
  if (isSet && earlier && !isSameServers(servers, earlier))
    return [`nats.servers stays as you set it. The mesh is at ${urls.join(', ')}.`];
  edit.set(['nats', 'servers'], urls);
  return [];
}

export function addLogin(edit: ConfigEdit, block: 'nats' | 'operator' | 'orchestrator', name: string): void {
  if (LOGIN_KEYS.some((key) => edit.has([block, key]))) return;
  edit.set([block, 'nkey'], `keys/${name}.nk`);
  edit.set([block, 'sender'], name);
}

/** Adds members to `peers`, and to `allow` where there is one: a new list would shut everyone else out. */
export function addMembers(edit: ConfigEdit, config: Config, members: readonly Member[]): void {
  for (const { name, roles } of edit.has(['allow']) ? members : []) {
    const granted = commandsOf(roles);
    if (granted.length > 0) edit.add(['allow', name], granted);
  }
  const unwatched = members.filter(
    ({ name, roles }) => roles.includes('agent') && name !== config.name && !edit.has(['peers', name]),
  );
  for (const { name } of unwatched.slice(0, PEERS_MAX - Object.keys(config.peers).length))
    edit.add(['peers', name], {});
}

/** Makes the config that of an agent in the mesh, and says what that means for the host. */
export function setUpAgent(edit: ConfigEdit, config: Config, members: readonly Member[], guest: boolean): string[] {
  const notes: string[] = [];
  addLogin(edit, 'nats', config.name);
  if (edit.has(['watch', 'heal']) && !config.watch.heal)
    notes.push('Healing stays off: the config has watch.heal: false.');
  else {
    edit.add(['watch', 'heal'], 'true');
    notes.push('Healing is on: the daemon restarts a dead or deaf gateway by itself. watch.heal: false turns it off.');
  }
  if (!edit.has(['allow'])) {
    // Bots may rely on a daemon that has run here with no allow list.
    const hasRun = existsSync(agentStateFolder(config.paths.stateDir, config.name));
    const keepsRights = hasRun && !guest && !config.allow;
    edit.set(['allow', UNPROVEN], keepsRights ? 'recovery' : commandsOf(['guest']));
    notes.push(
      keepsRights
        ? 'A daemon has run here, so callers on the plain subject keep every command. Narrow allow.unproven once `cpr doctor` lists none.'
        : 'The new allow list gives operators everything, agents every recovery command, and callers on the plain subject only ping and status.',
    );
  } else if (guest) {
    edit.add(['allow', UNPROVEN], commandsOf(['guest']));
    const granted = config.allow?.[UNPROVEN] ?? ['ping', 'status'];
    notes.push(`Guests get what allow.unproven lists: ${granted.join(', ') || 'nothing'}.`);
  }
  addMembers(edit, config, members);
  return notes;
}

export function requireSameName(edit: ConfigEdit, saved: Config, name: string): void {
  if (edit.has(['name']) && saved.name !== name)
    throw new MeshError('config', `${edit.path} is the config of ${saved.name}, not of ${name}. Nothing was changed.`, {
      // A sender's key works under no other name.
      nextStep: edit.has(['nats', 'sender'])
        ? `To start over as ${name}, with new keys, run \`cpr uninstall\` and move ${dirname(edit.path)} away. For a second agent, give ${name} a CPR_HOME of its own.`
        : `Change its name, or give ${name} a CPR_HOME of its own.`,
    });
}

export function overrideNotes(): string[] {
  const set = ['NATS_URL', 'NATS_CREDS', 'NATS_NKEY', 'NATS_USER', 'NATS_TOKEN'].filter((name) => process.env[name]);
  return set.length > 0
    ? [`This shell sets ${set.join(' and ')}, which beats the config. Unset it to use the mesh.`]
    : [];
}

/** A config beside a mesh that `cpr up` made may be that of a daemon on another server. */
export function mayEdit(edit: ConfigEdit, mesh: Mesh): boolean {
  return mesh.made_by === 'init' || (edit.original !== undefined && Boolean(process.env.CPR_HOME));
}
