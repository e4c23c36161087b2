import type { Halt, Jobs, RunResult } from '@agent-cpr/calls';
import { scheduleOf } from '@agent-cpr/jobs';
import { trigger } from '../../services/orchestrator/src/rules/pipeline.ts';
import { finish } from '../../services/orchestrator/src/rules/results.ts';
import { tick } from '../../services/orchestrator/src/rules/slots.ts';
import {
  freshState,
  isRunning,
  isSettled,
  type Alert,
  type Draft,
  type JobState,
  type Run,
} from '../../services/orchestrator/src/rules/state.ts';
import { claim, settle } from '../../services/orchestrator/src/rules/work.ts';

export const START_MS = Date.UTC(2030, 0, 1);

/** The rules alone, with a clock that the test moves and no store. */
export function simulation(jobs: Jobs) {
  const mesh = {
    nowMs: START_MS,
    halt: undefined as Halt | undefined,
    hasWorker: true,
    limitUsd: undefined as number | undefined,
  };
  const states = new Map<string, JobState>();
  const archive = new Map<string, Map<number, Run>>(Object.keys(jobs).map((name) => [name, new Map()]));
  const alerts: Alert[] = [];
  const definitionOf = (name: string) => ({
    spec: jobs[name],
    schedule: scheduleOf(jobs[name], START_MS),
    anchorMs: START_MS,
    activeFromMs: START_MS,
    updatedMs: START_MS,
  });
  let tokens = 0;

  function update<T>(name: string, rule: (draft: Draft) => T) {
    const spent = [...states.values()].reduce((sum, { spend }) => sum + spend.usd, 0);
    const world = {
      ...mesh,
      definitionOf,
      stateOf: (job: string) => states.get(job),
      hasWorkerFor: () => mesh.hasWorker,
      courierOf: () => undefined,
      meshBudget: () => (mesh.limitUsd === undefined ? undefined : { usd: spent, limitUsd: mesh.limitUsd }),
    };
    const draft: Draft = {
      name,
      job: definitionOf(name),
      state: structuredClone(states.get(name) ?? freshState()),
      world,
      ticks: [],
      alerts,
    };
    settle(draft);
    const answer = rule(draft);
    settle(draft);
    for (const run of draft.state.runs.filter(isSettled)) archive.get(name)!.set(run.number, run);
    states.set(name, { ...draft.state, runs: draft.state.runs.filter((run) => !isSettled(run)) });
    return answer;
  }

  const visit = (name: string) => update(name, (draft) => [tick(draft), trigger(draft)]);
  /** Moves the clock to this many seconds after the start, and visits every job in the order given. */
  const at = (seconds: number) => {
    mesh.nowMs = START_MS + seconds * 1000;
    Object.keys(jobs).forEach(visit);
  };
  const start = (name: string) => update(name, (draft) => claim(draft, 'rune', `t${tokens++}`));
  const end = (name: string, more: Partial<RunResult> = {}) =>
    update(name, (draft) => {
      const run = draft.state.runs.find(isRunning);
      const result = {
        outcome: 'ok',
        ended_at: new Date(mesh.nowMs + 1).toISOString(),
        cost_usd: 0,
        output: '',
        quiet: true,
        ...more,
      };
      if (run) finish(draft, run, result as RunResult);
    });
  const work = (name: string, more: Partial<RunResult> = {}) => start(name) && end(name, more);
  const runs = (name: string) =>
    [
      ...new Map([
        ...archive.get(name)!,
        ...(states.get(name)?.runs ?? []).map((run) => [run.number, run] as const),
      ]).values(),
    ].sort((a, b) => a.number - b.number);
  const second = (ms: number) => (ms - START_MS) / 1000;
  /** Such as "10 ok", or "20-40 missed". */
  const story = (name: string) =>
    runs(name).map((run) => `${second(run.slotMs)}${run.untilMs ? `-${second(run.untilMs)}` : ''} ${run.outcome}`);
  return { mesh, states, alerts, update, at, start, end, work, runs, story };
}
