export { addressRefusal, isInRange, namesHost, urlRefusal, type AllowList } from './address-rules.ts';
export * from './guarded-request.ts';
export * from './late-answers.ts';
export { remotePeers, type RemoteOptions } from './remote-peers.ts';
export * from './types.ts';
