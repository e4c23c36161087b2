import { randomUUID } from 'node:crypto';
import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { runPrompt, type PromptRequest } from '@agent-cpr/agents';
import { account } from '../support/processes.ts';
import { write } from '../support/scratch.ts';

/** An account with a stand-in for one CLI, which notes how it was called, prints `events`, then runs `script`. */
export function standIn(agent: PromptRequest['agent'], events: unknown[] = [], script = '') {
  const user = account();
  const { home } = user;
  const hermes = { home: join(home, '.hermes') };
  mkdirSync(hermes.home);
  write(join(home, 'events'), events.map((event) => `${JSON.stringify(event)}\n`).join(''));
  const body = `#!/bin/sh\nprintf '%s\\n' "$@" > args; cat > input; cat events\n${script}\n`;
  if (typeof agent === 'string') write(join(home, 'bin', agent), body, 0o755);
  const request = (more: Partial<PromptRequest> = {}): PromptRequest => ({
    agent,
    prompt: 'Say it.',
    hermes,
    env: { ...user.env, PATH: `${home}/bin:/usr/bin:/bin` },
    cwd: home,
    marker: randomUUID(),
    timeoutMs: 50_000,
    onOutput: () => {},
    ...more,
  });
  const ask = (more?: Partial<PromptRequest>) => runPrompt(request(more));
  return { ...user, hermes, request, ask, read: (name: string) => readFileSync(join(home, name), 'utf8') };
}
