import { join } from 'node:path';
import { cannot } from '../as-user.ts';
import { addUsage, at, listAt, numberAt, textAt, tokensAt } from '../events.ts';
import type { Adapter, Report, Session } from '../types.ts';
import { classify, RETRY_WAIT_MS_MAX } from '../verdict.ts';
import { option, programIn, toolsFor } from './shared.ts';

const TOOLSETS = {
  terminal: ['Bash'],
  file: ['Read', 'Write', 'Edit', 'Glob', 'Grep'],
  web: ['WebFetch', 'WebSearch'],
  search: ['WebSearch'],
};
const WITHHELD = 'CronCreate,CronDelete,RemoteTrigger,ScheduleWakeup,AskUserQuestion';

export const claude: Adapter = {
  programs: (env) => programIn(env, 'claude', '.local/bin', '.claude/local'),
  installHint: "Install it with `npm install -g @anthropic-ai/claude-code`, or add its folder to the worker's PATH.",
  loginHint: "Give the worker ANTHROPIC_API_KEY or CLAUDE_CODE_OAUTH_TOKEN, or log in to claude as the job's user.",
  permissionHint: "Allow the tool under `permissions` in that user's .claude/settings.json, or change the prompt.",
  variables:
    /^(ANTHROPIC_\w+|CLAUDE_CONFIG_DIR|CLAUDE_CODE_(OAUTH_TOKEN|MAX_\w+|USE_\w+|DISABLE_\w+)|DISABLE_(AUTOUPDATER|TELEMETRY|ERROR_REPORTING))$/,
  tellsCostLate: true,
  skillFolders: ({ cwd, env }) => [
    join(cwd, '.claude/skills'),
    join(env.CLAUDE_CONFIG_DIR ?? join(env.HOME ?? cwd, '.claude'), 'skills'),
  ],
  check(request) {
    toolsFor('claude', request, TOOLSETS);
    if (request.provider !== undefined && request.provider.toLowerCase() !== 'anthropic')
      throw cannot(`claude cannot switch to the provider "${request.provider}".`, 'Take provider out of the job.');
  },
  login: { args: ['auth', 'status'], isShown: (stdout) => /"loggedIn":\s*true/.test(stdout) },
  launch(request, session) {
    const tools = toolsFor('claude', request, TOOLSETS);
    return {
      args: [
        ...['--print', '--output-format=stream-json', '--verbose', '--no-session-persistence'],
        // Skipping permissions altogether is refused for root, and would override the owner's rules.
        '--permission-mode=acceptEdits',
        `--allowedTools=${(tools ?? Object.values(TOOLSETS).flat()).join(',')}`,
        `--disallowedTools=${WITHHELD}`,
        ...(tools ? [`--tools=${tools.join(',')}`, '--strict-mcp-config'] : []),
        ...option('model', request.model),
        ...option('max-budget-usd', budgetWord(request.budgetUsd)),
      ],
      input: request.prompt,
      // On this signal it still reports its cost.
      stopSignal: 'SIGINT',
      onEvent: eventReader(session, request.retryWaitMs),
    };
  },
};

function budgetWord(budgetUsd: number = Infinity): string | undefined {
  return Number.isFinite(budgetUsd) ? Math.max(budgetUsd, 0.0001).toFixed(4) : undefined;
}

function eventReader(session: Session, waitMsMax: number = RETRY_WAIT_MS_MAX): (event: unknown) => void {
  let waitedMs = 0;
  return (event) => {
    const type = textAt(event, 'type');
    if (type === 'result') readResult(event, session.report);
    if (type === 'assistant')
      for (const block of listAt(event, 'message.content')) {
        const line = textAt(block, 'type') === 'tool_use' ? `[${textAt(block, 'name')}]` : textAt(block, 'text');
        if (line) session.show(`${line}\n`);
      }
    if (textAt(event, 'subtype') !== 'api_retry') return;
    const [attempt, status] = [numberAt(event, 'attempt') ?? 1, numberAt(event, 'error_status')];
    const problem = classify(`${status ?? 'no reply from the provider:'} ${textAt(event, 'error')}`, status);
    waitedMs = (attempt > 1 ? waitedMs : 0) + (numberAt(event, 'retry_delay_ms') ?? 0);
    session.show(`[retry: ${problem.detail}]\n`);
    // Its first retry may renew an expired login.
    if (waitedMs > waitMsMax || (problem.kind === 'auth' && attempt > 1)) session.giveUp(problem);
  };
}

function readResult(event: unknown, report: Report): void {
  const input = ['input_tokens', 'cache_read_input_tokens', 'cache_creation_input_tokens'];
  addUsage(report, tokensAt(at(event, 'usage'), input, ['output_tokens']), undefined);
  // The cost is a running total, should there be several results.
  report.costUsd = numberAt(event, 'total_cost_usd') || report.costUsd;
  report.finished = true;
  const [denial] = listAt(event, 'permission_denials');
  if (denial !== undefined) report.denied = textAt(denial, 'tool_name');
  const subtype = textAt(event, 'subtype');
  const text = textAt(event, 'result');
  const detail =
    text ||
    listAt(event, 'errors')
      .filter((error) => typeof error === 'string')
      .join(' ') ||
    subtype;
  if (subtype === 'error_max_budget_usd') report.problem = { kind: 'budget', detail };
  else if (at(event, 'is_error') === true || subtype.startsWith('error'))
    report.problem = classify(detail, numberAt(event, 'api_error_status'));
  else report.answer = text;
}
