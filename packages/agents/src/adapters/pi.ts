import { join } from 'node:path';
import { addUsage, at, listAt, numberAt, textAt, tokensAt } from '../events.ts';
import type { Adapter, Session } from '../types.ts';
import { classify, RETRY_WAIT_MS_MAX } from '../verdict.ts';
import { providerVariables, toolsFor } from './shared.ts';

const TOOLSETS = { terminal: ['bash'], file: ['read', 'write', 'edit', 'grep', 'find', 'ls'] };

export const pi: Adapter = {
  programs: () => ['pi'],
  installHint: "Install it with `npm install -g @earendil-works/pi-coding-agent`, or add it to the worker's PATH.",
  loginHint: "Give the worker the provider's key, or log in to pi as the job's user.",
  permissionHint: "Check that user's pi extensions.",
  variables: providerVariables('PI_(CODING_AGENT_DIR|OFFLINE|TELEMETRY|SKIP_VERSION_CHECK)'),
  skillFolders: ({ cwd, env }) => [
    join(cwd, '.pi/skills'),
    join(env.PI_CODING_AGENT_DIR ?? join(env.HOME ?? cwd, '.pi/agent'), 'skills'),
  ],
  check: (request) => void toolsFor('pi', request, TOOLSETS),
  // It lists only the models of providers that it has a key for.
  login: { args: ['--list-models'], isShown: (stdout) => /^provider\s+model\b/m.test(stdout) },
  launch(request, session) {
    const values = {
      '--provider': request.provider,
      '--model': request.model,
      '--tools': toolsFor('pi', request, TOOLSETS)?.join(','),
    };
    return {
      args: [
        '--print',
        '--mode',
        'json',
        '--no-session',
        ...Object.entries(values).flatMap(([flag, value]) => (value ? [flag, value] : [])),
      ],
      input: request.prompt,
      onEvent: eventReader(session, request.retryWaitMs),
    };
  },
};

function eventReader(session: Session, waitMsMax: number = RETRY_WAIT_MS_MAX): (event: unknown) => void {
  let waitedMs = 0;
  return (event) => {
    const type = textAt(event, 'type');
    if (type === 'tool_execution_start') session.show(`[${textAt(event, 'toolName')}]\n`);
    if (type === 'turn_end') readTurn(at(event, 'message'), session);
    if (type !== 'auto_retry_start') return;
    waitedMs = (numberAt(event, 'attempt') === 1 ? 0 : waitedMs) + (numberAt(event, 'delayMs') ?? 0);
    if (waitedMs > waitMsMax) session.giveUp(classify(textAt(event, 'errorMessage')));
  };
}

/** pi exits with 0 even when the model failed, so the last turn decides. */
function readTurn(message: unknown, session: Session): void {
  const { report } = session;
  const usage = at(message, 'usage');
  addUsage(report, tokensAt(usage, ['input', 'cacheRead', 'cacheWrite'], ['output']), numberAt(usage, 'cost.total'));
  const stopReason = textAt(message, 'stopReason');
  report.answer = listAt(message, 'content')
    .map((block) => textAt(block, 'text'))
    .join('');
  report.finished = stopReason === 'stop';
  const isSound = report.finished || stopReason === 'toolUse';
  report.problem = isSound ? undefined : classify(textAt(message, 'errorMessage') || `stopped by ${stopReason}`);
  const line = report.problem?.detail ?? report.answer;
  if (line) session.show(`${line}\n`);
}
