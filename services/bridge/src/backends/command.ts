import { existsSync } from 'node:fs';
import { turnResultSchema } from '@agent-cpr/calls';
import type { CommandSettings } from '@agent-cpr/peers';
import { childEnvironment, commandArguments, findProgram, Guard, runTree, type Environment } from '@agent-cpr/proc';
import { parseJson } from '@agent-cpr/protocol';
import * as z from 'zod';
import type { Backend, BackendContext, Outcome, Turn } from '../backend.ts';

const STDOUT_CHARS_MAX = 1024 * 1024;
const STDERR_CHARS_LOGGED = 2000;

const jsonResultSchema = turnResultSchema.pick({ artifacts: true, reason: true, labels: true }).extend({
  state: turnResultSchema.shape.state.exclude(['not_started']).default('completed'),
  answer: z.string().optional(),
});

/** Runs a command for each message: the message on its stdin, and the answer on its stdout. */
export function commandBackend(context: BackendContext, settings: CommandSettings): Backend {
  const { command, workdir } = settings;
  const words = commandArguments(command);
  const [program] = words;
  const env = environmentOf(context);
  const problem = (): string | undefined => {
    if (!existsSync(workdir))
      return `The folder ${workdir} does not exist. Create it, or correct bridge.backend.workdir.`;
    if (findProgram(program, env.PATH, workdir)) return undefined;
    return `Cannot find ${program}, or it is not executable. Install it, or correct bridge.backend.command.`;
  };
  const guard = new Guard(({ message }) => context.log.warn(`The command has no guard: ${message}`));
  return {
    name: 'command',
    problem: () => Promise.resolve(problem()),
    run(turn) {
      guard.watch(turn.token);
      return runCommand(context, settings, { words, env }, turn).finally(() => guard.watch(undefined));
    },
  };
}

async function runCommand(
  { settings: { turn_timeout }, log }: BackendContext,
  { json, stdin, workdir }: CommandSettings,
  { words, env }: { words: string[]; env: Environment },
  turn: Turn,
): Promise<Outcome> {
  const { task, text, prompt, warning, flags } = turn;
  const flooded = new AbortController();
  const output = { stdout: '', stderr: '' };
  const { ending, exitCode, signal, error } = await runTree({
    command: words,
    cwd: workdir,
    env: { ...env, ...variablesOf(turn) },
    input: json ? `${JSON.stringify({ ...task, text, prompt, warning, flags })}\n` : turn[stdin],
    marker: turn.token,
    timeoutMs: turn_timeout,
    signal: AbortSignal.any([turn.signal, flooded.signal]),
    onStdout: (chunk) => (output.stdout.length > STDOUT_CHARS_MAX ? flooded.abort() : void (output.stdout += chunk)),
    onStderr: (chunk) => void (output.stderr = lastLines(output.stderr + chunk)),
  });
  const fail = (what: string, cause: string | undefined = error): Outcome => {
    log.warn({ task: task.task, cause, stderr: output.stderr.trim() }, `The command ${what}.`);
    return { state: 'failed', reason: `The agent's command ${what}.` };
  };
  if (output.stdout.length > STDOUT_CHARS_MAX) return fail('printed more than 1 MiB');
  if (ending === 'not_started') return fail('could not be started');
  if (ending !== 'exited') return fail('was stopped');
  if (exitCode !== 0)
    return fail(exitCode === null ? `was ended by ${signal ?? 'a signal'}` : `exited with ${exitCode}`);
  if (!json) return { state: 'completed', answer: output.stdout.trimEnd() };
  const parsed = jsonResultSchema.safeParse(parseJson(output.stdout));
  return parsed.data ?? fail('printed no valid result as JSON', z.prettifyError(parsed.error));
}

/** The command is the agent, so `cpr` in it acts as the agent. The tokens of callers stay here. */
function environmentOf({ config, settings }: BackendContext): Environment {
  const tokens = new Set(Object.values(settings.callers).map(({ token }) => token));
  const inherited = Object.entries(childEnvironment()).filter(([, value = '']) => !tokens.has(value));
  // A URL with a login in it is not among the servers.
  const servers = process.env.NATS_URL?.includes('@') ? {} : { NATS_URL: config.nats.servers.join(',') };
  return { ...Object.fromEntries(inherited), ...servers, CPR_AS: config.name };
}

function variablesOf({ task, flags, warning }: Turn): Environment {
  const variables = {
    CPR_FROM: task.from,
    CPR_TASK: task.task,
    CPR_CONTEXT: task.context,
    CPR_KIND: task.kind,
    CPR_INTENT: task.intent,
    CPR_EXPECTED_ACTION: task.expected_action,
    CPR_REPLY_TO_TASK: task.reply_to_task_id ?? '',
    CPR_FLAGS: flags.join(','),
    CPR_WARNING: warning,
  };
  return Object.fromEntries(Object.entries(variables).map(([name, value]) => [name, value.replaceAll('\0', '')]));
}

/** Whole lines only, because the log could not tell half a secret. */
function lastLines(text: string): string {
  return text.length <= STDERR_CHARS_LOGGED ? text : text.slice(-STDERR_CHARS_LOGGED).replace(/^.*\n?/, '');
}
