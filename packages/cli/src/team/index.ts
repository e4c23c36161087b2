export { logs, stop } from './control.ts';
export { history } from './history.ts';
export { importState } from './import.ts';
export { status } from './status.ts';
