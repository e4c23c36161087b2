export { addressRefusal, isInRange, namesHost, urlRefusal, type AllowList } from './address-rules.ts';
export * from './guarded-request.ts';
export { remotePeers } from './remote-peers.ts';
export * from './types.ts';
