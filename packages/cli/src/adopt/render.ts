import type { Move } from '@agent-cpr/setup';
import type { Globals } from '../globals.ts';
import { asTyped } from '../invocation.ts';
import { nextStepLines } from '../output.ts';
import { clean, indent, labelled, roomOn, type Style } from '../style.ts';

export type Mode = 'plan' | 'confirm' | 'undo';

export function adoptionLines(mode: Mode, moves: Move[], doctor: string[], globals: Globals, style: Style): string[] {
  return [
    ...moves.flatMap((move) => [...moveLines(mode === 'undo' ? { ...move, actions: [] } : move, globals, style), '']),
    ...(doctor.length > 0 ? [style.bold('cpr doctor'), ...doctor, ''] : []),
    asTyped(conclusion(mode, moves), globals),
  ];
}

function moveLines(move: Move, globals: Globals, style: Style): string[] {
  const { kind, subject, state, actions, warnings, notes, obstacle } = move;
  const paints = {
    planned: style.cyan,
    stays: style.yellow,
    moved: style.green,
    unfinished: style.red,
    undone: style.green,
  };
  const room = roomOn(process.stdout, 2);
  const each = (label: string, texts: string[]): string[] =>
    texts.flatMap((text) => labelled(label, asTyped(clean(text), globals), room));
  return [
    `${style.bold(kind)} ${clean(subject)}: ${paints[state](state)}`,
    ...indent([
      ...each(style.red('blocked: '), obstacle ? [obstacle.reason] : []),
      ...nextStepLines(obstacle?.next_step, globals, style, room),
      ...(obstacle && actions.length > 0 ? ['The move is to:'] : []),
      ...each('- ', state === 'undone' ? [] : actions),
      ...each(style.yellow('warning: '), warnings),
      ...each('', notes),
    ]),
  ];
}

function conclusion(mode: Mode, moves: Move[]): string {
  const has = (state: Move['state']): boolean => moves.some((move) => move.state === state);
  if (has('unfinished') && mode === 'undo')
    return 'Not everything is back yet. `cpr adopt --undo` goes on from here, and `cpr adopt` shows what is left.';
  if (has('unfinished'))
    return 'The move is unfinished. `cpr adopt --confirm` finishes it, and `cpr adopt --undo` puts everything back.';
  if (mode === 'undo')
    return moves.length > 0 ? 'Everything is back.' : 'Nothing has been moved in, so there is nothing to undo.';
  if (has('planned'))
    return 'Nothing was changed. `cpr adopt --confirm` does this, and `cpr adopt --undo` takes it back.';
  const rest = has('stays') ? ' The rest stays as it is.' : '';
  if (has('moved')) return `Moved in.${rest} \`cpr adopt --undo\` puts everything back.`;
  return moves.length > 0
    ? 'Nothing can move yet, and nothing was changed.'
    : 'This account has no older daemon, Hermes job, hardening rotation or hermes-a2a plugin to move. To start afresh, run `cpr init`.';
}
