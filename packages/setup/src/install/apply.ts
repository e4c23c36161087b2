import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { SERVER_UNIT, type Config } from '@agent-cpr/config';
import { journalOf, pollUntil } from '@agent-cpr/proc';
import { formatDuration, MeshError, messageOf, nextStepOf } from '@agent-cpr/protocol';
import { createRedactor } from '@agent-cpr/redact';
import { LOG_LINES, readableLogLine } from '../daemon-log.ts';
import { control, DAEMON_UNIT, isTarget, isUp, TARGET_UNIT } from './manager.ts';
import { awaitDaemon, awaitUnit, requireUninterrupted, type Patience, type Proof } from './proof.ts';
import { carryOut, type Step } from './steps.ts';
import { restoreUnit, saveUnit } from './unit-files.ts';

const WORK_WAIT_MS = 30_000;

export interface Applying extends Patience {
  /** How long a service may go on with its work before it is stopped all the same. */
  waitMs?: number;
  say: (line: string) => void;
  /** Undoes what was changed ahead of the units. It runs before they are put back. */
  undoEarlier?: () => Promise<void>;
}

/** Carries out each step and sees its service answer. When one does not, every unit is put back. */
export async function applyOrUndo(
  steps: Step[],
  config: Config,
  applying: Applying,
): Promise<{ proof: Proof; warnings: string[] }> {
  const hasServer = steps.some(({ place, plan }) => place.name === SERVER_UNIT && plan);
  const saved: Step[] = [];
  const undos: (() => Promise<void>)[] = [];
  const warnings: string[] = [];
  const startedMs = Date.now();
  let proof: Proof = { pid: undefined, verified: 'ready' };
  let current: Step | undefined;
  try {
    for (current of steps) {
      const { place, plan, before, copy, isForeign } = current;
      const unfinished = await awaitIdle(current, applying);
      if (unfinished) warnings.push(`The ${current.label} was stopped with ${unfinished} in progress.`);
      if (current.action !== 'unchanged') {
        await saveUnit(place, copy, isUp(before) && !isTarget(place));
        saved.push(current);
      }
      if (plan?.prepare) undos.push(await plan.prepare());
      await carryOut(current);
      if (place.name === DAEMON_UNIT) proof = await awaitDaemon(place, config, isForeign || hasServer, applying);
      else if (plan?.isServing)
        await awaitUnit(place, applying, async (pid) =>
          (await plan.isServing?.(pid)) ? true : new MeshError('failed', 'It runs, but does not serve.'),
        );
    }
    for (const { action, place } of steps) if (action === 'unchanged') await control('enable', place.name);
    // Last, so that undoing never has to stop it, and with it a service that was left alone.
    await control('start', TARGET_UNIT);
  } catch (error) {
    const journal = current ? await journalOf(current.before, LOG_LINES, startedMs) : [];
    await applying.undoEarlier?.().catch(() => undefined);
    const outcome = await rollBack(saved, undos);
    const silent = applying.signal.aborted ? '' : `The new ${current?.label ?? 'unit'} did not answer. `;
    throw new MeshError('failed', `${silent}${messageOf(error)} ${outcome}`, {
      // Its first lines may be the older daemon's, which nothing has redacted.
      log: createRedactor(config.secrets).lines(journal.map(readableLogLine)),
      nextStep: nextStepOf(error) ?? 'Mend the cause, and run `cpr install` again.',
    });
  }
  for (const { copy, isForeign } of saved) if (!isForeign) await rm(copy, { recursive: true });
  return { proof, warnings };
}

/** Waits for a moment at which the unit has nothing in hand. Returns what it still has when the time is up. */
async function awaitIdle({ plan, label }: Step, applying: Applying): Promise<string | undefined> {
  const { waitMs = WORK_WAIT_MS, say, signal } = applying;
  const work = await plan?.workInHand?.();
  if (!work || waitMs === 0) return work;
  say(
    `Waiting up to ${formatDuration(waitMs)} for the ${label}, which has ${work} in progress. --wait sets that time.`,
  );
  await pollUntil(async () => signal.aborted || !(await plan?.workInHand?.()), waitMs, 100);
  requireUninterrupted(signal);
  return plan?.workInHand?.();
}

/** Puts back each unit, whether or not another could be, and says how that went. */
async function rollBack(saved: Step[], undos: (() => Promise<void>)[]): Promise<string> {
  const sentences: string[] = [];
  for (const { place, copy, before } of saved)
    try {
      const isRunning = await restoreUnit(place, copy);
      if (before.loadState !== 'not-found')
        sentences.push(`The ${place.name} from before is back${isRunning ? ' and was started' : ''}.`);
    } catch (error) {
      sentences.push(
        existsSync(copy)
          ? `Undoing ${place.name} failed too: ${messageOf(error)} The unit from before is in ${copy}.`
          : `The ${place.name} from before is back, but does not start.`,
      );
    }
  await Promise.allSettled(undos.map((undo) => undo()));
  return sentences.join(' ') || 'Nothing was installed.';
}
