import { lazyMethods } from '../lazy.ts';
import type { Router } from '../router.ts';
import type { Teams } from './types.ts';

export function lazyTeams(router: Router): Teams {
  const method = lazyMethods(async () => (await import('./methods.ts')).createTeams(router));
  return {
    status: method('status'),
    history: method('history'),
    place: method('place'),
    logs: method('logs'),
    stop: method('stop'),
    probe: method('probe'),
  };
}
