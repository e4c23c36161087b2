import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import type { Config, Target } from '@agent-cpr/config';
import { deliver, type Notice } from '@agent-cpr/deliver';
import { EXIT, formatDuration, likelyMeant, MeshError, timerDelay } from '@agent-cpr/protocol';
import { createRedactor } from '@agent-cpr/redact';
import type { Globals } from './globals.ts';
import { raiseExitStatus, report } from './output.ts';
import { columns } from './style.ts';

interface Outcome {
  target: string;
  kind: Target['kind'];
  ok: boolean;
  reason?: string;
  /** Whether the daemon would give up at once, rather than try again. */
  permanent?: boolean;
}

/** One attempt for each target, from this process: it needs no daemon, and only a `peer` needs the mesh. */
export async function sendTestAlert(config: Config, typed: string[], globals: Globals): Promise<void> {
  const targets = chosenTargets(config, typed);
  const notice = testNotice(config.name);
  const redactor = createRedactor(config.secrets);
  const { timeout } = globals;
  const outcomes = await Promise.all(
    targets.map(async ([name, target]): Promise<Outcome> => {
      const signal = timeout ? AbortSignal.timeout(timerDelay(timeout)) : undefined;
      const { failure } = await deliver(target, notice, { signal, login: config });
      if (!failure) return { target: name, kind: target.kind, ok: true };
      const reason = signal?.aborted ? `No answer within ${formatDuration(timeout ?? 0)}.` : failure.reason;
      return {
        target: name,
        kind: target.kind,
        ok: false,
        reason: redactor.text(reason),
        permanent: failure.isPermanent,
      };
    }),
  );
  const ok = outcomes.every((outcome) => outcome.ok);
  if (!ok) raiseExitStatus(EXIT.failed);
  report(globals, { ok, id: notice.id, targets: outcomes }, (style) =>
    columns(
      outcomes.map(({ target, kind, reason }) => [
        style.bold(target),
        style.dim(kind),
        reason === undefined
          ? style.green(kind === 'peer' ? 'stored, and waits for its turn' : 'delivered')
          : `${style.red('failed:')} ${reason}`,
      ]),
    ),
  );
}

function chosenTargets({ targets, alerts, paths }: Config, typed: string[]): [string, Target][] {
  const known = new Map(Object.entries(targets));
  const names = typed.length > 0 ? typed.flatMap((word) => word.split(',')).filter(Boolean) : alerts;
  const choices =
    known.size > 0
      ? `The targets are ${[...known.keys()].join(', ')}.`
      : `Add one under targets in ${paths.configFile}. docs/alerts.md shows each kind.`;
  if (names.length === 0)
    throw new MeshError('config', 'The config sends alerts to no target.', {
      nextStep: known.size > 0 ? `List one under alerts, or name one to test. ${choices}` : choices,
    });
  return [...new Set(names)].map((name) => {
    const target = known.get(name);
    if (target) return [name, target];
    const meant = likelyMeant(name, [...known.keys()]);
    throw new MeshError('usage', `The config has no target named ${JSON.stringify(name)}.`, {
      nextStep: meant ? `Did you mean ${meant}?` : choices,
    });
  });
}

function testNotice(agent: string): Notice {
  const host = hostname();
  return {
    id: `test-${randomUUID()}`,
    title: `Test alert from ${agent}`,
    text: `Someone ran cpr alert-test on ${host}. Nothing is wrong.`,
    severity: 'info',
    at: new Date().toISOString(),
    fields: { agent, host, stage: 'test' },
  };
}
