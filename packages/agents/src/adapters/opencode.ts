import { join } from 'node:path';
import { cannot } from '../as-user.ts';
import { addUsage, at, numberAt, textAt, tokensAt } from '../events.ts';
import type { Adapter, Session } from '../types.ts';
import { classify, RETRY_WAIT_MS_MAX } from '../verdict.ts';
import { option, programIn, providerVariables, toolsFor } from './shared.ts';

const TOOLSETS = {
  terminal: ['bash'],
  file: ['read', 'edit', 'glob', 'grep', 'list'],
  web: ['webfetch', 'websearch'],
  search: ['websearch'],
};
const DENIED = /rejected permission|specified a rule which prevents/i;

export const opencode: Adapter = {
  programs: (env) => programIn(env, 'opencode', '.opencode/bin'),
  installHint: "Install it with `npm install -g opencode-ai`, or add its folder to the worker's PATH.",
  loginHint: "Give the worker the provider's key, or run `opencode auth login` as the job's user.",
  permissionHint: "Allow it under `permission` in that user's opencode.json, or change the prompt.",
  variables: providerVariables('OPENCODE_(CONFIG\\w*|DISABLE_\\w+)'),
  // It sets up its database at first use.
  databaseInUse: /database is locked|SQLITE_BUSY|Failed (query|to run the query)|table .* already exists/i,
  skillFolders: ({ cwd, env: { HOME = cwd, XDG_CONFIG_HOME = join(HOME, '.config') } }) =>
    [join(cwd, '.opencode'), join(XDG_CONFIG_HOME, 'opencode'), join(cwd, '.claude'), join(HOME, '.claude')].map(
      (folder) => join(folder, 'skills'),
    ),
  check(request) {
    toolsFor('opencode', request, TOOLSETS);
    if (request.provider && !request.model)
      throw cannot('opencode takes a provider only together with a model.', 'Add model to the job.');
  },
  // It lists only the models of providers that it has a key for.
  login: { args: ['models'], isShown: (stdout, { model = '/' }) => stdout.includes(model) },
  launch(request, session) {
    const { model = '', provider, cwd } = request;
    const allowed = toolsFor('opencode', request, TOOLSETS)?.map((tool) => [tool, 'allow']);
    const failures = { inARow: 0 };
    return {
      args: [
        // A title saves the model call that would make one up. Only the log tells of retries.
        ...['run', '--format=json', `--dir=${cwd}`, '--title=agent-cpr', '--print-logs', '--log-level=ERROR'],
        ...option('model', provider && !model.startsWith(`${provider}/`) ? `${provider}/${model}` : model),
      ],
      input: request.prompt,
      env: allowed && { OPENCODE_PERMISSION: JSON.stringify(Object.fromEntries([['*', 'deny'], ...allowed])) },
      onEvent(event) {
        if (textAt(event, 'type') === 'step_finish') failures.inARow = 0;
        readEvent(event, session);
      },
      onStderrLine: (line) => readLogLine(line, session, failures, request.retryWaitMs),
    };
  },
};

/** In steps, because one pattern for all of it would take cubic time on a long line. */
function providerWords(line: string): string | undefined {
  const after = (text: string | undefined, mark: RegExp): string | undefined => {
    const found = mark.exec(text ?? '');
    return found ? text?.slice(found.index + found[0].length) : undefined;
  };
  return after(after(after(line, /message="stream error"/), /\bsmall=false\b/), / error\S*="?/)?.replace(/"$/, '');
}

/** The log gives the provider's words for a failed request, but not its status. */
function readLogLine(
  line: string,
  session: Session,
  failures: { inARow: number },
  waitMsMax: number = RETRY_WAIT_MS_MAX,
): boolean {
  const words = providerWords(line);
  // A subagent prints no events, so nothing would show that it has recovered.
  if (words === undefined || line.includes('mode=subagent')) return false;
  const problem = classify(words);
  // Left to itself it tries again within seconds. If it does not, the provider has told it to wait.
  const isToldToWait = ++failures.inARow === 1 && problem.kind === 'crash';
  session.giveUp(isToldToWait ? { kind: 'rate_limit', detail: words } : problem, waitMsMax);
  session.show(`[provider: ${words}]\n`);
  return true;
}

function readEvent(event: unknown, session: Session): void {
  const { report } = session;
  const part = at(event, 'part');
  switch (textAt(event, 'type')) {
    case 'step_start':
      session.recovered();
      report.answer = '';
      report.finished = false;
      break;
    case 'text':
      report.answer = textAt(part, 'text');
      session.show(`${report.answer}\n`);
      break;
    case 'tool_use':
      session.show(`[${textAt(part, 'tool')}]\n`);
      if (DENIED.test(textAt(part, 'state.error'))) report.denied ??= textAt(part, 'tool');
      break;
    case 'step_finish': {
      const tokens = tokensAt(at(part, 'tokens'), ['input', 'cache.read', 'cache.write'], ['output', 'reasoning']);
      addUsage(report, tokens, numberAt(part, 'cost'));
      report.finished = textAt(part, 'reason') === 'stop';
      break;
    }
    case 'error': {
      const detail = `${textAt(event, 'error.name')}: ${textAt(event, 'error.data.message')}`;
      report.problem ??= classify(detail, numberAt(event, 'error.data.statusCode'));
    }
  }
}
