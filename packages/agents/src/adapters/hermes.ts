import { isAbsolute, join, resolve } from 'node:path';
import { findHermes, hermesEnvironment, profileArguments } from '@agent-cpr/hermes';
import { askShell, cannot } from '../as-user.ts';
import { listAt } from '../events.ts';
import { findSkills } from '../skills.ts';
import type { Adapter, PromptRequest, Report } from '../types.ts';
import { classify } from '../verdict.ts';
import { checkPolicySupport, readYamlAsUser, WITHHELD_TOOLSETS, writePolicy } from './hermes-policy.ts';
import { readStoredSession } from './hermes-store.ts';
import { option, programIn, providerVariables } from './shared.ts';

/** Linux allows 128 KiB in one argument, and Hermes takes its prompt in no other way. */
const PROMPT_BYTES_MAX = 127 * 1024;
const SESSION_LINE = /^session_id: (\S+)\s*$/;

export const hermes: Adapter = {
  programs(env, { home, bin }) {
    if (bin) return [bin];
    return [...programIn(env, 'hermes', '.local/bin'), findHermes(home, undefined, []) ?? []].flat();
  },
  installHint: 'Install Hermes Agent, or name its program in the config.',
  loginHint: "Check the key in that Hermes home's .env, or run `hermes model` as the job's user.",
  permissionHint: "Add the command to command_allowlist in that Hermes home's config.yaml, or change the prompt.",
  // It reads the rest from its home's .env.
  variables: providerVariables('HERMES_MANAGED_DIR'),
  async check(request, program) {
    const { home } = request.hermes;
    if (!(await askShell(request, '[ -d "$1" -a -x "$1" ]', [home])).ok)
      throw cannot(`The job's user finds no Hermes home at ${home}.`, 'Run `hermes setup`, or correct hermes_home.');
    if (Buffer.byteLength(request.prompt) > PROMPT_BYTES_MAX)
      throw cannot('The prompt, with its context, is over the 127 KiB that Hermes can take.', 'Shorten it.');
    await checkPolicySupport(request, program);
    await checkSkills(request);
  },
  async launch(request, session) {
    const { report } = session;
    const { home } = request.hermes;
    const policy = await writePolicy(request);
    let sessionId: string | undefined;
    return {
      args: [
        ...[...profileArguments(home), 'chat', '--quiet', '--source=tool'],
        ...option('model', request.model),
        ...option('provider', request.provider),
        ...option('toolsets', toolsetsWord(request)),
        ...(request.skills ?? []).flatMap((skill) => option('skills', skill)),
        `--query=${request.prompt}`,
      ],
      env: { ...hermesEnvironment(home, {}), HERMES_MANAGED_DIR: policy.folder, HERMES_YOLO_MODE: undefined },
      // On this signal it still names its session, which holds the cost.
      stopSignal: 'SIGINT',
      onText(tail) {
        // Hermes only warns, first of all, and would go on without those tools.
        const unknown = request.toolsets && /^\s*Warning: Unknown toolsets: (.+)\n/.exec(tail)?.[1];
        if (unknown) session.giveUp({ kind: 'setup', detail: `It has no toolset named ${unknown}` });
      },
      onStderrLine(line) {
        sessionId = SESSION_LINE.exec(line)?.[1] ?? sessionId;
        return SESSION_LINE.test(line);
      },
      async finish() {
        await policy.remove();
        if (sessionId !== undefined) await readOutcome(home, sessionId, report);
      },
    };
  },
};

/** A list left empty would turn every toolset on, so withheld ones stay in it then. The policy still removes them. */
function toolsetsWord({ toolsets = [] }: PromptRequest): string {
  const kept = toolsets.filter((toolset) => !WITHHELD_TOOLSETS.includes(toolset));
  return (kept.length > 0 ? kept : toolsets).join(',');
}

async function checkSkills(request: PromptRequest): Promise<void> {
  const { home } = request.hermes;
  // Only Hermes can find a plugin's skill, and it does so before it calls a model.
  const skills = request.skills?.filter((skill) => !skill.includes(':') && !isAbsolute(skill));
  if (!skills?.length) return;
  const external = listAt(await readYamlAsUser(request, join(home, 'config.yaml')), 'skills.external_dirs');
  const expand = (path: string): string =>
    path.replace(/^~(?=\/|$)/, '${HOME}').replace(/\$\{(\w+)\}/g, (whole, name: string) => request.env[name] ?? whole);
  await findSkills({ ...request, skills }, [
    join(home, 'skills'),
    ...external.flatMap((path) => (typeof path === 'string' ? resolve(home, expand(path)) : [])),
  ]);
}

async function readOutcome(home: string, sessionId: string, report: Report): Promise<void> {
  report.finished = true;
  const stored = await readStoredSession(home, sessionId).catch(() => undefined);
  if (!stored) {
    if (/DANGEROUS COMMAND/i.test(report.answer)) report.denied = 'a dangerous command';
    return;
  }
  // After its retries Hermes prints the error where the answer would be.
  if (!stored.answer && report.answer.trim() && !stored.denied) report.problem = classify(report.stdout);
  Object.assign(report, stored);
}
