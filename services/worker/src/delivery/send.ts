import type { CallInput, Parcel } from '@agent-cpr/calls';
import type { Config, Target } from '@agent-cpr/config';
import { deliver } from '@agent-cpr/deliver';
import { sendThroughHermes } from '@agent-cpr/hermes';
import { hermesOf } from '../homes.ts';
import { basicEnvironment, passable, pick } from '../run/environment.ts';
import { ownUser } from '../run/place.ts';
import type { Worker } from '../worker.ts';
import { saveLocally } from './local.ts';

/** How one attempt to deliver went. */
export type Report = Omit<CallInput<'report-parcel'>, 'job' | 'run' | 'target'>;

/** One attempt at one parcel. */
export async function send({ service, homes }: Worker, parcel: Parcel, signal: AbortSignal): Promise<Report> {
  const { config } = service;
  const { target, origin, text } = parcel;
  if (target === 'local') {
    await saveLocally(config.paths.stateDir, parcel);
    return { outcome: 'delivered' };
  }
  if (target === 'all')
    return { outcome: 'failed', reason: `Worker ${config.name} has no named target, and no Hermes home channel.` };
  const named = Object.hasOwn(config.targets, target) && config.targets[target];
  if (named && !origin) return sendToNamed(named, parcel, config, signal);
  if (target === 'origin' && !origin) return { outcome: 'failed', reason: 'The job has no origin.' };

  const to = origin ? [origin.platform, origin.chat, origin.thread].filter(Boolean).join(':') : target;
  const hermes = hermesOf(config, parcel.hermes_home);
  const env = { ...basicEnvironment(ownUser()), ...pick(await passable(config), config.worker.pass_env) };
  const report = await sendThroughHermes(hermes, { to, text }, { env, signal });
  return { ...report, reason: report.reason && (await homes.read(hermes.home)).redactor.text(report.reason) };
}

async function sendToNamed(target: Target, parcel: Parcel, config: Config, signal: AbortSignal): Promise<Report> {
  const { id, job, run, slot, kind, text } = parcel;
  const { failure, partsAccepted } = await deliver(
    target,
    {
      id,
      title: parcel.title ?? (kind === 'failure' ? `Job ${job} failed` : job),
      text,
      severity: parcel.severity ?? (kind === 'failure' ? 'warning' : 'info'),
      at: parcel.at ?? slot,
      fields: { subject: 'jobs', job, run, slot, worker: config.name },
    },
    { partsAccepted: parcel.parts_accepted, signal, login: config },
  );
  if (!failure) return { outcome: 'delivered' };
  return {
    outcome: failure.isPermanent ? 'failed' : 'retry',
    reason: failure.reason,
    retry_after_ms: failure.retryAfterMs,
    parts_accepted: partsAccepted,
  };
}
