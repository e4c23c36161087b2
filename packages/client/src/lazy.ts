import type { Client } from './client.ts';
import type { Router } from './router.ts';

type Group<Name extends string> = Record<Name, (...args: never[]) => Promise<unknown>>;

/** Each group is loaded on first use, so that a caller who only pings does not pay for its schemas. */
export function lazyGroups(router: Router): Pick<Client, 'cron' | 'team' | 'peers' | 'ops'> {
  return {
    cron: lazyGroup(
      async () => (await import('./cron/methods.ts')).createCron(router),
      [
        'apply',
        'list',
        'changes',
        'spend',
        'eventsSince',
        'export',
        'show',
        'pause',
        'resume',
        'remove',
        'run',
        'wait',
        'cancel',
        'runs',
        'output',
        'status',
        'events',
        'halt',
        'unhalt',
        'backup',
        'restore',
      ],
    ),
    team: lazyGroup(
      async () => (await import('./team/methods.ts')).createTeams(router),
      ['status', 'history', 'place', 'logs', 'stop', 'probe'],
    ),
    peers: lazyGroup(
      async () => (await import('./peers/methods.ts')).createPeers(router),
      ['ask', 'tell', 'task', 'cancel', 'list', 'tasks', 'conversations', 'record'],
    ),
    ops: lazyGroup(async () => (await import('./ops/methods.ts')).createOps(router), ['findings', 'ack', 'forget']),
  };
}

/** It has only the methods that are named, so the compiler asks for one that is left out. */
function lazyGroup<Name extends string, Whole extends Group<NoInfer<Name>>>(
  load: () => Promise<Whole>,
  names: Name[],
): NoInfer<Pick<Whole, Name>> {
  let loading: Promise<Whole> | undefined;
  const methods = names.map((name) => [name, async (...args: never[]) => (await (loading ??= load()))[name](...args)]);
  return Object.fromEntries(methods) as Pick<Whole, Name>;
}
