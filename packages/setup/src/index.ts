export * from './doctor/doctor.ts';
export * from './install/install.ts';
export * from './install/uninstall.ts';
export * from './nats-server.ts';
export * from './up/up.ts';
export { meshFiles, type MeshFiles } from '@agent-cpr/config';
export * from './mesh/init.ts';
