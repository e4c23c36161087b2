import type { TestOutcome, Workspace } from './types.ts';

export interface PushFacts {
  push: Workspace['push'];
  hasRemote: boolean;
  /** The tests before any of the unpushed commits. */
  before: TestOutcome;
  /** The tests on the final commit. */
  after: TestOutcome;
}

export interface PushDecision {
  action: 'push-branch' | 'push-upstream' | 'keep';
  isVerified: boolean;
  brokeTests: boolean;
}

/** What becomes of work that has passed the secret scan. */
export function decidePush({ push, hasRemote, before, after }: PushFacts): PushDecision {
  const isVerified = before === 'passed' && after === 'passed';
  const brokeTests = before === 'passed' && !isVerified;
  if (brokeTests || push === 'none' || !hasRemote) return { action: 'keep', isVerified, brokeTests };
  return { action: push === 'upstream' && isVerified ? 'push-upstream' : 'push-branch', isVerified, brokeTests };
}
