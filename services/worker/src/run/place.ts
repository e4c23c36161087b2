import { realpathSync, statSync } from 'node:fs';
import { homedir, userInfo } from 'node:os';
import type { Order } from '@agent-cpr/calls';
import { expandPath } from '@agent-cpr/config';
import { isMissing } from '@agent-cpr/files';
import { accountOf } from '@agent-cpr/proc';
import { MeshError } from '@agent-cpr/protocol';
import type { Service } from '@agent-cpr/runtime';
import { hermesOf, type Hermes } from '../homes.ts';
import { runEnvironment, type User, type Variables } from './environment.ts';

/** As whom, where and with which variables a run takes place. */
export interface Place {
  /** Undefined for the worker's own user. */
  runAs: string | undefined;
  cwd: string;
  env: Variables;
  hermes: Hermes;
}

let self: User | undefined;

/** Throws a MeshError when the user, the folder or the identity is not there. */
export async function placeOf(service: Service, order: Order): Promise<Place> {
  const { run_as, workdir, hermes_home } = order.spec;
  const runAs = run_as === ownUser().name ? undefined : run_as;
  const user = runAs === undefined ? ownUser() : await accountOf(runAs);
  const wanted = expandPath(workdir ?? '~', user.home, { HOME: user.home });
  const cwd = realFolder(wanted) ?? (workdir === undefined ? '/' : undefined);
  if (cwd === undefined)
    throw new MeshError('config', `There is no folder ${wanted} on ${service.config.name}.`, {
      nextStep: "Make it, or change the job's workdir.",
    });
  return {
    runAs,
    cwd,
    env: await runEnvironment(service, order, user, runAs !== undefined),
    hermes: hermesOf(service.config, hermes_home, runAs === undefined ? undefined : user.home),
  };
}

export function ownUser(): User {
  try {
    return (self ??= { name: userInfo().username, home: homedir(), shell: userInfo().shell ?? '/bin/sh' });
  } catch {
    // A container may run under an id that has no account.
    return (self = { name: process.env.USER ?? 'agent', home: process.env.HOME ?? '/', shell: '/bin/sh' });
  }
}

/** Without links, so that two names of one folder take turns. */
function realFolder(path: string): string | undefined {
  try {
    return statSync(path).isDirectory() ? realpathSync.native(path) : undefined;
  } catch (error) {
    // The run's user may enter a folder that the worker may not.
    return isMissing(error) ? undefined : path;
  }
}
