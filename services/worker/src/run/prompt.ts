import { checkAgent, runPrompt, traitsOf, type PromptRequest } from '@agent-cpr/agents';
import { timeoutMsOf } from '@agent-cpr/calls';
import { formatDuration } from '@agent-cpr/protocol';
import { hermesFor } from '../homes.ts';
import type { Run } from './attempt.ts';
import { notStarted, stopped, type Ending } from './ending.ts';
import { passable, pick } from './environment.ts';
import { Capture } from './output.ts';
import { runScript } from './script.ts';
import { composePrompt, declinesToWake, isSilent, type Prelude } from './wording.ts';

const AGENT_TIME_MIN_MS = 1000;
/** Hermes takes its prompt as one argument, and Linux allows 128 KiB for that. */
const PRELUDE_BYTES_MAX = 64 * 1024;

export async function runWithPrompt(run: Run): Promise<Ending> {
  const { claim, order } = run;
  const request = await requestOf(run);
  let prelude: Prelude | undefined;
  if (order.spec.script !== undefined) {
    // First, since a prelude may use up what it reports, as by marking mail read.
    const problem = await checkAgent(request);
    if (problem !== undefined) return notStarted(problem);
    const ended = await runPrelude(run);
    if ('outcome' in ended) return ended;
    prelude = ended;
  }
  const timeoutMs = run.deadlineMs - performance.now();
  const limit = formatDuration(timeoutMsOf(order.spec));
  if (timeoutMs <= 0)
    return { outcome: 'timeout', failure: 'timeout', reason: `The ${limit} had passed before the agent could start.` };

  const prompt = composePrompt(order, prelude, Date.now());
  const { outcome, answer, failure, reason, exitCode, costUsd, tokens } = await runPrompt({
    ...request,
    prompt,
    timeoutMs,
  });
  const output = (outcome === 'ok' ? new Capture().add(answer) : claim.output).text(await run.redactor());
  const facts = { exit_code: exitCode, cost_usd: costUsd, tokens, output };
  if (outcome === 'cancelled') return { ...facts, ...stopped(claim.stop.signal) };
  return { ...facts, outcome, failure, reason, quiet: outcome === 'ok' && isSilent(answer) };
}

/** What joins the prompt, or the end of the run when no model is to be called. */
async function runPrelude(run: Run): Promise<Prelude | Ending> {
  const isHermesStyle = run.order.spec.script_style === 'hermes';
  const stdout = new Capture(PRELUDE_BYTES_MAX);
  const ending = await runScript(run, stdout);
  const { outcome, failure, reason = '', output = '' } = ending;
  if (outcome !== 'ok') {
    const hasTimeLeft = failure === 'timeout' && run.deadlineMs - performance.now() > AGENT_TIME_MIN_MS;
    const isTold = isHermesStyle && (failure === 'script' || hasTimeLeft);
    return isTold ? { hasFailed: true, text: `${reason}\n${output}` } : ending;
  }
  if (declinesToWake(stdout.lastLine))
    return { ...ending, quiet: true, reason: 'The script said that there was nothing to wake the agent for.' };
  if (isHermesStyle && output.trim() === '')
    return { ...ending, quiet: true, reason: 'The script printed nothing, so the agent was not woken.' };
  return { hasFailed: false, text: output };
}

async function requestOf({ worker, claim, order: { spec }, env, cwd, runAs, hermes }: Run): Promise<PromptRequest> {
  const { agent, prompt = '', model, provider, skills, toolsets } = spec;
  const variables = await passable(worker.service.config);
  const names = Object.keys(variables).filter((name) => traitsOf(agent).variables.test(name));
  return {
    agent,
    prompt,
    model,
    provider,
    skills,
    toolsets,
    cwd,
    runAs,
    hermes: hermesFor(worker.service.config, { runAs, hermes }),
    env: { ...pick(variables, names), ...env },
    marker: claim.token,
    timeoutMs: timeoutMsOf(spec),
    signal: claim.stop.signal,
    budgetUsd: spec.budget?.usd_per_day,
    onOutput: (text) => void claim.output.add(text),
    onStarted: () => void (claim.startedAt ??= new Date().toISOString()),
  };
}
