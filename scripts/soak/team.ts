import { join } from 'node:path';
import type { Job } from '@agent-cpr/calls';
import type { Lab } from '../bench/lab.ts';

const BUILDER = `set -e
date +%s%N >fix.txt; git add -A; git commit -qm 'Fix a bug'
a2a send all "COMMIT: $(git rev-parse --short HEAD) Fix a bug" --from builder`;
const REVIEWER = 'a2a recv --as reviewer --wait 30';

/** A team of two commands, which makes and pushes one commit in each session, and the repository that it works on. */
export async function teamOf(lab: Lab): Promise<NonNullable<Job['team']>> {
  const [projects, remote] = [join(lab.folder, 'projects'), join(lab.folder, 'remote.git')];
  const git = (...args: string[]): Promise<string> =>
    lab.run(['git', '-C', join(projects, 'shop'), '-c', 'user.name=Owner', '-c', 'user.email=o@example.org', ...args]);
  lab.write('projects/shop/fix.txt', 'none yet\n');
  await git('init', '--bare', '--initial-branch=main', remote);
  await git('init', '--initial-branch=main');
  await git('add', '.');
  await git('commit', '--message=Begin');
  await git('remote', 'add', 'origin', remote);
  await git('push', '--set-upstream', 'origin', 'main');
  return {
    ...{ projects, target_commits: 1, overrides: { shop: { test: 'test -s fix.txt' } } },
    members: { builder: { agent: { command: BUILDER } }, reviewer: { agent: { command: REVIEWER } } },
  };
}
