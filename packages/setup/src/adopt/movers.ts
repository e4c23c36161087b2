import { jobsMover } from './jobs.ts';
import type { Mover } from './mover.ts';
import { pluginMover } from './plugin.ts';
import { rotationMover } from './rotation.ts';

/** What moves onto the mesh once that runs, in order. */
export const MOVERS: readonly Mover[] = [jobsMover, rotationMover, pluginMover];
