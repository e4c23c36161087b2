import { copyFileSync, linkSync, mkdirSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { onTestFinished, type TestContext } from 'vitest';
import { startModel, type ModelRequest, type Reply } from '../../support/model.ts';
import { write } from '../../support/scratch.ts';
import { needCli, SETUPS } from './agent-clis.ts';
import type { TeamMesh } from './team.ts';

export const CLAUDE = { agent: 'claude', model: 'claude-sonnet-4-6' };
export const OPENCODE = { agent: 'opencode', model: 'mock/m1' };

/** Where each CLI's own installer puts it. */
const PLACES = { claude: '.local/bin/claude', opencode: '.opencode/bin/opencode' } as const;

/** One shell command for each turn of the model. */
const PARTS: Record<string, string[]> = {
  builder: [
    `say "CLAIM: the off-by-one, as $(id -un)"; hear 'Ready to review'; fix 'Fix the off-by-one'`,
    `hear APPROVED; finish`,
  ],
  reviewer: [`say 'Ready to review'; hear COMMIT:`, `say "APPROVED: $(git log -1 --format=%s)"; finish`],
};

/**
 * Installs the real claude and opencode in a home, in front of a model that plays the member whose kit it is given.
 * `override` may answer a request first. The job needs the `env` that is returned, and ANTHROPIC_API_KEY as a credential.
 */
export async function teamModel(
  context: TestContext,
  team: TeamMesh,
  { home, handOver }: { home: string; handOver?: () => void },
  override: (request: ModelRequest) => Reply | undefined = () => undefined,
) {
  const model = await startModel((request) => override(request) ?? play(team, request));
  onTestFinished(model.close);
  const { ANTHROPIC_API_KEY, ...env } = { ...SETUPS.claude(model.url).env, ...SETUPS.opencode(model.url, home).env };
  write(join(dirname(team.mesh.user.configFile), '.env'), `ANTHROPIC_API_KEY=${ANTHROPIC_API_KEY}\n`, 0o600);
  for (const place of Object.values(PLACES)) mkdirSync(dirname(join(home, place)), { recursive: true });
  // Before the links are made, which share their owner with the originals.
  handOver?.();
  for (const cli of ['claude', 'opencode'] as const) {
    const [program, place] = [realpathSync(needCli(context, cli)), join(home, PLACES[cli])];
    try {
      linkSync(program, place);
    } catch {
      copyFileSync(program, place);
    }
  }
  return { env, requests: model.requests };
}

function play(team: TeamMesh, { text, tools, toolResults }: ModelRequest): Reply {
  const id = /--as (builder|reviewer)\b/.exec(text)?.[1];
  const tool = tools.find((name) => name.toLowerCase() === 'bash');
  const step = id && PARTS[id][toolResults];
  if (!tool || !step) return { text: 'That is all.' };
  return { tool, input: { command: team.acting(id, step), description: 'Do my part', timeout: 140_000 } };
}
