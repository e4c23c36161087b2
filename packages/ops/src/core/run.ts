import type { Ack, GateResult, OpsFinding } from '@agent-cpr/calls';
import { makePrivateFolder } from '@agent-cpr/files';
import { pollUntil, tryLock, type Lock } from '@agent-cpr/proc';
import { explain, formatDuration, MeshError, messageOf } from '@agent-cpr/protocol';
import { createRedactor, secretsInEnvironment } from '@agent-cpr/redact';
import { openContext, type RunOptions } from './context.ts';
import { acksInForce, inOrder, settleFindings, toFindings, type SourceRun } from './findings.ts';
import type { OpsMemory } from './memory.ts';
import { publishReport } from './publish.ts';
import { renderReport } from './render-report.ts';
import { tokensRead } from './settings.ts';
import type { Collected, OpsAgent, OpsContext, Report, Source } from './types.ts';

const SOURCE_TIMEOUT_MS = 120_000;
const LOCK_WAIT_MS = 60_000;

export interface ReportOutcome {
  name: string;
  /** Absent for one that is not published, or has no source that is set up. */
  body?: string;
  published?: GateResult;
  /** Why it could not be published. */
  error?: string;
  open: number;
}

export interface OpsRun {
  agent: string;
  /** False when a report could not be published, or every source failed. */
  ok: boolean;
  findings: OpsFinding[];
  acknowledged: (OpsFinding & { ack: Ack })[];
  fixed: OpsFinding[];
  reports: ReportOutcome[];
  sources: { name: string; state: SourceState }[];
  done: string[];
  warnings: string[];
}

type SourceState = 'ok' | 'partial' | 'failed' | 'not_set_up';
type Looked = { name: string; state: SourceState } & Pick<OpsRun, 'findings' | 'fixed' | 'done'>;
type Parts = { agent: OpsAgent; context: OpsContext; memory: OpsMemory };

export async function runOpsAgent(agent: OpsAgent, options: RunOptions): Promise<OpsRun> {
  const { context, memory, close } = openContext(agent.name, options);
  const lock = options.isDryRun ? undefined : await lockState(agent, context);
  try {
    const acks = acksInForce(await memory.acks(), context.nowMs);
    const parts = await Promise.all(agent.reports.map((report) => runReport({ agent, context, memory }, report, acks)));
    const looked = parts.flatMap(({ looked }) => looked);
    const tried = looked.filter(({ state }) => state !== 'not_set_up');
    const isBlind = tried.length > 0 && tried.every(({ state }) => state === 'failed');
    return {
      agent: agent.name,
      ok: !isBlind && parts.every(({ outcome }) => outcome.error === undefined),
      findings: inOrder(parts.flatMap(({ open }) => open)),
      acknowledged: parts.flatMap(({ acknowledged }) => acknowledged),
      fixed: looked.flatMap(({ fixed }) => fixed),
      reports: parts.map(({ outcome }) => outcome),
      sources: looked.map(({ name, state }) => ({ name, state })),
      done: looked.flatMap(({ done }) => done),
      warnings: [...memory.warnings],
    };
  } finally {
    await Promise.all([close(), lock?.release()]);
  }
}

async function lockState({ name }: OpsAgent, { stateFolder }: OpsContext): Promise<Lock> {
  await makePrivateFolder(stateFolder).catch((error: unknown) => {
    throw new MeshError('config', `Cannot make ${stateFolder}: ${messageOf(error)}.`, {
      nextStep: 'Set state_folder in ops.yaml to a folder that this user can write to.',
    });
  });
  const lock = await pollUntil(() => tryLock(stateFolder), LOCK_WAIT_MS, 500);
  if (lock) return lock;
  throw new MeshError('busy', `Another run of ${name} is still going.`, { nextStep: 'Wait for it, or use --dry-run.' });
}

async function runReport(
  parts: Parts,
  { name, title, sources }: Report,
  acks: ReadonlyMap<string, Ack>,
): Promise<{ looked: Looked[]; open: OpsFinding[]; outcome: ReportOutcome } & Pick<OpsRun, 'acknowledged'>> {
  const { context } = parts;
  const looked = await Promise.all(sources(context.settings).map((source) => look(parts, source)));
  const all = inOrder(looked.flatMap(({ findings }) => findings));
  const open = all.filter(({ id }) => !acks.has(id));
  const acknowledged = all.flatMap((finding) => {
    const ack = acks.get(finding.id);
    return ack ? { ...finding, ack } : [];
  });
  const namesOf = (...states: SourceState[]): string[] =>
    looked.flatMap((one) => (states.includes(one.state) ? one.name : []));
  const outcome: ReportOutcome = { name, open: open.length };
  if (title !== undefined && namesOf('not_set_up').length < looked.length) {
    const fixed = inOrder(looked.flatMap((one) => one.fixed));
    const body = renderReport({
      title,
      open,
      acknowledged,
      fixed,
      checked: namesOf('ok'),
      failed: namesOf('failed', 'partial'),
      notSetUp: namesOf('not_set_up'),
    });
    outcome.body = body;
    if (!context.isDryRun)
      await publishReport(context, { name, title, body, is_clean: open.length === 0 }).then(
        (published) => (outcome.published = published),
        (error: unknown) => (outcome.error = explain(error)),
      );
  }
  return { looked, open, acknowledged, outcome };
}

async function look({ agent, context, memory }: Parts, source: Source): Promise<Looked> {
  const { name } = source;
  const isSetUp = source.isConfigured?.(context) ?? true;
  const [before, outcome] = await Promise.all([
    memory.latest(name),
    isSetUp ? collect(context, source) : { found: [] },
  ]);
  const at = new Date(context.nowMs).toISOString();
  const { text: redact } = createRedactor([
    ...context.config.secrets,
    ...secretsInEnvironment(process.env),
    ...tokensRead,
  ]);
  const run: SourceRun = { source: name, earlier: before?.findings ?? [], today: at.slice(0, 10), redact };
  const findings = settleFindings(outcome, run);
  const { fixed = [], done = [] }: Partial<Collected> = typeof outcome === 'string' ? {} : outcome;
  const state = isSetUp ? stateOf(outcome) : 'not_set_up';
  if (isSetUp || run.earlier.length > 0) {
    const is_whole = state !== 'failed' && state !== 'partial';
    await memory.save({ source: name, agent: agent.name, at, is_whole, total: findings.length, findings });
  }
  return { name, state, findings, fixed: toFindings(fixed, run), done: done.map(redact) };
}

function stateOf(outcome: Collected | string): SourceState {
  if (typeof outcome === 'string') return 'failed';
  return outcome.failures?.length ? 'partial' : 'ok';
}

/** What the source found, or why it could not look. One that ignores its signal is left behind. */
async function collect(context: OpsContext, source: Source): Promise<Collected | string> {
  const { timeoutMs = SOURCE_TIMEOUT_MS } = source;
  const stop = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<string>((resolve) => {
    timer = setTimeout(resolve, timeoutMs, `It gave no answer within ${formatDuration(timeoutMs)}.`);
  });
  try {
    return await Promise.race([source.collect({ ...context, signal: stop.signal }), late]);
  } catch (error) {
    return explain(error);
  } finally {
    clearTimeout(timer);
    stop.abort();
  }
}
