export type { CallOptions, Client } from './client.ts';
export { connect, connectWith, type ConnectOptions, type LinkOptions } from './connect.ts';
export { readEvents, type EventFilter, type EventRecord } from './events.ts';
export { followEvents, type Follower } from './follow-events.ts';
export type { Fleet, FleetAgent, FleetOptions, FleetState, WatchFleetOptions } from './fleet/types.ts';
export { parseReply, readReply, type AnyReply, type ForeignReply, type Reading } from './reply.ts';
export { MeshError } from '@agent-cpr/protocol';
export type { CommandName, ErrorCode, Finding, GatewayState, ParamsInput, Reply, Result } from '@agent-cpr/protocol';
export { callOrchestrator } from './orchestrator-call.ts';
