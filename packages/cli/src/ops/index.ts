export { ack, findings, forget } from './findings.ts';
export { run } from './run.ts';
