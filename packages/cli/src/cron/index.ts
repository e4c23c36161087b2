export { add, apply, exportJobs, importJobs } from './define.ts';
export { cancel, pause, remove, resume } from './control.ts';
export { list, runs, show } from './look.ts';
export { next } from './next.ts';
export { output, run } from './output.ts';
export { status } from './status.ts';
