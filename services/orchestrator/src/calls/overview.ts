import { dayOf } from '@agent-cpr/protocol';
import { SPEND_DAYS, spendOn } from '../rules/spend.ts';
import { DAY_MS } from '../time.ts';
import { pageOf, type Handlers } from './handler.ts';
import { JOBS_PER_PAGE } from './reads.ts';
import { jobSummary } from './views.ts';

const SPENDERS_SHOWN = 50;

export const overviewHandlers: Handlers<'job-changes' | 'spend'> = {
  /** The cursor is the catalog's sequence number, and the place reached among the jobs in the order of their last change. */
  'job-changes'(core, { cursor = '' }) {
    const { mirror, catalog, ledger } = core;
    const [catalogSeq, seqText = '', nameAfter = ''] = cursor.split(' ');
    const isFresh = catalogSeq !== String(mirror.seqOf('catalog'));
    const after = isFresh ? { seq: -1, name: '' } : { seq: Number(seqText), name: nameAfter };
    const order = (a: typeof after, b: typeof after): number =>
      a.seq - b.seq || (a.name < b.name ? -1 : Number(a.name > b.name));
    const changed = [...catalog.jobs.keys()]
      .map((name) => ({ seq: mirror.seqOf('job', name), name }))
      .filter((place) => order(place, after) > 0)
      .sort(order);
    const world = ledger.world();
    const jobs = pageOf(changed.slice(0, JOBS_PER_PAGE).map(({ name }) => jobSummary(core, name, world)));
    const { seq, name } = changed[jobs.length - 1] ?? after;
    return {
      jobs,
      cursor: `${mirror.seqOf('catalog')} ${seq} ${name}`,
      is_fresh: isFresh,
      has_more: jobs.length < changed.length,
    };
  },

  spend(core) {
    const nowMs = Date.now();
    const days = Array.from({ length: SPEND_DAYS }, (_, index) => ({
      day: dayOf(nowMs - (SPEND_DAYS - 1 - index) * DAY_MS),
      usd: 0,
      unknown_runs: 0,
    }));
    const byDay = new Map(days.map((total) => [total.day, total]));
    const jobs = [];
    for (const [job, { value: state }] of core.mirror.all('job')) {
      for (const { day, usd, unknownRuns } of state ? [...(state.pastSpend ?? []), state.spend] : []) {
        const total = byDay.get(day);
        if (total) Object.assign(total, { usd: total.usd + usd, unknown_runs: total.unknown_runs + unknownRuns });
      }
      const usd = state ? spendOn(dayOf(nowMs), state).usd : 0;
      if (usd > 0) jobs.push({ job, usd, limit_usd: core.catalog.jobs.get(job)?.spec.budget?.usd_per_day ?? null });
    }
    const limit_usd = core.config().budget.usd_per_day ?? null;
    return { days, limit_usd, jobs: jobs.sort((a, b) => b.usd - a.usd).slice(0, SPENDERS_SHOWN) };
  },
};
