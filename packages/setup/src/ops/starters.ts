import type { GateKind } from '@agent-cpr/gates';
import { OPS_AGENTS, type OpsSettings } from '@agent-cpr/ops';

export interface Folders {
  state_folder: string;
  reports_folder: string;
}

const quote = (text: string): string => JSON.stringify(text);

export function starterSettings({ state_folder, reports_folder }: Folders): string {
  return `# The ops crew's settings. docs/ops.md lists them all. Each run reads this file anew.
# Paths are relative to this file. Secrets stand in files of their own.

# A job has no config of its own, so these two stay.
state_folder: ${quote(state_folder)}
reports_folder: ${quote(reports_folder)}

# Reports are Markdown files until a gate is named. Then run \`cpr ops install\` again, for its key and its settings.
# gates:
#   issues: issues
#   posts: posts

# Lets compliance and the digest look at your repos. Give it a token that can only read.
# forge:
#   url: https://git.example.org
#   token_file: forge-read.token
#   owners: [homelab]
`;
}

/** Lets each agent publish what is its own, and nothing else. */
export function starterGate(name: string, kind: GateKind, { forge }: OpsSettings): string {
  const reporters = OPS_AGENTS.flatMap((agent) => {
    const names = agent.reports.flatMap((report) => (report.title === undefined ? [] : report.name));
    return names.length > 0 ? `  ${agent.name}: [${names.join(', ')}]` : [];
  });
  const senders = { issues: reporters, posts: ["  docs: ['*.md']"], branches: ["  compliance: ['*']"] }[kind];
  const place =
    kind === 'branches'
      ? ['# repos: [homelab/*]', '', '# It cannot start without a forge.']
      : ['', '# Without a forge, it writes Markdown files.'];
  return [
    `# The gate ${name}. docs/gates.md lists its settings, and the rights that its token needs.`,
    `kind: ${kind}`,
    'senders:',
    ...senders,
    "  operator: ['*']",
    ...place,
    '# forge:',
    `#   url: ${forge?.url ?? 'https://git.example.org'}`,
    `#   token_file: ${name}.token`,
    ...(kind === 'branches' ? [] : [`#   repo: homelab/${kind === 'posts' ? 'blog' : 'ops'}`]),
    '',
  ].join('\n');
}
