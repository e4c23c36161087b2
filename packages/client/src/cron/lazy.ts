import { lazyMethods } from '../lazy.ts';
import type { Router } from '../router.ts';
import type { Cron } from './types.ts';

export function lazyCron(router: Router): Cron {
  const method = lazyMethods(async () => (await import('./methods.ts')).createCron(router));
  return {
    apply: method('apply'),
    list: method('list'),
    changes: method('changes'),
    spend: method('spend'),
    eventsSince: method('eventsSince'),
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
