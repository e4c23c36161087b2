import { lazyMethods } from '../lazy.ts';
import type { Router } from '../router.ts';
import type { Peers } from './types.ts';

export function lazyPeers(router: Router): Peers {
  const method = lazyMethods(async () => (await import('./methods.ts')).createPeers(router));
  return {
    ask: method('ask'),
    tell: method('tell'),
    task: method('task'),
    cancel: method('cancel'),
    list: method('list'),
    tasks: method('tasks'),
    conversations: method('conversations'),
    record: method('record'),
  };
}
