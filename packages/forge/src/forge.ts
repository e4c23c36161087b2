// Everywhere here, a repo is named as OWNER/NAME.

export interface Repo {
  fullName: string;
  url: string;
  description: string;
  defaultBranch: string;
  /** False unless the repo itself is marked private. */
  isPrivate: boolean;
  isArchived: boolean;
  isEmpty: boolean;
  isMirror: boolean;
  /** The repo that it is a fork of. */
  parent: string | undefined;
  /** What the token's user may do. */
  canPush: boolean;
  canAdminister: boolean;
}

export interface Issue {
  number: number;
  url: string;
  author: string;
  title: string;
  body: string;
  state: 'open' | 'closed';
}

export interface TreeFile {
  path: string;
  bytes: number;
  /** The same for the same content. */
  blobId: string;
}

export interface CiStatus {
  /** `none`: nothing reports on this ref. */
  state: 'none' | 'pending' | 'success' | 'failure';
  checks: { name: string; state: 'pending' | 'success' | 'failure'; description: string; url: string }[];
}

/** Title, body and message reach the forge as they are: "closes #1" in them closes that issue on merge. */
export interface Change {
  repo: string;
  /** One pull request is open for each branch name. The branch is made anew while none is. */
  branch: string;
  title: string;
  body: string;
  /** The commit's. The default is the title. */
  message?: string;
  /** A function gets the file as it stands on the branch, and must give the same when run on its own result. */
  files: { path: string; content: string | ((current: string | undefined) => string) }[];
  /** Makes the branch in the repo itself, which needs `canPush`. A user's own repo cannot be forked. */
  skipsFork?: boolean;
}

export interface Proposal {
  outcome: 'created' | 'updated' | 'unchanged';
  /** Absent when the default branch has the change already. */
  pull?: { number: number; url: string };
}

/** Each method throws a ForgeError. A list is whole, or the call throws. */
export interface Forge {
  login(): Promise<string>;
  repo(repo: string): Promise<Repo>;
  /** Whether the token's user could merge into the default branch, push to it or lift its protection. */
  canMerge(repo: string): Promise<boolean>;
  /** Open and closed, newest first, without pull requests. */
  issuesBy(repo: string, author: string): Promise<Issue[]>;
  /** Undefined when there is none, or the number is a pull request's. */
  issue(repo: string, number: number): Promise<Issue | undefined>;
  /** After a transient error the issue may exist: list before calling again. */
  createIssue(repo: string, issue: Pick<Issue, 'title' | 'body'>): Promise<Issue>;
  editIssue(repo: string, number: number, edit: Partial<Pick<Issue, 'title' | 'body' | 'state'>>): Promise<Issue>;
  /** Those that the token can see, of a user or an organization. */
  reposOf(owner: string): Promise<Repo[]>;
  branches(repo: string): Promise<string[]>;
  /** Regular files only. */
  tree(repo: string, ref: string): Promise<TreeFile[]>;
  readFile(repo: string, ref: string, path: string): Promise<Buffer | undefined>;
  ciStatus(repo: string, ref: string): Promise<CiStatus>;
  /** From the default branch. A branch that exists is left as it is. */
  addBranch(repo: string, branch: string): Promise<'created' | 'unchanged'>;
  /** Safe to repeat after any error. Commits only what differs, and keeps one pull request into the default branch. */
  proposeChange(change: Change): Promise<Proposal>;
}
