import { isBranchName, isRepoName } from '@agent-cpr/forge';
import { fitsAny } from '@agent-cpr/protocol';
import type { GateKind, GateSettings } from '../settings.ts';
import { targetOf, type Write } from '../write.ts';
import { refusal } from './refusal.ts';

const KIND_OF: Record<Write['op'], GateKind> = { report: 'issues', post: 'posts', branch: 'branches' };
/** It also names a branch, so it has no two dots in a row. */
const POST_FILE = /^[A-Za-z\d][\w-]*(\.[\w-]+)*\.md$/i;

export function checkSender({ name, file, kind, senders, repos }: GateSettings, sender: string, request: Write): void {
  const forbid = (why: string, nextStep: string): never => {
    throw refusal(`${why}.`, nextStep, 'forbidden');
  };
  if (KIND_OF[request.op] !== kind)
    forbid(`the gate ${name} writes only ${kind}`, `Send it to a gate of kind ${KIND_OF[request.op]}.`);
  if (request.op === 'post' && !POST_FILE.test(request.path))
    throw refusal('that is not the name of a post.', 'Use letters, digits, - and _, with no folder, and end in .md.');
  if (request.op === 'branch' && !(isBranchName(request.branch) && isRepoName(request.repo)))
    throw refusal(
      'that is not the name of a branch in a repo.',
      'Give the repo as OWNER/NAME, and a plain branch name.',
    );
  const allowed = Object.hasOwn(senders, sender) ? (senders[sender] ?? []) : [];
  if (!fitsAny(targetOf(request), allowed))
    forbid(`${sender} may not publish ${targetOf(request)}`, `To allow it, list it under senders in ${file}.`);
  const lowerRepos = repos.map((repo) => repo.toLowerCase());
  if (request.op === 'branch' && !fitsAny(request.repo.toLowerCase(), lowerRepos))
    forbid(`the gate ${name} adds no branch to ${request.repo}`, `To allow it, list it under repos in ${file}.`);
}
