import { isOutage, refuseInsideRun } from '@agent-cpr/client';
import { EXIT, MeshError } from '@agent-cpr/protocol';
import type { Command } from 'commander';
import { configOf, globalsOf } from '../globals.ts';
import { nextStepLines, raiseExitStatus, report } from '../output.ts';
import { oneLine, roomOn } from '../style.ts';
import { haltHost, isHostHalted, resumeHost } from './local-halt.ts';
import { openSession } from './session.ts';

const REASON_CHARS_MAX = 200;

export async function halt(command: Command): Promise<void> {
  const { local, reason: given } = command.opts<{ local?: boolean; reason?: string }>();
  // In an emergency, a long reason must not be what stands in the way.
  const reason = given?.slice(0, REASON_CHARS_MAX);
  if (local) return haltLocally(command, reason);
  // Anyone may pull the brake, a run too.
  const { cron, globals, options } = await openSession(command, 'reads');
  const result = await cron.halt({ ...options, reason }).catch(suggestLocal);
  const { confirmed, unconfirmed } = result;
  const ok = unconfirmed.length === 0;
  if (!ok) raiseExitStatus(EXIT.failed);
  const nextStep = ok ? 'To go on: `cpr resume`' : 'On each of those hosts: `cpr halt --local`';
  report(globals, { ok, ...result }, (style) => [
    'The mesh is halted: no run or peer turn starts until it is resumed.',
    ...(confirmed.length > 0 ? [`${style.green('Confirmed, with nothing running:')} ${confirmed.join(', ')}`] : []),
    ...(ok ? [] : [`${style.red('Not confirmed, so runs may go on there:')} ${unconfirmed.join(', ')}`]),
    ...nextStepLines(nextStep, globals, style, roomOn(process.stdout)),
  ]);
}

export async function unhalt(command: Command): Promise<void> {
  refuseInsideRun();
  const { name, paths } = await configOf(command);
  if (command.opts<{ local?: boolean }>().local) {
    const wasHalted = await resumeHost(paths.stateDir);
    report(globalsOf(command), { ok: true, local: true, was_halted: wasHalted }, () => [
      wasHalted ? `Ended ${name}'s own halt.` : `${name} had no halt of its own.`,
    ]);
    return;
  }
  const { cron, globals, options } = await openSession(command, 'changes');
  const result = await cron.unhalt(options);
  const isHaltedHere = await isHostHalted(paths.stateDir);
  report(globals, { ok: true, ...result, halted_here: isHaltedHere }, (style) => [
    result.was_halted ? 'The mesh is resumed.' : 'The mesh was not halted.',
    ...(isHaltedHere
      ? [style.yellow(`${name} still has a halt of its own.`), ...nextStepLines('cpr resume --local', globals, style)]
      : []),
  ]);
}

async function haltLocally(command: Command, reason: string | undefined): Promise<void> {
  const globals = globalsOf(command);
  const { name, paths } = await configOf(command);
  const { ok, message } = await haltHost(paths.stateDir, reason, globals.timeout);
  if (!ok) raiseExitStatus(EXIT.failed);
  const result = { ok, local: true, confirmed: ok ? [name] : [], unconfirmed: ok ? [] : [name], message };
  report(globals, result, (style) => [
    `${name} is halted: no run starts here until it is resumed.`,
    (ok ? style.green : style.red)(oneLine(message)),
    ...nextStepLines('To go on: `cpr resume --local`', globals, style),
  ]);
}

function suggestLocal(error: unknown): never {
  if (!isOutage(error)) throw error;
  throw new MeshError(error.code, `${error.message} No halt is confirmed.`, {
    nextStep: 'On each host, `cpr halt --local` needs no server.',
    cause: error,
  });
}
