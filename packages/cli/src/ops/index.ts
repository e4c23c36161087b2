export { ack, findings, forget } from './findings.ts';
export { install } from './install.ts';
export { run } from './run.ts';
export { fix } from './fix.ts';
