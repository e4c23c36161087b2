import type { Block } from './manual.ts';
import { isShell, linesOf } from './shell.ts';

/** The programs that an example may run. */
const HARMLESS = /^(cpr|agent-cpr|a2a|curl|echo|export|git|rm|cp|mkdir|cat|printf)( |$)/;

/** These also run in a block that is marked `on HOST`. */
const ON_A_HOST =
  /^(cpr (init|invite|join|revoke|install|uninstall|upgrade|adopt)|scp|systemctl --user|journalctl)( |$)/;

/** A block with one of these is only parsed. */
const NOT_RUN: [RegExp, reason: string][] = [
  [/^(sudo|visudo|systemctl|loginctl)( |$)/, 'it needs root'],
  [
    /^(npm|node|tsx|tsc|vitest|eslint|prettier|cd|git clone|bash \.ci\/run|scripts\/\S+)( |$)/,
    'it works on a clone, or installs from one',
  ],
  [/^(hermes|claude|kubectl|ssh|base64|umask)( |$)/, 'it needs an outside program or another host'],
  [/^cpr (up|serve|mcp)( |$)|^cpr .*--(follow|watch)( |$)/, 'it runs until it is stopped'],
];

function whyNotRun(command: string, { mark, place }: Block) {
  if (ON_A_HOST.test(command)) return mark.on ? undefined : 'it sets a host up';
  const [, reason] = NOT_RUN.find(([pattern]) => pattern.test(command)) ?? [];
  if (reason || HARMLESS.test(command)) return reason;
  throw new Error(
    `${place}: "${command}" is no program that test/docs/treatment.ts knows. Correct it, or add it there.`,
  );
}

/** How far a block is checked. One that is run is also parsed. */
export function treatmentOf(block: Block): 'run' | 'parse' | 'load' | 'exempt' {
  const { mark, language, place } = block;
  if (mark.exempt) return 'exempt';
  if (language === 'yaml' || language === 'json') return 'load';
  if (language === 'ts') return mark.notRun ? 'parse' : 'run';
  // Plain text is sample output or a drawing, unless it holds a command.
  if (['', 'text'].includes(language) && !/^(\$|cpr) /m.test(block.text)) return 'exempt';
  if (!isShell(block))
    throw new Error(
      `${place}: nothing checks a block of "${language}". Name its language, or put <!-- example: exempt, REASON --> above it.`,
    );
  if (mark.notRun) return 'parse';
  const commands = linesOf(block).flatMap((line) => line.commands);
  const reasons = commands.flatMap((words) => whyNotRun(words.join(' '), block) ?? []);
  if (reasons.length > 0 && mark.on) throw new Error(`${place} cannot run on ${mark.on}: ${reasons[0]}.`);
  return reasons.length > 0 ? 'parse' : 'run';
}
