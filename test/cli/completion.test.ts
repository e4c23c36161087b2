import { join } from 'node:path';
import { expect, test } from 'vitest';
import { account } from '../support/processes.ts';
import { needProgram } from '../support/programs.ts';
import { write } from '../support/scratch.ts';

const CASES: [line: string, offered: string][] = [
  ['cpr rest', 'restart-gateway restore restore-session'],
  ['cpr --as logs --json sess', 'sessions'],
  ['cpr restart-gateway rune --con', '--config --confirm'],
  ['cpr status rune --con', '--config'],
  ['cpr completion z', 'zsh'],
  ['cpr help pi', 'ping'],
  ['cpr --nats pi', ''],
];

/** Shell code that prints what the script in $1 offers for the line in $2. */
const DRIVERS = {
  bash: [
    '-c',
    'source "$1"; COMP_WORDS=($2); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _cpr; printf "%s\\n" "${COMPREPLY[@]}"',
    'bash',
  ],
  // zsh completes only in its line editor, so the two functions that need one are replaced.
  zsh: [
    '-fc',
    'compdef() { : }; _describe() { print -l -- ${(M)${${(P)2}%%:*}:#$PREFIX*} }; source $1; words=(${=2}); CURRENT=$#words; PREFIX=$words[-1]; _cpr',
    'zsh',
  ],
  fish: ['-c', 'source $argv[1]; complete -C $argv[2] | cut -f1'],
};

test.for(Object.entries(DRIVERS))('%s completes commands, flags and choices', async ([shell, driver], context) => {
  const program = needProgram(context, shell);
  const { home, cpr, start } = account();
  const script = write(join(home, 'completion'), (await cpr('completion', shell)).stdout);
  for (const [line, offered] of CASES) {
    const { stdout, stderr } = await start([program, ...driver, script, line]).ended;
    expect({ line, stderr, offered: stdout.trim().split('\n').sort().join(' ') }).toEqual({
      line,
      stderr: '',
      offered,
    });
  }
});
