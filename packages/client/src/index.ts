export * from './library.ts';
// Not in the published library: it takes a connection of the NATS client, which is bundled and has no types there.
export { callOrchestrator, isOutage } from './orchestrator-call.ts';
export { ServiceLine } from './service-line.ts';
