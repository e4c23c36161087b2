import type { Router } from '../router.ts';
import type { Cron } from './types.ts';

/** Loads the schemas of jobs on first use, so that a caller who only pings does not pay for them. */
export function lazyCron(router: Router): Cron {
  let loading: Promise<Cron> | undefined;
  const method = <Name extends keyof Cron>(name: Name): Cron[Name] =>
    (async (...args: unknown[]) => {
      const cron = await (loading ??= import('./methods.ts').then(({ createCron }) => createCron(router)));
      return Reflect.apply(cron[name], cron, args) as unknown;
    }) as Cron[Name];
  return {
    apply: method('apply'),
    list: method('list'),
    export: method('export'),
    show: method('show'),
    pause: method('pause'),
    resume: method('resume'),
    remove: method('remove'),
    run: method('run'),
    wait: method('wait'),
    cancel: method('cancel'),
    runs: method('runs'),
    output: method('output'),
    status: method('status'),
    events: method('events'),
    halt: method('halt'),
    unhalt: method('unhalt'),
    backup: method('backup'),
    restore: method('restore'),
  };
}
