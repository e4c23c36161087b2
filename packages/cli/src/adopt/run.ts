import { refuseInsideRun } from '@agent-cpr/client';
import { EXIT, MeshError } from '@agent-cpr/protocol';
import { adopt, doctor, planAdoption, undoAdoption, type AdoptOptions } from '@agent-cpr/setup';
import { diagnosisLines } from '../diagnosis.ts';
import type { Globals } from '../globals.ts';
import { cprCommand } from '../invocation.ts';
import { print, raiseExitStatus, report } from '../output.ts';
import { adoptionLines, type Mode } from './render.ts';

export interface AdoptFlags {
  confirm?: boolean;
  undo?: boolean;
  force?: boolean;
  name?: string;
}

const STEPS = { plan: planAdoption, confirm: adopt, undo: undoAdoption };

export async function runAdopt(globals: Globals, { confirm, undo, force, name }: AdoptFlags): Promise<void> {
  if (force && !undo)
    throw new MeshError('usage', '--force goes only with --undo.', { nextStep: 'cpr adopt --confirm' });
  const mode: Mode = undo ? 'undo' : confirm ? 'confirm' : 'plan';
  if (mode !== 'plan') refuseInsideRun();
  const { config, nats, as, timeout: timeoutMs } = globals;
  const options: AdoptOptions = {
    flags: { config, nats, as, name },
    timeoutMs,
    isForced: force,
    say: (line) => print([line], process.stderr),
  };
  const moves = await STEPS[mode](options);
  const hasMoved = moves.some(({ state }) => state === 'moved');
  const isStuck = !hasMoved && moves.some(({ obstacle }) => obstacle);
  const ok = mode === 'plan' || (!isStuck && moves.every(({ state }) => state !== 'unfinished'));
  if (!ok) raiseExitStatus(EXIT.failed);
  const diagnosis =
    mode === 'confirm' && hasMoved ? await doctor({ config, nats, as, timeoutMs, program: cprCommand() }) : null;
  report(globals, { ok, mode, moves, doctor: diagnosis }, (style) =>
    adoptionLines(mode, moves, diagnosis ? diagnosisLines(diagnosis, style) : [], globals, style),
  );
}
