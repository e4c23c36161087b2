import type { TeamProbeReply } from '@agent-cpr/calls';
import type { CommandResult, Conclusion, Progress, Project, RepoContext, TestOutcome, Workspace, WorkspaceRequest } from './types.ts';

export * from './types.ts';

const unbuilt = (): Promise<never> => Promise.reject(new Error('Not built yet.'));

/** The repositories in an absolute folder, sorted. Throws a MeshError when it cannot be read or holds too many. */
export const discoverProjects: (context: RepoContext, folder: string, exclude?: readonly string[]) => Promise<Project[]> = unbuilt;
/** Fetches the upstream and makes the clone, as `runAs`. Throws a MeshError. */
export const openWorkspace: (context: RepoContext, request: WorkspaceRequest) => Promise<Workspace> = unbuilt;
/** Does not throw. */
export const runSetup: (context: RepoContext, workspace: Workspace) => Promise<CommandResult> = unbuilt;
/** The baseline: call it once, after `runSetup` and before the members start. Does not throw. */
export const runTests: (context: RepoContext, workspace: Workspace) => Promise<CommandResult> = unbuilt;
/** Cheap enough to poll. `claimed` are commit ids from COMMIT: messages. Throws when the clone cannot be read. */
export const lookAtCommits: (context: RepoContext, workspace: Workspace, claimed?: readonly string[]) => Promise<Progress> = unbuilt;
/** Once the members are gone: collects, scans, tests, pushes or keeps, cleans up. Does not throw; an abort keeps the work. */
export const conclude: (context: RepoContext, workspace: Workspace, before: TestOutcome) => Promise<Conclusion> = unbuilt;
/** After a stop, a failed start or a dead worker: keeps the work, cleans up. Ignores `signal`, can be repeated, does not throw. */
export const salvage: (context: RepoContext, workspace: Workspace) => Promise<Conclusion> = unbuilt;
/** For doctor: can that user make a clone and commit in it, and does the project's remote answer? Does not throw. */
export const probeClone: (context: RepoContext, project?: Project) => Promise<TeamProbeReply['checks']> = unbuilt;
