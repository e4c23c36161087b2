import { haltReason, type Order, type Parcel } from '@agent-cpr/calls';
import type { Core } from '../core.ts';
import { reportDelivery, takeDelivery } from '../rules/deliveries.ts';
import { awaitsResult, endingWords, failedWords, finish } from '../rules/results.ts';
import { runInHand, type Run } from '../rules/state.ts';
import { endedSession } from '../rules/team/sessions.ts';
import { sessionLines } from '../rules/team/wording.ts';
import { claim } from '../rules/work.ts';
import { isoOf, isoOrNull } from '../time.ts';
import type { Handlers } from './handler.ts';

const CONTEXT_CHARS_MAX = 8000;
const FAILURE_OUTPUT_CHARS = 1500;

export const workHandlers: Handlers<'claim' | 'finish' | 'check-in' | 'take-parcel' | 'report-parcel'> = {
  async claim(core, { job, token }, { sender }) {
    const claimed = await core.ledger.update(job, (draft) => {
      const run = claim(draft, sender, token);
      return run && draft.job && { run, spec: draft.job.spec };
    });
    if (!claimed) return { order: null };
    const { run, spec } = claimed;
    const context = await Promise.all((spec.context_from ?? []).map((name) => latestOutput(core, name)));
    return {
      order: {
        job,
        run: run.id,
        number: run.number,
        slot: isoOf(run.slotMs),
        attempt: run.attempts,
        spec,
        context,
        team: run.teamOrder,
      },
    };
  },

  async finish({ ledger, history }, sent, { sender }) {
    const { job, number, token } = sent;
    const isIt = (run: Run): boolean => run.number === number;
    const known = ledger.stateOf(job).runs.find(isIt) ?? (await history.run(job, number));
    if (!known || !awaitsResult(known, sender, token)) return { stored: false };
    const session = known.teamOrder && endedSession(ledger.stateOf(job), known, sent);
    const result = session ? { ...sent, output: `${sessionLines(session).join('\n')}\n` } : sent;
    // First, so that whoever sees the run ended can read its output.
    if (result.output !== '') await history.saveOutput(job, number, result.output);
    const stored = await ledger.update(job, (draft) => {
      const inHand = draft.state.runs.find(isIt);
      // A lost run may have moved to the history by now. It comes back to be corrected.
      const run = inHand ?? (known.outcome === 'lost' ? structuredClone(known) : undefined);
      if (!run || !awaitsResult(run, sender, token)) return false;
      if (!inHand) draft.state.runs.unshift(run);
      finish(draft, run, result);
      return true;
    });
    return { stored };
  },

  'check-in'({ ledger, catalog }, { runs }, { sender }) {
    const halt = ledger.world().halt ?? null;
    const stop = runs.flatMap(({ job, token }) => {
      const run = runInHand(ledger.stateOf(job), sender, token);
      const reason =
        run?.stop ?? (halt ? haltReason(halt) : catalog.jobs.has(job) ? undefined : 'The job was removed.');
      return reason === undefined ? [] : { token, reason };
    });
    return { stop, halt };
  },

  async 'take-parcel'(core, { job, hold_ms }, { sender }) {
    const due = await core.ledger.update(job, (draft) => takeDelivery(draft, sender, hold_ms));
    if (!due) return { parcel: null };
    const { run, delivery } = due;
    const output = delivery.note ?? (run.hasOutput ? await core.history.output(job, run.number) : '');
    const { target, origin, note } = delivery;
    if (output === undefined && run.outcome === 'ok') {
      await core.ledger.update(job, (draft) =>
        reportDelivery(draft, sender, {
          job,
          run: run.id,
          target,
          outcome: 'failed',
          reason: 'Its output is no longer kept.',
        }),
      );
      return { parcel: null };
    }
    const content: Pick<Parcel, 'kind' | 'title' | 'text'> =
      run.outcome === 'ok' || note !== undefined
        ? { kind: 'output', text: output ?? '' }
        : { kind: 'failure', title: `Job ${job} ${endingWords(run)}`, text: failureNotice(job, run, output) };
    const home = sender === run.worker ? core.catalog.jobs.get(job)?.spec.hermes_home : undefined;
    return {
      parcel: {
        id: `${run.id}-${note === undefined ? run.outcome : run.deliveries.indexOf(delivery)}-${target}`,
        job,
        run: run.id,
        slot: isoOf(run.slotMs),
        target,
        origin,
        hermes_home: home,
        ...content,
        severity: delivery.severity,
        at: isoOrNull(delivery.notedMs) ?? undefined,
        parts_accepted: delivery.partsAccepted ?? 0,
      },
    };
  },

  async 'report-parcel'({ ledger }, report, { sender }) {
    await ledger.update(report.job, (draft) => reportDelivery(draft, sender, report));
    return {};
  },
};

async function latestOutput({ ledger, history }: Core, job: string): Promise<Order['context'][number]> {
  const { lastOutput } = ledger.stateOf(job);
  const text = lastOutput && (await history.output(job, lastOutput.number));
  if (text === undefined) return { job, ended_at: null, text: null };
  const cut = text.length > CONTEXT_CHARS_MAX ? `\n[Cut to the first ${CONTEXT_CHARS_MAX} characters.]` : '';
  return { job, ended_at: isoOrNull(lastOutput?.endedMs), text: text.slice(0, CONTEXT_CHARS_MAX) + cut };
}

function failureNotice(job: string, run: Run, output: string = ''): string {
  const printed = output.trim() ? [`It printed:\n${output.trim().slice(-FAILURE_OUTPUT_CHARS)}`] : [];
  return [
    `Job ${job} ${failedWords(run)}. ${run.reason ?? ''}`,
    ...printed,
    `No more alerts follow until it succeeds.\nNext: cpr cron runs ${job}`,
  ].join('\n');
}
