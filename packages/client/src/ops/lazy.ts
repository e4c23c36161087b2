import { lazyMethods } from '../lazy.ts';
import type { Router } from '../router.ts';
import type { Ops } from './types.ts';

export function lazyOps(router: Router): Ops {
  const method = lazyMethods(async () => (await import('./methods.ts')).createOps(router));
  return { findings: method('findings'), ack: method('ack'), forget: method('forget') };
}
