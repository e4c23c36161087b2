import { MeshError, messageOf } from '@agent-cpr/protocol';
import type { Collected, Found, OpsContext } from '../../core/types.ts';
import { loadFacts, partOf, staleHosts } from '../../facts/load.ts';
import { hasCluster, readCluster } from '../../kubernetes/cluster.ts';
import { labOf, type Lab } from './lab.ts';
import { listPosts } from './posts.ts';
import { contradictionOf } from './rules.ts';
import { statementsIn } from './statements.ts';

/** A finding rests on its post and on every host, so a gap in any of them keeps all earlier findings open. */
const SCOPE = 'posts and facts';

export async function findDrift(context: OpsContext): Promise<Collected> {
  const posts = await listPosts(context);
  if (posts.length === 0)
    throw new MeshError('config', 'There are no Markdown files to check.', {
      nextStep: 'Check the drift block in ops.yaml.',
    });
  const loaded = await loadFacts(context);
  const cluster = hasCluster(context) ? await context.once(readCluster) : undefined;
  if (loaded.hosts.length === 0 && !cluster)
    throw new MeshError('failed', 'There are no facts to check the posts against.', {
      nextStep: 'Run `cpr facts push` on each host, or set facts.folder.',
    });
  const lab = labOf(
    loaded.hosts.map(({ facts }) => facts),
    cluster,
    context.settings.drift.retired_hosts,
  );
  const gaps = new Set([
    ...[partOf(loaded, 'containers'), partOf(loaded, 'proxmox')].flatMap(({ failures }) =>
      failures.map(({ message }) => message),
    ),
    ...staleHosts(loaded, context).map(({ host }) => `The facts from ${host} are stale.`),
  ]);
  const found: Found[][] = [];
  for (const post of posts)
    try {
      found.push(driftIn(post.path, await post.read(), lab));
    } catch (error) {
      context.signal.throwIfAborted();
      gaps.add(messageOf(error));
    }
  return { found: found.flat(), failures: gaps.size > 0 ? [{ scope: SCOPE, message: [...gaps].join(' ') }] : [] };
}

/** One finding for each thing that a post gets wrong, however often. Its key holds no line, so it outlives edits. */
export function driftIn(path: string, post: string, lab: Lab): Found[] {
  const wrong = new Map<string, { kind: string; what: string; lines: Set<number> }>();
  for (const statement of statementsIn(post)) {
    const { kind, name, value, line } = statement;
    const what = contradictionOf(statement, lab);
    const key = `${kind} ${name} ${value}`;
    if (what) wrong.set(key, { kind, what, lines: (wrong.get(key)?.lines ?? new Set<number>()).add(line) });
  }
  return [...wrong].map(([key, { kind, what, lines }]) => {
    const numbers = [...lines].sort((a, b) => a - b).slice(0, 10);
    return {
      rule: `drift-${kind}`,
      subject: path,
      key,
      scope: SCOPE,
      severity: 'warning',
      message: `${lines.size > 1 ? `Lines ${numbers.join(', ')} say` : `Line ${numbers.join()} says`} that ${what}.`,
      data: { file: path, line: String(numbers[0]) },
    };
  });
}
