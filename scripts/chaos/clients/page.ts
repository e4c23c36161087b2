import { ADDRESSES, PORTS, SECRETS, TEAM } from '../settings.ts';
import type { Owner, Workload } from './owner.ts';

const PAGE_WAIT_MS = 10_000;
const VIEWS = [
  ...['overview', 'attention', 'fleet', 'agent&name=rune', 'incidents', 'jobs', 'job&name=roaming'],
  ...[`team&name=${TEAM.job}`, 'peers', 'conversation&name=owner+zed'],
];
const PATHS = ['/metrics', ...VIEWS.map((view) => `/api/view?view=${view}`)];

/** A browser that goes through the page's views, and a scraper of its metrics. */
export function page(owner: Owner): Workload {
  const read = async (path: string): Promise<void> => {
    const response = await fetch(`http://${ADDRESSES.clomp}:${PORTS.web}${path}`, {
      headers: { authorization: `Bearer ${SECRETS.web}` },
      signal: AbortSignal.timeout(PAGE_WAIT_MS),
    });
    owner.hear('page', await response.text());
    if (!response.ok) throw new Error(`${path} answered ${response.status}.`);
  };
  return {
    steps: [[3000, (round) => read(PATHS[round % PATHS.length] ?? '')]],
    proofs: { 'web page': () => Promise.all(PATHS.map(read)) },
  };
}
