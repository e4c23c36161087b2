export { lookAtCommits } from './commits.ts';
export { conclude, salvage } from './conclude.ts';
export { discoverProjects } from './discover.ts';
export { openWorkspace } from './open.ts';
export { probeClone } from './probe.ts';
export { runSetup, runTests } from './project-commands.ts';
export * from './types.ts';
export { secretJudge } from './secrets.ts';
