export { ack, findings, forget } from './findings.ts';
export { run } from './run.ts';
export { fix } from './fix.ts';
