import { join } from 'node:path';
import { ForgeError, type Change, type Forge, type Issue } from '@agent-cpr/forge';
import { forgeOutlet, Gate, parseGateSettings } from '@agent-cpr/gates';
import { scratch, write } from '../support/scratch.ts';

export const HELD = '9f2c41d7e0b85a36c1f49d02e7b6a8530c4d1e9f';
export const outage = () => new ForgeError('no_host', 'Cannot reach the forge.', { isTransient: true });

export const report = (body = 'One disk is full.', more = {}) =>
  ({ op: 'report', name: 'digest', title: 'Digest', body, is_clean: false, ...more }) as const;
export const post = (content = '# Hello\n\nText.\n', more = {}) =>
  ({ op: 'post', path: 'hello.md', title: 'Hello', content, ...more }) as const;

/** A stand-in for gitleaks. The script has its input in $text, and its report's path in $report. */
export const gitleaks = (script: string) =>
  write(join(scratch(), 'gitleaks'), `#!/bin/sh\nfor report; do :; done\ntext=$(cat texts/*)\n${script}\n`, 0o755);

/** A gate before a forge in memory. `open` gives another on the same folder, as a second process would be. */
export function rig(more: object = {}) {
  const state = {
    issues: [] as Issue[],
    changes: [] as Change[],
    branches: [] as string[],
    calls: 0,
    writes: 0,
    failure: undefined as Error | undefined,
    losesReply: false,
    canMerge: false,
    isPrivate: true,
  };
  const methods = {
    login: () => 'bot',
    repo: () => ({ isPrivate: state.isPrivate }),
    reposOf: () => [{ fullName: 'me/app' }],
    canMerge: () => state.canMerge,
    issuesBy: () => structuredClone(state.issues),
    issue: (_: string, number: number) => structuredClone(state.issues[number - 1]),
    createIssue(_: string, text: Issue) {
      state.writes++;
      state.issues.push({ ...text, number: state.issues.length + 1, url: 'url', author: 'bot', state: 'open' });
      if (state.losesReply) throw outage();
      return state.issues.at(-1);
    },
    editIssue: (_: string, number: number, edit: object) =>
      ++state.writes && Object.assign(state.issues[number - 1], edit),
    addBranch: (repo: string, branch: string) => state.branches.push(`${repo}:${branch}`) && 'created',
    proposeChange: (change: Change) => ({
      outcome: 'created',
      pull: { number: state.changes.push(change), url: 'url' },
    }),
  };
  const slowly =
    (method: (...args: never[]) => unknown) =>
    async (...args: never[]) => {
      state.calls++;
      await new Promise(setImmediate);
      if (state.failure) throw state.failure;
      return method(...args);
    };
  const forge = Object.fromEntries(Object.entries(methods).map(([name, method]) => [name, slowly(method)]));
  const folder = scratch();
  const source = JSON.stringify({
    kind: 'issues',
    forge: { url: 'http://127.0.0.1', token_file: 'token', repo: 'me/ops' },
    senders: { ops: ['digest', '*.md', 'k3s'] },
    gitleaks: gitleaks('echo [] > "$report"'),
    ...more,
  });
  const settings = parseGateSettings('g', join(folder, 'g.yaml'), source, folder);
  const open = () => new Gate(settings, forgeOutlet(forge as unknown as Forge, settings), [HELD]);
  return { state, open, gate: open() };
}
