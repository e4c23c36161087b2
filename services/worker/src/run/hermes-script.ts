import { realpath } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { timeoutMsOf } from '@agent-cpr/calls';
import { expandPath } from '@agent-cpr/config';
import { readText, statIfPresent } from '@agent-cpr/files';
import { findSystemProgram, isExecutable } from '@agent-cpr/proc';
import { isRecord, MeshError } from '@agent-cpr/protocol';
import type { Run } from './attempt.ts';
import type { Variables } from './environment.ts';

const USUAL_LIMIT_S = 120;
const LAUNCHER_BYTES_MAX = 64 * 1024;

/** Hermes keeps the settings of its model providers, tools and chat platforms from its scripts. */
const WITHHELD = new RegExp(
  '_API_KEY$|^(NATS|CPR|OPENAI|OPENROUTER|ANTHROPIC|CLAUDE_CODE|NOUS|COPILOT|HF|FAL|FIRECRAWL|BROWSERBASE|MODAL|GH|' +
    'GITHUB|AWS_BEARER|SUDO|GATEWAY|API_SERVER|WEBHOOK|TELEGRAM|DISCORD|SLACK|SIGNAL|WHATSAPP|MATTERMOST|MATRIX|EMAIL|' +
    'HASS|TWILIO|SMS|DINGTALK|FEISHU|WECOM|WEIXIN|BLUEBUBBLES|QQ|QQBOT|YUANBAO)_',
);

export interface Launch {
  command: [string, ...string[]];
  cwd: string;
  env: Variables;
  limitMs: number;
}

/** How Hermes would start this file of its scripts folder. Throws a MeshError where Hermes would refuse. */
export async function hermesScript({ order: { spec }, hermes, env, worker }: Run): Promise<Launch> {
  const folder = join(hermes.home, 'scripts');
  const named = expandPath(spec.script ?? '', folder, env);
  const path = await realpath(named).catch(() => undefined);
  const nextStep = `Put the script in ${folder}.`;
  if (path === undefined || !(await statIfPresent(path))?.isFile())
    throw new MeshError('config', `There is no script ${named}, or the worker may not read it.`, { nextStep });
  if (!path.startsWith(`${await realpath(folder).catch(() => folder)}/`))
    throw new MeshError('config', `The script ${path} is outside Hermes' scripts folder.`, { nextStep });

  const isShell = /\.(sh|bash)$/i.test(path);
  const interpreter = isShell ? findSystemProgram('bash') : await pythonOf(hermes.bin);
  if (!interpreter)
    throw new MeshError('config', `${path} needs ${isShell ? 'bash' : 'python3'}.`, { nextStep: 'Install it.' });
  const { tree, dotenv } = (await worker.homes.read(hermes.home)).settings;
  const limitS = [dotenv.HERMES_CRON_SCRIPT_TIMEOUT, isRecord(tree.cron) && tree.cron.script_timeout_seconds]
    .map(Number)
    .find((seconds) => seconds > 0);
  const own = Object.fromEntries(Object.entries(dotenv).filter(([name]) => !WITHHELD.test(name)));
  return {
    command: [interpreter, path],
    cwd: dirname(path),
    env: { ...own, ...env, HERMES_HOME: hermes.home },
    limitMs: Math.min((limitS ?? USUAL_LIMIT_S) * 1000, timeoutMsOf(spec)),
  };
}

/** The Python that Hermes itself runs on, since a script may import what is installed there. */
async function pythonOf(bin: string | undefined): Promise<string | undefined> {
  const launcher = bin === undefined ? undefined : await readText(bin, LAUNCHER_BYTES_MAX).catch(() => undefined);
  const text = launcher?.text ?? '';
  const direct = /^#!(\/\S*python[\d.]*)\s/.exec(text)?.[1];
  const wrapped = /^exec "?(\/[^"\n]*)\/hermes"? /m.exec(text)?.[1];
  return (
    [direct, wrapped && join(wrapped, 'python')].find((path) => path && isExecutable(path)) ??
    findSystemProgram('python3')
  );
}
