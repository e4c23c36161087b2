import { join } from 'node:path';
import type { Order } from '@agent-cpr/calls';
import { membersOf, meshFiles, readMesh, readUserKey, secretsOfTarget, type Config } from '@agent-cpr/config';
import { readText, writeAtomically } from '@agent-cpr/files';
import { foreignEnvironment, ownProgram, shellQuote, SYSTEM_PATH, type Environment } from '@agent-cpr/proc';
import { MeshError } from '@agent-cpr/protocol';
import type { Service } from '@agent-cpr/runtime';
import { workerFolder } from '../worker.ts';

export type Variables = Record<string, string>;

export interface User {
  name: string;
  home: string;
  shell: string;
}

const DOTENV_BYTES_MAX = 256 * 1024;
/** What fits in one variable. */
const CA_BYTES_MAX = 100 * 1024;
/** The roles that a run may hold. Neither can change jobs. */
const RUN_ROLES: readonly string[] = ['ops', 'team'];

export function basicEnvironment({ name, home, shell }: User): Variables {
  const { PATH = SYSTEM_PATH, LANG = 'C.UTF-8', TZ } = process.env;
  return { PATH, HOME: home, USER: name, LOGNAME: name, SHELL: shell, LANG, ...(TZ ? { TZ } : {}) };
}

/** The whole environment of a run. Nothing is inherited unless it is named. */
export async function runEnvironment(
  service: Service,
  order: Order,
  user: User,
  isOtherUser: boolean,
): Promise<Variables> {
  const { config } = service;
  const { env, identity } = order.spec;
  const { pass_env } = config.worker;
  const chosen: Variables = {
    ...basicEnvironment(user),
    ...(pass_env.length > 0 ? pick(await passable(config), pass_env) : {}),
    ...env,
  };
  if (identity !== undefined && !isOtherUser) chosen.PATH = `${await provideCpr(config)}:${chosen.PATH ?? ''}`;
  return {
    ...chosen,
    ...(identity === undefined ? {} : await loginOf(config, identity, isOtherUser)),
    // Without this, `cpr` in a run would find the operator's key in the usual config folder.
    CPR_HOME: isOtherUser ? '/nonexistent' : join(workerFolder(config), 'empty'),
    CPR_JOB: order.job,
    CPR_RUN: order.run,
    CPR_SLOT: order.slot,
  };
}

/** A folder with this installation's `cpr`. A job then names no path, which would differ by host and go stale with an upgrade. */
async function provideCpr(config: Config): Promise<string> {
  const folder = join(workerFolder(config), 'bin');
  await writeAtomically(
    join(folder, 'cpr'),
    `#!/bin/sh\nexec ${ownProgram('cpr').map(shellQuote).join(' ')} "$@"\n`,
    0o700,
  );
  return folder;
}

export function pick(variables: Environment, names: readonly string[]): Variables {
  return Object.fromEntries(
    Object.entries(variables).filter(
      (pair): pair is [string, string] => names.includes(pair[0]) && pair[1] !== undefined,
    ),
  );
}

/** The worker's variables and those of the .env beside its config, without its login and its targets' secrets. */
export async function passable(config: Config): Promise<Environment> {
  const dotenv = await readText(join(meshFiles(config).folder, '.env'), DOTENV_BYTES_MAX);
  const saved = dotenv ? (await import('dotenv')).parse(dotenv.text, { fast: true }) : {};
  const kept = new Set([
    ...[config.nats, config.operator].flatMap((login) => [login?.password ?? [], login?.token ?? []].flat()),
    ...Object.values(config.targets).flatMap(secretsOfTarget),
  ]);
  const variables = Object.entries(foreignEnvironment({ ...saved, ...process.env }));
  return Object.fromEntries(variables.filter(([name, value = '']) => !kept.has(value) && name !== 'CPR_AS'));
}

/** Another user cannot enter the folder of keys, so it gets the key and the certificate themselves. */
async function loginOf(config: Config, identity: string, isOtherUser: boolean): Promise<Variables> {
  const files = meshFiles(config);
  const mesh = await readMesh(files.record);
  const roles = mesh && membersOf(mesh).find(({ name }) => name === identity)?.roles;
  const file = roles?.every((role) => RUN_ROLES.includes(role)) ? files.key(identity) : files.runKey(identity);
  const key = await readUserKey(file);
  if (!key)
    throw new MeshError(
      'config',
      `A run may have only a key whose roles are ${RUN_ROLES.join(' or ')}, and this host has no such key named ${identity}.`,
      {
        nextStep:
          'Make one with `cpr invite NAME --role ops` (or team) and `cpr join` it here, or remove identity from the job.',
      },
    );
  const { servers, ca } = config.nats;
  const trusted = ca && isOtherUser ? /-----BEGIN [^]*/.exec((await readText(ca, CA_BYTES_MAX))?.text ?? '')?.[0] : ca;
  return {
    NATS_URL: servers.join(','),
    ...(isOtherUser ? { NATS_SEED: key.seed } : { NATS_NKEY: file }),
    CPR_AS: identity,
    ...(trusted ? { NATS_CA: trusted } : {}),
  };
}
