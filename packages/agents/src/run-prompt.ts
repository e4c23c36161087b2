import { runTree } from '@agent-cpr/proc';
import { parseJson, explain } from '@agent-cpr/protocol';
import { adapterOf } from './adapters/index.ts';
import { askShell, cannot, findAsUser } from './as-user.ts';
import { lineSplitter } from './events.ts';
import { promptWithSkills } from './skills.ts';
import type { Adapter, Launch, Problem, PromptRequest, PromptResult, Report, Session } from './types.ts';
import { judge, refusal } from './verdict.ts';

const ANSWER_CHARS_MAX = 1024 * 1024;
const TAIL_CHARS_MAX = 8192;

interface Plan {
  name: string;
  adapter: Adapter;
  program: string;
  request: PromptRequest;
}

/** Why this request cannot run here, with the remedy. It calls no model. */
export async function checkAgent(request: PromptRequest): Promise<string | undefined> {
  return plan(request).then(() => undefined, explain);
}

/** Runs one prompt in a fresh session. It makes the checks of `checkAgent` first, and does not throw. */
export async function runPrompt(request: PromptRequest): Promise<PromptResult> {
  try {
    return await carryOut(await plan(request));
  } catch (error) {
    return refusal(explain(error));
  }
}

/** What the CLI shows of its login, without a model call. `ok` is undefined for one that cannot show it. */
export async function checkLogin(request: PromptRequest): Promise<{ ok?: boolean; fix: string }> {
  const { adapter, program } = await plan(request);
  const { login, loginHint: fix } = adapter;
  if (!login) return { fix };
  const { stdout } = await askShell(request, 'NO_COLOR=1 "$@" 2>&1', [program, ...login.args]);
  return { ok: login.isShown(stdout, request), fix };
}

async function plan(request: PromptRequest): Promise<Plan> {
  const { name, adapter } = adapterOf(request.agent);
  const programs = adapter.programs(request.env, request.hermes);
  const program = await findAsUser(request, programs);
  if (!program)
    throw cannot(`Cannot find ${programs[0] ?? name} (the PATH is ${request.env.PATH ?? ''}).`, adapter.installHint);
  await adapter.check(request, program);
  const folders = adapter.skillFolders?.(request);
  const prompt = folders ? await promptWithSkills(request, folders) : request.prompt;
  return { name, adapter, program, request: { ...request, prompt } };
}

async function carryOut({ name, adapter, program, request }: Plan): Promise<PromptResult> {
  const stop = new AbortController();
  const cancel = (): void => stop.abort();
  const report: Report = { answer: '', finished: false, stdout: '', stderr: '' };
  const held: { latest?: Problem; gaveUp?: Problem; timer?: NodeJS.Timeout } = {};
  const session: Session = {
    report,
    show: (text) => request.onOutput(text),
    giveUp(problem, afterMs) {
      held.latest = problem;
      if (afterMs !== undefined) held.timer ??= setTimeout(() => session.giveUp(held.latest ?? problem), afterMs);
      else if (!stop.signal.aborted) {
        held.gaveUp = problem;
        stop.abort();
      }
    },
    recovered() {
      clearTimeout(held.timer);
      held.timer = undefined;
    },
  };
  const launch = await adapter.launch(request, session);
  const readers = readersOf(launch, session, request.budgetUsd);
  if (request.signal?.aborted) cancel();
  request.signal?.addEventListener('abort', cancel);
  const heard = (read: (text: string) => void) => (text: string) => {
    read(text);
    request.onActivity?.(report);
  };
  const tree = await runTree({
    ...request,
    onStdout: heard(readers.onStdout),
    onStderr: heard(readers.onStderr),
    command: [program, ...launch.args],
    env: { ...request.env, PWD: request.cwd, NO_COLOR: '1', ...launch.env },
    input: launch.input,
    stopSignal: launch.stopSignal,
    signal: stop.signal,
  });
  request.signal?.removeEventListener('abort', cancel);
  readers.flush();
  session.recovered();
  await launch.finish?.();
  if (report.answer.length > ANSWER_CHARS_MAX)
    report.answer = `${report.answer.slice(0, ANSWER_CHARS_MAX)}\n[The answer was cut here.]`;
  return judge({
    name,
    hints: { ...adapter, loginHint: request.loginHint ?? adapter.loginHint },
    tree,
    report,
    gaveUp: held.gaveUp,
    needsNoAnswer: request.needsNoAnswer,
  });
}

function readersOf(
  launch: Launch,
  session: Session,
  budgetUsd: number = Infinity,
): Record<'onStdout' | 'onStderr', (text: string) => void> & { flush: () => void } {
  const { report } = session;
  const keep = (stream: 'stdout' | 'stderr', text: string): void => {
    report[stream] = (report[stream] + text).slice(-TAIL_CHARS_MAX);
    session.show(text);
  };
  const events = lineSplitter((line) => {
    const event = parseJson(line);
    if (event === undefined) return keep('stdout', `${line}\n`);
    launch.onEvent?.(event);
    // An answer that is paid for already is kept.
    if (!report.finished && !report.problem && (report.costUsd ?? 0) > budgetUsd)
      session.giveUp({ kind: 'budget', detail: `$${budgetUsd.toFixed(2)} was left` });
  });
  const plain = (text: string): void => {
    if (report.answer.length <= ANSWER_CHARS_MAX) report.answer += text;
    keep('stdout', text);
    launch.onText?.(report.stdout);
  };
  const stderrLines = lineSplitter((line) => launch.onStderrLine?.(line) || keep('stderr', `${line}\n`));
  return {
    onStdout: launch.onEvent ? events : plain,
    onStderr: launch.onStderrLine ? stderrLines : (text) => keep('stderr', text),
    flush: () => [events, stderrLines].forEach((reader) => reader('\n')),
  };
}
