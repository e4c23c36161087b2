export { peers } from './list.ts';
export { ask, tell } from './send.ts';
export { task } from './task.ts';
