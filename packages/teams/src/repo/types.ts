import { PUSH_MODES, type Team, type TeamSession } from '@agent-cpr/calls';
import type { Environment } from '@agent-cpr/proc';
import * as z from 'zod';

export interface RepoContext {
  /** Marks every process. No member may share it: when a command ends, so does all that carries its mark. */
  marker: string;
  runAs?: string;
  /** The whole environment of the set-up command, the tests and git in the clone. It needs PATH and HOME. */
  env: Environment;
  signal?: AbortSignal;
  /** The worker's own folder, the same for every session. It holds the mirrors and clones that belong to the worker. */
  stateFolder: string;
  /** The session's credentials. They are never pushed, and never appear in a result. */
  secrets?: readonly string[];
  /** For the set-up command, and for each run of the tests. */
  testTimeoutMs?: number;
  /** Gets what the set-up command and the tests print, not redacted. */
  onOutput?(text: string): void;
}

export interface Project {
  name: string;
  /** The user's checkout, which is only ever read. */
  path: string;
  ownerUid: number;
}

export interface WorkspaceRequest {
  project: Project;
  /** Unique to the session, such as the id of its run. */
  id: string;
  /** The project's `overrides` are applied here. */
  team: Pick<Team, 'branch' | 'push' | 'overrides'>;
}

/** Plain data. Store it before any member starts: it is all that `salvage` needs. */
export const workspaceSchema = z.object({
  id: z.string(),
  project: z.string(),
  checkout: z.string(),
  /** The clone in which the members work. Only `run_as` may be able to enter it. */
  path: z.string(),
  branch: z.string(),
  /** The commit at which the session starts. */
  base: z.string(),
  /** The upstream's newest commit at that time. */
  upstreamTip: z.string(),
  commands: z.object({ setup: z.string().nullable(), test: z.string().nullable() }),
  push: z.enum(PUSH_MODES),
  mirror: z.string(),
  /** Who owns the mirror and talks to the remote, when that is not the worker's user. */
  owner: z.string().optional(),
  /** The checkout belongs to a user whom the worker cannot become, so only its remote's address is used. */
  isForeign: z.boolean(),
  /** The remote's name and its main branch. Null when the work starts from the checkout's HEAD. */
  upstream: z.object({ remote: z.string(), branch: z.string() }).nullable(),
  /** `base` holds commits that an earlier session did not push. */
  hasKeptWork: z.boolean(),
  /** For the session's notes. `conclude` and `salvage` do not repeat them. */
  notes: z.array(z.string()),
});
export type Workspace = z.infer<typeof workspaceSchema>;

export type TestOutcome = NonNullable<TeamSession['tests']>['before'];

export interface CommandResult {
  outcome: TestOutcome;
  /** For the session's notes: why it failed. */
  note?: string;
}

export type Progress = Pick<TeamSession, 'commits' | 'commit_lines' | 'deleted_files'> & {
  /** Those of the claimed ids that are not a commit made in this session. */
  missing: string[];
};

/** Fields of the session. `notes` are to be added to those that it has. */
export type Conclusion = Pick<TeamSession, 'commits' | 'commit_lines' | 'deleted_files' | 'tests' | 'work' | 'notes'>;
