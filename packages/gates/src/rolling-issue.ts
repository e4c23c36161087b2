import type { GateRequest, GateResult } from '@agent-cpr/calls';
import { ForgeError, isSameName, type Forge, type Issue } from '@agent-cpr/forge';
import { MeshError } from '@agent-cpr/protocol';
import { inert, inertLine } from './inert.ts';

type Report = Extract<GateRequest, { op: 'report' }>;
type Wanted = Pick<Issue, 'title' | 'body' | 'state'>;

const markerOf = (name: string): string => `<!-- ops-report:${name} -->`;
/** An edit in a browser brings CRLF, and a forge may trim. */
const comparable = (body: string): string => body.replaceAll('\r\n', '\n').trim();

function decideIssue(issue: Wanted | undefined, wanted: Wanted): GateResult['outcome'] {
  if (!issue) return wanted.state === 'open' ? 'created' : 'unchanged';
  if (issue.state !== wanted.state) return wanted.state === 'open' ? 'reopened' : 'closed';
  return issue.title === wanted.title && comparable(issue.body) === comparable(wanted.body) ? 'unchanged' : 'updated';
}

/** Anyone can copy a marker, so the author counts too. The oldest wins, so that the choice never changes. */
async function findOwn(forge: Forge, repo: string, name: string): Promise<Issue | undefined> {
  const login = await forge.login();
  return (await forge.issuesBy(repo, login))
    .filter(({ author, body }) => isSameName(author, login) && body.startsWith(markerOf(name)))
    .sort((one, other) => one.number - other.number)[0];
}

async function findAdopted(forge: Forge, repo: string, number: number): Promise<Issue> {
  const issue = await forge.issue(repo, number);
  if (issue) return issue;
  throw new MeshError('not_found', `${repo} has no issue ${number} to adopt.`, {
    nextStep: "Correct adopt in the gate's settings.",
  });
}

/** It looks before it writes, so a repeat after a lost reply finds the issue that was made. */
export async function keepIssue(forge: Forge, repo: string, report: Report, adopted?: number): Promise<GateResult> {
  const text = { title: inertLine(report.title), body: `${markerOf(report.name)}\n\n${inert(report.body)}` };
  const wanted: Wanted = { ...text, state: report.is_clean ? 'closed' : 'open' };
  let issue = await (adopted === undefined ? findOwn(forge, repo, report.name) : findAdopted(forge, repo, adopted));
  const outcome = decideIssue(issue, wanted);
  if (outcome === 'created') issue = await forge.createIssue(repo, text);
  else if (issue && outcome !== 'unchanged')
    await forge.editIssue(repo, issue.number, wanted).catch((error: unknown) => {
      if (adopted === undefined || !(error instanceof ForgeError) || error.status !== 403) throw error;
      throw new MeshError('forbidden', `The gate's user may not edit issue ${adopted}, which it is to adopt.`, {
        nextStep: 'Let it write issues, and protect the default branch from it: see docs/gates.md.',
      });
    });
  return { outcome, where: issue?.url, number: issue?.number };
}
