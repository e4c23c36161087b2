import { setImmediate } from 'node:timers/promises';
import { secretJudge } from './secrets.ts';
import { git, type Actor } from './shell.ts';

const LINES_PER_TURN = 2000;
// --text, so that no attribute hides a file; --cc, for what a merge adds of its own.
const PATCH = [
  '-p',
  '--cc',
  '--root',
  '--text',
  '-M',
  '-U0',
  '--no-ext-diff',
  '--no-textconv',
  '--src-prefix=a/',
  '--dst-prefix=b/',
];

export interface AddedText {
  commit: string;
  place: string;
  text: string;
}

/** The lines and file names that the commits of `git log -p --format='commit %H'` add. */
export function* addedText(log: string): Generator<AddedText> {
  let [commit, file, number, parents] = ['', '', 0, 0];
  for (const line of log.split('\n')) {
    const hunk = /^(@@+) [^+]*\+(\d+)/.exec(line);
    if (line.startsWith('commit ')) [commit, parents] = [line.slice('commit '.length), 0];
    else if (line.startsWith('diff ')) parents = 0;
    else if (hunk) [parents, number] = [(hunk[1]?.length ?? 2) - 1, Number(hunk[2])];
    if (hunk) continue;
    if (parents === 0) {
      if (line.startsWith('+++ ')) file = line.replace(/^\+\+\+ "?b\/|"?\t?$/g, '');
      if (/^(diff|rename to) /.test(line)) yield { commit, place: 'the name of a file', text: line };
      continue;
    }
    const marks = line.slice(0, parents);
    if (marks === '+'.repeat(parents)) yield { commit, place: `${file}, line ${number}`, text: line.slice(parents) };
    if (/^[+ ]+$/.test(marks)) number++;
  }
}

function* messageText(log: string): Generator<AddedText> {
  for (const entry of log.split('\0')) {
    const [commit = '', ...lines] = entry.split('\n');
    for (const text of lines) yield { commit, place: 'the message', text };
  }
}

/** The first secret in the commits that no remote has yet, oldest first. It says where, never what. */
export async function findSecret(mirror: Actor, tip: string): Promise<Omit<AddedText, 'text'> | undefined> {
  const log = (...options: string[]): Promise<string> =>
    git(mirror, 'log', '--reverse', ...options, tip, '--not', '--remotes', '--');
  const holdsSecret = secretJudge(mirror.context.secrets ?? []);
  const sources = [
    addedText(await log(...PATCH, '--format=commit %H')),
    messageText(await log('-z', '--format=%H%n%an %ae%n%cn %ce%n%B')),
  ];
  let count = 0;
  for (const source of sources)
    for (const { text, ...where } of source) {
      if (holdsSecret(text)) return where;
      if (++count % LINES_PER_TURN === 0) await setImmediate();
    }
  return undefined;
}
