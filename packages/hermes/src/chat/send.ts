import { run, type Environment, type RunResult } from '@agent-cpr/proc';
import { formatDuration, isRecord, parseJson } from '@agent-cpr/protocol';
import { hermesEnvironment, profileArguments } from '../gateway/cli.ts';

const SEND_WAIT_MS = 120_000;
const NO_SEND = /invalid choice: '?send/;
const LASTING =
  /unknown|not configured|no home channel|could not resolve|not found|no such|unauthori[sz]ed|forbidden|not installed|invalid|rejected by the server/i;
const PASSING = /timed? ?out|too many requests|flood|retry|connect|temporar|name or service/i;

export interface SendReport {
  outcome: 'delivered' | 'retry' | 'failed';
  reason?: string;
}

/** Hermes attaches the local file that follows MEDIA:, and a job's output or a peer's text is not to be trusted with that. */
export function withoutMediaTags(text: string): string {
  // Hermes takes its other directives out first, which could join the halves of a tag.
  return text.replace(/\[\[(?=audio_as_voice|as_document)/gi, '[ [').replace(/(med[iıİ]a):/gi, '$1 :');
}

export async function sendThroughHermes(
  { home, bin }: { home: string; bin: string | undefined },
  message: { to: string; text: string },
  options: { env: Environment; signal: AbortSignal },
): Promise<SendReport> {
  if (bin === undefined)
    return {
      outcome: 'failed',
      reason: `${message.to} is not a target in this worker's config, and there is no hermes program to send it through.`,
    };
  const result = await run(bin, [...profileArguments(home), 'send', `--to=${message.to}`, '--json', '--file', '-'], {
    env: hermesEnvironment(home, options.env),
    input: withoutMediaTags(message.text),
    timeoutMs: SEND_WAIT_MS,
    signal: options.signal,
  });
  return judgeSend(result);
}

export async function hasSendCommand({
  home,
  bin,
  env,
}: {
  home: string;
  bin: string | undefined;
  env: Environment;
}): Promise<boolean> {
  if (bin === undefined) return false;
  const options = { env: hermesEnvironment(home, env), timeoutMs: SEND_WAIT_MS };
  return !NO_SEND.test((await run(bin, [...profileArguments(home), 'send', '--help'], options)).stderr);
}

export function judgeSend({ exitCode, timedOut, stdout, stderr }: Omit<RunResult, 'ok'>): SendReport {
  if (timedOut) return { outcome: 'retry', reason: `hermes send did not end within ${formatDuration(SEND_WAIT_MS)}.` };
  const parsed = parseJson(stdout.slice(Math.max(0, stdout.search(/^\{/m))));
  const answer = isRecord(parsed) ? parsed : {};
  const words = (value: unknown): string => (typeof value === 'string' ? value : '');
  if (answer.skipped === true)
    return { outcome: 'failed', reason: `Hermes skipped it, and sent nothing. ${words(answer.reason)}`.trim() };
  if (exitCode === 0 && answer.success === true) return { outcome: 'delivered' };
  if (exitCode === 2 && NO_SEND.test(stderr))
    return { outcome: 'failed', reason: 'This Hermes has no `hermes send`. Upgrade it, or deliver to a named target.' };
  const said = words(answer.error) || (stderr.trim().split('\n').at(-1) ?? '') || 'it did not say that it had sent it';
  const isLasting = exitCode === 2 || (LASTING.test(said) && !PASSING.test(said));
  return { outcome: isLasting ? 'failed' : 'retry', reason: `hermes send: ${said}` };
}
